"""Pickles that load only if they are whole, and were written in the folder where they lie.

Each is signed with the identity of an empty file beside it: its number on the disk, and when it
was made, to the nanosecond. No copy, archive or upload can set those, so a pickle that comes from
elsewhere is never loaded. Nor is a damaged one.
"""

import hashlib
import hmac
import pickle
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

SEAL = ".seal"
_SIGNATURE_BYTES = 32


class Seal:
    """For one value, which `name` tells from the others in the folder."""

    def __init__(self, folder: Path, name: str) -> None:
        self._mark, self._name = folder / SEAL, name

    def dump(self, value: object, stream: IO[bytes]) -> None:
        with suppress(FileExistsError):
            self._mark.touch(exist_ok=False)
        signature, start = self._signature(), stream.tell()

        def write(chunk: Any) -> None:
            # A large array comes as its own buffer, which may be in Fortran's order.
            chunk = pickle.PickleBuffer(chunk).raw()
            signature.update(chunk)
            stream.write(chunk)

        stream.write(bytes(_SIGNATURE_BYTES))
        pickle.dump(value, SimpleNamespace(write=write), pickle.HIGHEST_PROTOCOL)
        stream.seek(start)
        stream.write(signature.digest())

    def load(self, stream: Any) -> Any:
        """None, unless `dump` wrote it here."""
        given, start = stream.read(_SIGNATURE_BYTES), stream.tell()
        if not self._mark.exists():
            return None
        signature: Any = self._signature
        if not hmac.compare_digest(given, hashlib.file_digest(stream, signature).digest()):
            return None
        stream.seek(start)
        return pickle.load(stream)

    def _signature(self) -> hmac.HMAC:
        status = self._mark.stat()
        key = ascii((status.st_ino, status.st_ctime_ns, self._name))
        return hmac.new(key.encode(), digestmod=hashlib.sha256)

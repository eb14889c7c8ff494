"""Results on disk, under keys made of their inputs' content and the code that computed them."""

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from flask_caching.backends import FileSystemCache
from pydantic import ConfigDict, TypeAdapter

from analysis.data.version import code_version
from analysis.errors import InputError
from analysis.intake.seal import SEAL, Seal
from analysis.workflows.memo import Memo, turn_for

T = TypeVar("T")
_DEFAULT_MB = 1000


class DiskCache:
    """It stores arrays and plain data, never this package's classes.

    Past COHORTSHAPE_CACHE_MB, it drops what was least recently used.
    """

    def __init__(self, folder: Path) -> None:
        megabytes = os.environ.get("COHORTSHAPE_CACHE_MB") or str(_DEFAULT_MB)
        if not megabytes.isdecimal():
            raise InputError(f"COHORTSHAPE_CACHE_MB is {megabytes}. Give a whole number of MB.")
        self._folder, self._most_bytes = folder, int(megabytes) * 10**6
        self._owner = next(own for own in folder.parents if own.name != "cache" and own.exists())

    def __contains__(self, key: str) -> bool:
        files = self._files(key := _versioned(key))
        return files is not None and files.get(key) is not None

    def get(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        key, adapter = _versioned(key), _adapter(cast(Any, kind))
        path = self._folder / hashlib.sha256(key.encode()).hexdigest()
        with turn_for(path):
            files = self._files(key)
            if files and (plain := files.get(key)) is not None:
                _mark_used(path)
                stored: T = adapter.validate_python(plain)[0]
                return stored
            value = compute()
            if files:
                is_stored = files.set(key, adapter.dump_python((value,)))
                _mark_used(path)
                self._trim(path, keep_unfinished=bool(is_stored))
            return value

    def _files(self, key: str) -> FileSystemCache | None:
        """None on a disk too full for a folder: an answer needs no cache."""
        # A request that outlives its study must not bring the study's folder back.
        if not self._owner.exists():
            return None
        try:
            files = FileSystemCache(str(self._folder), threshold=0, default_timeout=0)
        except OSError:
            return None
        files.serializer = cast(Any, Seal(self._folder, key))
        return files

    def _trim(self, newest: Path, keep_unfinished: bool) -> None:
        """The newest stays whatever its size, since it is how a job hands over its result."""
        entries = []
        with suppress(OSError):
            for entry in os.scandir(self._folder):
                with suppress(OSError):
                    # A write that failed leaves its temporary file, which fills the disk further.
                    if entry.name.endswith(".__wz_cache") and not keep_unfinished:
                        os.remove(entry)
                    elif entry.name != SEAL:
                        entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.name))
        excess = sum(size for _, size, _ in entries) - self._most_bytes
        for _, size, name in sorted(entries):
            if excess > 0 and name != newest.name:
                excess -= size
                with suppress(OSError):
                    (self._folder / name).unlink()


def _versioned(key: str) -> str:
    return ascii((code_version(), key))


def _mark_used(path: Path) -> None:
    # The file system's own clock is too coarse to order quick requests.
    with suppress(OSError):
        os.utime(path, ns=(now := time.time_ns(), now))


class DiskMemo(Memo):
    """A memo that outlasts the process."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._disk = DiskCache(folder)

    def _miss(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        return self._disk.get(key, kind, compute)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # Pydantic takes no config for a dataclass itself, but passes on that of a tuple around it.
    return TypeAdapter(tuple[kind], config=ConfigDict(arbitrary_types_allowed=True))

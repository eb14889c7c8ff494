"""Results on disk, under keys made of their inputs' content and the code that computed them."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from flask_caching.backends import FileSystemCache
from pydantic import ConfigDict, TypeAdapter

from analysis.workflows.memo import Memo

T = TypeVar("T")
_MOST_ENTRIES = 400


class DiskCache:
    """It stores arrays and plain data, never this package's classes."""

    def __init__(self, folder: Path) -> None:
        self._files = FileSystemCache(str(folder), threshold=_MOST_ENTRIES, default_timeout=0)

    def get(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        key, adapter = f"{code_version()} {key}", _adapter(cast(Any, kind))
        if (plain := self._files.get(key)) is not None:
            stored: T = adapter.validate_python(plain)[0]
            return stored
        value = compute()
        self._files.set(key, adapter.dump_python((value,)))
        return value


class DiskMemo(Memo):
    """A memo that outlasts the process."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._disk = DiskCache(folder)

    def _miss(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        return self._disk.get(key, kind, compute)


@cache
def code_version() -> str:
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # Pydantic takes no config for a dataclass itself, but passes on that of a tuple around it.
    return TypeAdapter(tuple[kind], config=ConfigDict(arbitrary_types_allowed=True))

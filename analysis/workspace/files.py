"""Writing a file so that a reader sees all of it or none, in a folder of its owner's alone."""

import filecmp
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from analysis.errors import InputError

_WAITS_S = (0.01, 0.03, 0.1, 0.3, 1)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        _put_in_place(partial, path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def exporting(path: Path) -> Iterator[BinaryIO]:
    """The same, for a file that the user named."""
    try:
        with replacing(path) as stream:
            yield stream
    except OSError as problem:
        raise InputError(f"Can't write {path}: {problem.strerror or problem}.") from problem


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


def _put_in_place(partial: Path, path: Path) -> None:
    # Windows replaces no file that is open. A reader soon lets go; a memory map doesn't, but
    # mapped arrays are named by their content, and so are right already.
    for wait in _WAITS_S:
        try:
            partial.replace(path)
            return
        except PermissionError:
            if filecmp.cmp(partial, path, shallow=False):
                return
            time.sleep(wait)
    partial.replace(path)


def make_private(root: Path, names: tuple[str, ...]) -> None:
    """Make these folders in `root`, and close them to other users even if they were there.

    `root` is closed too, unless it holds other things: it may be somebody's home, or /tmp.
    """
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folders = [root / name for name in names]
    if all(own.name in (*names, ".DS_Store") for own in root.iterdir()):
        folders.insert(0, root)
    for folder in folders:
        folder.mkdir(mode=0o700, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            try:
                folder.chmod(0o700)
            except OSError as problem:
                # A volume's top folder is often the administrator's, and holds no data itself.
                if folder != root:
                    raise InputError(
                        f"Other users can open {folder}, and you can't change that. "
                        "Use a workspace of your own."
                    ) from problem

"""Listing the files in folders and ZIP archives."""

import errno
import hashlib
import os
import shutil
import tempfile
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from analysis.data.names import natural_order
from analysis.errors import InputError, listing
from analysis.intake.limits import MOST_FILES, MOST_UNPACKED_BYTES, check_count, check_room

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class SourceFile:
    """`name` is the path as the user knows it, with forward slashes."""

    name: str
    path: Path

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


def list_files(
    sources: Iterable[Path], unpack_into: Path, within: Sequence[Path] | None = None
) -> list[SourceFile]:
    """Every file under the sources, less the litter of operating systems, in natural order.

    With `within`, a source or a symbolic link that leads out of those folders is refused.
    """
    paths = list(dict.fromkeys(Path(os.path.abspath(source)) for source in sources))
    if not paths:
        raise InputError("No files were given. Name a folder, a ZIP or mesh files.")
    # Files given one by one may differ only in their folders, which then name the subjects.
    kept = _distinguishing_depth(paths)
    files: dict[Path, SourceFile] = {}
    for source in paths:
        if not source.exists():
            raise InputError(f"{source} doesn't exist. Check the path.")
        name = "/".join(source.parts[-kept:])
        for found in _walk(source, name, within):
            for file in _unpacked(found, unpack_into) if found.suffix == ".zip" else [found]:
                files.setdefault(file.path, file)
            check_count(len(files), MOST_FILES, "files or more", name, "Import fewer at once.")
    return sorted(files.values(), key=lambda file: natural_order(file.name))


def is_litter(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def check_inside(path: Path, name: str, folders: Sequence[Path]) -> None:
    # Unlike Path.resolve, realpath doesn't raise on a link that leads to itself.
    real = Path(os.path.realpath(path))
    if not any(real.is_relative_to(os.path.realpath(folder)) for folder in folders):
        raise InputError(
            f"{name} lies or leads outside the folders that this server imports from: "
            f"{listing(folders)}. Copy the files there, or drop them on the page."
        )


def detached_file(header: Path, name: str) -> Path:
    """The data file that a header names. The message is worded to follow the header's name."""
    # Read as Windows would, which takes both kinds of slash and has drives.
    named = PureWindowsPath(name)
    if named.anchor or not named.parts or any(map(is_litter, named.parts)):
        raise InputError("names a data file that is hidden or outside its own folder")
    if not (path := header.parent.joinpath(*named.parts)).is_file():
        raise InputError(f"names the data file {name}, which is missing")
    return path


def _distinguishing_depth(paths: list[Path]) -> int:
    deepest = max(len(path.parts) for path in paths)
    depths = range(1, deepest + 1)
    return next(d for d in depths if len({path.parts[-d:] for path in paths}) == len(paths))


def _walk(
    path: Path, name: str, within: Sequence[Path] | None, above: tuple[Path, ...] = ()
) -> Iterator[SourceFile]:
    if within is not None:
        check_inside(path, name, within)
    if path.is_dir():
        # A link to a folder above would list the same files for ever.
        if (real := path.resolve()) not in above:
            for child in path.iterdir():
                if not is_litter(child.name):
                    yield from _walk(child, f"{name}/{child.name}", within, (*above, real))
    # Reading a pipe would never end. A broken link is kept, so that the user hears of it.
    elif path.is_file() or not path.exists():
        yield SourceFile(_as_text(name), path)


def _as_text(name: str) -> str:
    """Under a locale that isn't UTF-8, Python hands over a name's bytes as lone surrogates."""
    text = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return unicodedata.normalize("NFC", text)


def _unpacked(archive: SourceFile, unpack_into: Path) -> Iterator[SourceFile]:
    status = archive.path.stat()
    stamp = ascii((archive.path, status.st_size, status.st_mtime_ns))
    folder = unpack_into / hashlib.sha256(stamp.encode()).hexdigest()[:12]
    if not folder.exists():
        unpack_into.mkdir(parents=True, exist_ok=True)
        # A job and a page may unpack at the same time; the first to finish gives the folder.
        partial = Path(tempfile.mkdtemp(".partial", dir=unpack_into))
        try:
            extract(archive, partial)
            partial.rename(folder)
        except OSError:
            if not folder.exists():
                raise
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return _walk(folder, archive.name[: -len(".zip")], None)


def extract(archive: SourceFile, folder: Path) -> None:
    """Unpack a ZIP within the limits. zipfile keeps every name in the folder, and makes no link."""
    try:
        with zipfile.ZipFile(archive.path) as contents:
            members = contents.infolist()
            check_count(len(members), MOST_FILES, "files", archive.name, "Import fewer at once.")
            size = sum(member.file_size for member in members)
            check_room(f"Unpacked, {archive.name}", size, MOST_UNPACKED_BYTES, folder)
            contents.extractall(folder)
    except InputError:
        raise
    except Exception as problem:
        # zipfile and its decompressors raise a dozen kinds of error, OSError among them.
        full = isinstance(problem, OSError) and problem.errno in _DISK_FULL
        raise InputError(
            f"{archive.name} can't be unpacked: the disk is full. Free some space."
            if full
            else f"{archive.name} can't be unpacked: it is damaged, cut off or locked with a "
            "password. Zip the folder again, or import the folder itself."
        ) from problem

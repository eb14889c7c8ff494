"""Listing the files in folders and ZIP archives."""

import os
import shutil
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from analysis.data.names import natural_order
from analysis.errors import InputError

MOST_FILES = 1_000_000


@dataclass(frozen=True)
class SourceFile:
    """`name` is the path as the user knows it, with forward slashes."""

    name: str
    path: Path

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


def list_files(sources: Iterable[Path], unpack_into: Path) -> list[SourceFile]:
    """Every file under the sources, less the litter of operating systems, in natural order."""
    paths = list(dict.fromkeys(Path(os.path.abspath(source)) for source in sources))
    if not paths:
        raise InputError("No files were given. Name a folder, a ZIP or mesh files.")
    # Files given one by one may differ only in their folders, which then name the subjects.
    kept = _distinguishing_depth(paths)
    files: dict[Path, SourceFile] = {}
    for source in paths:
        if not source.exists():
            raise InputError(f"{source} doesn't exist. Check the path.")
        for file in _expand(source, "/".join(source.parts[-kept:]), unpack_into):
            files.setdefault(file.path, file)
    return sorted(files.values(), key=lambda file: natural_order(file.name))


def is_litter(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def _distinguishing_depth(paths: list[Path]) -> int:
    deepest = max(len(path.parts) for path in paths)
    depths = range(1, deepest + 1)
    return next(d for d in depths if len({path.parts[-d:] for path in paths}) == len(paths))


def _expand(path: Path, name: str, unpack_into: Path, in_zip: bool = False) -> Iterator[SourceFile]:
    if path.is_dir():
        for child in path.iterdir():
            if not is_litter(child.name):
                yield from _expand(child, f"{name}/{child.name}", unpack_into, in_zip)
    elif path.suffix.lower() == ".zip" and not in_zip:
        folder = _unpacked(path, name, unpack_into)
        yield from _expand(folder, name[: -len(".zip")], unpack_into, in_zip=True)
    else:
        yield SourceFile(unicodedata.normalize("NFC", name), path)


def _unpacked(archive: Path, name: str, unpack_into: Path) -> Path:
    stamp = f"{archive} {archive.stat().st_size} {archive.stat().st_mtime_ns}"
    folder = unpack_into / f"{zlib.crc32(stamp.encode(errors='replace')):08x}"
    if folder.exists():
        return folder
    partial = folder.with_suffix(".partial")
    partial.mkdir(parents=True, exist_ok=True)
    try:
        with zipfile.ZipFile(archive) as contents:
            members = contents.infolist()
            size = sum(member.file_size for member in members)
            if len(members) > MOST_FILES or size > shutil.disk_usage(partial).free / 2:
                raise InputError(
                    f"{name} holds {len(members):,} files and {size / 1e9:,.1f} GB. The limit is "
                    f"{MOST_FILES:,} files and half of the free disk space."
                )
            contents.extractall(partial)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as problem:
        raise InputError(
            f"{name} can't be unpacked: it is damaged, cut off or locked with a password. "
            "Zip the folder again, or import the folder itself."
        ) from problem
    return partial.rename(folder)

"""A stored study and its history as one file, for a colleague or a backup."""

import errno
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from analysis.errors import InputError
from analysis.intake.limits import MOST_UNPACKED_BYTES, check_room
from analysis.workspace.history import HISTORY
from analysis.workspace.store import MANIFEST

SUFFIX = ".cohortshape"
_MEMBER = re.compile(
    rf"{re.escape(MANIFEST)}|{re.escape(HISTORY)}|shapes/[0-9a-f]{{64}}\.[a-z]+\.npy"
)


def write_archive(folder: Path, stream: BinaryIO) -> None:
    """The cache stays behind. Vertices hardly compress, so nothing is."""
    with zipfile.ZipFile(stream, "w") as archive:
        for file in sorted([*folder.glob("*.json"), *folder.glob("shapes/*")]):
            if _MEMBER.fullmatch(name := file.relative_to(folder).as_posix()):
                archive.write(file, name)


@contextmanager
def unpacked(file: Path, within: Path) -> Iterator[Path]:
    """The archive as a study's folder, for a while. Only a study's own files are taken from it."""
    with TemporaryDirectory(prefix="restoring-", dir=within, ignore_cleanup_errors=True) as scratch:
        try:
            with zipfile.ZipFile(file) as archive:
                members = [own for own in archive.infolist() if _MEMBER.fullmatch(own.filename)]
                archive.getinfo(MANIFEST)
                size = sum(own.file_size for own in members)
                check_room(file.name, 2 * size, MOST_UNPACKED_BYTES, within)
                archive.extractall(scratch, members)
        except Exception as problem:
            # An offset before the file's start is EINVAL; any other errno is the disk's doing.
            code = getattr(problem, "errno", None)
            if isinstance(problem, InputError) or code not in (None, errno.EINVAL):
                raise
            raise InputError(
                f"{file.name} is no exported study, or is damaged or cut off."
            ) from problem
        try:
            yield Path(scratch)
        except InputError as problem:
            raise InputError(str(problem).replace(scratch, file.name)) from problem

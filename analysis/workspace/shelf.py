"""Stored studies by name: saving, opening, changing, passing on and deleting them."""

import hashlib
import os
import re
import shutil
import threading
from collections import OrderedDict
from collections.abc import Callable
from itertools import chain, count
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock
from platformdirs import user_data_path

from analysis.data.names import folded, tidy
from analysis.data.study import Study
from analysis.errors import InputError, listing
from analysis.workflows.memo import use_memo
from analysis.workspace.archive import unpacked, write_archive
from analysis.workspace.cache import DiskMemo
from analysis.workspace.files import exporting, make_private
from analysis.workspace.history import History
from analysis.workspace.jobs import Job
from analysis.workspace.store import (
    MANIFEST,
    StudyEntry,
    read_entry,
    read_stored_study,
    remove_study,
    write_study,
)
from analysis.workspace.uploads import Upload

_OPEN_STUDIES, _LONGEST_NAME = 4, 100
OWNER = "study.txt"
"""In an upload: the folder of the study that it became, or whose new patient it holds."""


class Shelf:
    def __init__(self, folder: str | PathLike[str] | None = None) -> None:
        default = os.environ.get("COHORTSHAPE_WORKSPACE") or user_data_path("CohortShape", False)
        self.folder = Path(folder or default).expanduser().absolute()
        make_private(self.folder, ("studies", "uploads"))
        self._open: OrderedDict[Path, tuple[tuple[int, int], Study]] = OrderedDict()
        self._opening = threading.Lock()

    def studies(self) -> list[StudyEntry]:
        """The stored studies, newest first."""
        entries = [read_entry(file.parent) for file in self.folder.glob(f"studies/*/{MANIFEST}")]
        return sorted(entries, key=lambda entry: entry.saved, reverse=True)

    def __contains__(self, name: str) -> bool:
        return (self._folder_of(name) / MANIFEST).exists()

    def free_name(self, wanted: str) -> str:
        names = chain([wanted], (f"{wanted} {number}" for number in count(2)))
        return next(name for name in names if name not in self)

    def check_name(self, name: str, *, replace: bool = False) -> None:
        """Raise what `save` would about this name."""
        if not 0 < len(tidy(name)) <= _LONGEST_NAME:
            raise InputError(f"Give the study a name of 1 to {_LONGEST_NAME} characters.")
        if name in self and not replace:
            raise InputError(
                f"There is already a study called '{name}'. Choose another name, "
                "or delete that one."
            )

    def save(self, study: Study, name: str, *, replace: bool = False) -> None:
        with self._writing():
            self.check_name(name, replace=replace)
            self._open.pop(self._folder_of(name), None)
            # A damaged array keeps its name, so a replacement can't trust what is there.
            write_study(study, tidy(name), self._folder_of(name), reuse_arrays=False)
            shutil.rmtree(self._folder_of(name) / "cache", ignore_errors=True)

    def edit(self, name: str, change: Callable[[Study], Study]) -> Study:
        """Store a changed study, such as `lambda study: study.excluding(...)`, in one step."""
        with self._writing():
            folder = self._existing(name)
            write_study(change(self.open(name)), read_entry(folder).name, folder, reuse_arrays=True)
        return self.open(name)

    def open(self, name: str) -> Study:
        """A stored study. Its alignment is kept on disk, for all later analyses."""
        folder = self._existing(name)
        with self._opening:
            # Another process may have replaced the study.
            status = (folder / MANIFEST).stat()
            stamp = (status.st_mtime_ns, status.st_ino)
            if folder not in self._open or self._open[folder][0] != stamp:
                study = read_stored_study(folder)
                use_memo(study, DiskMemo(folder / "cache" / "prepared"))
                self._open[folder] = stamp, study
            self._open.move_to_end(folder)
            if len(self._open) > _OPEN_STUDIES:
                self._open.popitem(last=False)
            return self._open[folder][1]

    def delete(self, name: str) -> None:
        with self._writing():
            folder = self._existing(name)
            self._open.pop(folder, None)
            for job in folder.glob("cache/jobs/*"):
                Job(job).cancel()
            for owner in list(self.folder.glob(f"uploads/*/{OWNER}")):
                if owner.read_bytes() == folder.name.encode():
                    Upload(owner.parent).discard()
            shutil.rmtree(self.folder / "uploads" / folder.name, ignore_errors=True)
            remove_study(folder)

    def history(self, name: str) -> History:
        return History(self._existing(name))

    def export(self, name: str, file: str | PathLike[str]) -> None:
        """Write the study and its history as one file, which `restore` reads."""
        with exporting(Path(file)) as stream:
            self.export_to(name, stream)

    def export_to(self, name: str, stream: BinaryIO) -> None:
        with self._writing():
            write_archive(self._existing(name), stream)

    def restore(
        self, file: str | PathLike[str], name: str | None = None, *, replace: bool = False
    ) -> str:
        """Store an exported study, by default under its own name, and return that name."""
        with unpacked(Path(file), self.folder / "uploads") as folder:
            study, entries = read_stored_study(folder), History(folder).entries
            name = read_entry(folder).name if name is None else name
            self.save(study, name, replace=replace)
            self.history(name).replace(entries)
        return tidy(name)

    def _writing(self) -> FileLock:
        return FileLock(self.folder / "studies" / ".lock")

    def _folder_of(self, name: str) -> Path:
        # The hash lets any text be a name; the slug lets people find the folder.
        slug = re.sub("[^a-z0-9]+", "-", folded(name)).strip("-")[:30]
        return (
            self.folder
            / "studies"
            / f"{slug}_{hashlib.sha256(folded(name).encode()).hexdigest()[:10]}"
        )

    def _existing(self, name: str) -> Path:
        # A study whose manifest can't be read is listed, and so deleted, by its folder's name.
        folders = {
            file.parent.name: file.parent for file in self.folder.glob(f"studies/*/{MANIFEST}")
        }
        if folder := folders.get(self._folder_of(name).name) or folders.get(name):
            return folder
        names = listing((entry.name for entry in self.studies()), 20)
        there = f"It holds {names}." if names else "Import one first."
        raise InputError(
            f"There is no study called '{name}' in the workspace {self.folder}. {there}"
        )

"""Files that a user has dropped on the dashboard, until they become a study or are discarded."""

import hashlib
import json
import shutil
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

from pydantic import TypeAdapter
from werkzeug.security import safe_join

from analysis.data.progress import Progress, unreported
from analysis.errors import InputError
from analysis.intake.draft import Draft
from analysis.intake.labels import names_among
from analysis.intake.reading import Reading, read_all
from analysis.intake.sources import SourceFile, is_litter, list_files
from analysis.intake.spec import ImportSpec
from analysis.intake.tables import TABLE_SUFFIXES, sheets_among
from analysis.workspace.cache import DiskCache
from analysis.workspace.files import write_whole
from analysis.workspace.jobs import Job

_FOLDERS: TypeAdapter[tuple[Path, ...] | None] = TypeAdapter(tuple[Path, ...] | None)


class Upload:
    def __init__(self, folder: Path) -> None:
        self.folder, self.id = folder, folder.name
        self._received = folder / "files"

    def receive(self, name: str, offset: int, size: int, piece: IO[bytes]) -> None:
        """Store the piece of a file that starts at `offset`. The file appears once it is whole."""
        target = safe_join(str(self._received), name)
        if target is None or not name.strip("./"):
            raise InputError(f"The name {name} can't be stored. Rename the file.")
        arriving = self.folder / f"{hashlib.sha256(name.encode()).hexdigest()}.partial"
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        with arriving.open("ab") as stream:
            if stream.tell() < offset:
                raise InputError(f"A piece of {name} went missing. Drop the file again.")
            stream.truncate(offset)
            shutil.copyfileobj(piece, stream)
        if arriving.stat().st_size == size:
            arriving.replace(target)

    def link(self, source: Path, within: tuple[Path, ...] | None = None) -> None:
        """Take a folder or file of this machine where it lies. It is only ever read.

        No symbolic link in it may lead out of the folders `within`, now or later.
        """
        if not source.exists():
            raise InputError(f"{source} doesn't exist on the machine that runs CohortShape.")
        self._received.mkdir(parents=True, exist_ok=True)
        write_whole(self.folder / "within.json", _FOLDERS.dump_json(within))
        write_whole(self.folder / "link.txt", str(source.absolute()).encode())

    @property
    def sources(self) -> list[Path]:
        """The files and folders that were dropped or linked."""
        linked = [Path(file.read_text("utf-8")) for file in self.folder.glob("link.txt")]
        return linked + sorted(p for p in self._received.glob("*") if not is_litter(p.name))

    @property
    def study_name(self) -> str | None:
        """Set once the user has asked for the study."""
        return next((file.read_text("utf-8") for file in self.folder.glob("name.txt")), None)

    @study_name.setter
    def study_name(self, name: str) -> None:
        write_whole(self.folder / "name.txt", name.encode())

    def importing_job(self) -> Job:
        return Job(self.folder / "jobs" / "import")

    def return_to_review(self) -> None:
        self.importing_job().cancel()
        shutil.rmtree(self.importing_job().folder, ignore_errors=True)

    @property
    def suggested_name(self) -> str:
        bundles = [path for path in self.sources if path.is_dir() or path.suffix.lower() == ".zip"]
        return self.study_name or (
            bundles[0].name.removesuffix(".zip") if len(bundles) == 1 else "My study"
        )

    def files(self) -> list[SourceFile]:
        saved = self.folder / "within.json"
        within = _FOLDERS.validate_json(saved.read_bytes()) if saved.exists() else None
        return list_files(self.sources, self.folder / "unpacked", within and (*within, self.folder))

    @property
    def spec(self) -> ImportSpec:
        saved = self.folder / "spec.json"
        return TypeAdapter(ImportSpec).validate_json(saved.read_bytes() if saved.exists() else "{}")

    def correct(self, spec: ImportSpec) -> None:
        write_whole(self.folder / "spec.json", json.dumps(asdict(spec)).encode())

    def reading_job(self) -> Job:
        return Job(self.folder / "jobs" / self._content_key(tables=False))

    def start_reading(self) -> None:
        self.reading_job().start(partial(_read, self.folder, self._content_key(tables=False)))

    def draft(self) -> Draft:
        """The import under the current corrections. The reading job should be done."""
        return _draft(self.folder, self._content_key(tables=True), repr(self.spec))

    def discard(self) -> None:
        for job in self.folder.glob("jobs/*"):
            Job(job).cancel()
        shutil.rmtree(self.folder, ignore_errors=True)
        _draft.cache_clear()
        _reading.cache_clear()

    def _content_key(self, tables: bool) -> str:
        paths = sorted(
            (p for s in self.sources for p in [s, *s.rglob("*")] if p.is_file()), key=str
        )
        # Leaving tables out lets a user add or replace one without the shapes being read again.
        shapes = [path for path in paths if path.suffix.lower() not in TABLE_SUFFIXES]
        digest = hashlib.sha256()
        for path in paths if tables or not shapes else shapes:
            digest.update(ascii((str(path), path.stat().st_mtime_ns)).encode())
        return digest.hexdigest()[:32]


def _read(folder: Path, key: str, progress: Progress) -> Reading:
    def read() -> Reading:
        progress("Listing and unpacking files", 0, 0)
        return read_all(Upload(folder).files(), progress)

    return DiskCache(folder / "cache").get(key, Reading, read)


@lru_cache(maxsize=1)
def _reading(folder: Path, key: str) -> Reading:
    return _read(folder, key, unreported)


@lru_cache(maxsize=1)
def _draft(folder: Path, content_key: str, spec_key: str) -> Draft:
    upload = Upload(folder)
    reading = _reading(folder, upload._content_key(tables=False))
    files = upload.files()
    labels = names_among([file.path for file in files], upload.sources)
    return Draft(reading, sheets_among(files), labels, upload.spec)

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
from analysis.intake.cohort_draft import Draft
from analysis.intake.contents import Contents, has_shape_files, read_contents
from analysis.intake.features.cells import (
    PACKED_SUFFIXES,
    FeatureTable,
    chosen_features,
    tables_among,
)
from analysis.intake.formats import SUFFIX
from analysis.intake.labels import names_among
from analysis.intake.sources import SourceFile, is_litter, list_files
from analysis.intake.spec import ImportSpec
from analysis.intake.tables import TABLE_SUFFIXES
from analysis.workspace.cache import DiskCache
from analysis.workspace.files import write_whole
from analysis.workspace.jobs import Job

_FOLDERS: TypeAdapter[tuple[Path, ...] | None] = TypeAdapter(tuple[Path, ...] | None)


class Upload:
    def __init__(self, folder: Path) -> None:
        self.folder, self.id = folder, folder.name
        self.received = folder / "files"

    def receive(self, name: str, offset: int, size: int, piece: IO[bytes]) -> None:
        """Store the piece of a file that starts at `offset`. The file appears once it is whole."""
        target = safe_join(str(self.received), name)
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
        self.received.mkdir(parents=True, exist_ok=True)
        write_whole(self.folder / "within.json", _FOLDERS.dump_json(within))
        write_whole(self.folder / "link.txt", str(source.absolute()).encode())

    @property
    def sources(self) -> list[Path]:
        """The files and folders that were dropped or linked."""
        linked = [Path(file.read_text("utf-8")) for file in self.folder.glob("link.txt")]
        return linked + sorted(p for p in self.received.glob("*") if not is_litter(p.name))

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
        return list_files(self.sources, self.folder / "unpacked", self._within)

    @property
    def _within(self) -> tuple[Path, ...] | None:
        saved = self.folder / "within.json"
        folders = _FOLDERS.validate_json(saved.read_bytes()) if saved.exists() else None
        return folders and (*folders, self.folder)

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

    def tables(self) -> list[FeatureTable]:
        """Every table among the files, whether of subjects or of features."""
        return _tables(self.folder, self._content_key(tables=True))

    def discard(self) -> None:
        for job in self.folder.glob("jobs/*"):
            Job(job).cancel()
        shutil.rmtree(self.folder, ignore_errors=True)
        _draft.cache_clear()
        _reading.cache_clear()
        _tables.cache_clear()

    def _content_key(self, tables: bool) -> str:
        paths = sorted(
            (p for s in self.sources for p in [s, *s.rglob("*")] if p.is_file()), key=str
        )
        # Leaving tables out lets a user add or replace one without the shapes being read again.
        suffixes = (*TABLE_SUFFIXES, *PACKED_SUFFIXES)
        shapes = [path for path in paths if not path.name.lower().endswith(suffixes)]
        has_shapes = any(SUFFIX.search(path.name) for path in shapes)
        digest = hashlib.sha256()
        for path in paths if tables or not has_shapes else shapes:
            digest.update(ascii((str(path), path.stat().st_mtime_ns)).encode())
        return digest.hexdigest()[:32]


def _read(folder: Path, key: str, progress: Progress) -> Contents:
    def read() -> Contents:
        progress("Listing and unpacking files", 0, 0)
        upload = Upload(folder)
        files = upload.files()
        only_features = not has_shape_files(files) and bool(
            chosen_features(upload.tables(), ImportSpec(), beside_shapes=False)
        )
        return read_contents(files, progress, has_features=only_features, seek_images=True)

    return DiskCache(folder / "cache").get(key, Contents, read)


@lru_cache(maxsize=1)
def _reading(folder: Path, key: str) -> Contents:
    return _read(folder, key, unreported)


@lru_cache(maxsize=1)
def _tables(folder: Path, content_key: str) -> list[FeatureTable]:
    return tables_among(Upload(folder).files())


@lru_cache(maxsize=1)
def _draft(folder: Path, content_key: str, spec_key: str) -> Draft:
    upload = Upload(folder)
    contents = _reading(folder, upload._content_key(tables=False))
    files = upload.files()
    labels = names_among([file.path for file in files], upload.sources, upload._within)
    tables, spec = upload.tables(), upload.spec
    features = chosen_features(tables, spec, beside_shapes=has_shape_files(files))
    sheets = [table.sheet for table in tables if table not in features]
    return Draft(contents, sheets, features, labels, spec)

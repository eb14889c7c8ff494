"""The folder that holds a user's studies, shared by the dashboard, the command and the API."""

import hashlib
import os
import re
import shutil
import threading
import uuid
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, get_type_hints

from filelock import FileLock
from platformdirs import user_data_path

from analysis.data.names import find_name, folded, tidy
from analysis.data.progress import Progress, unreported
from analysis.data.study import Study
from analysis.errors import InputError, listing
from analysis.intake.isolation import Allowance, Helper, StoppedError
from analysis.intake.newcomer import bring_in, newcomer_spec
from analysis.workflows.memo import use_memo
from analysis.workflows.mode_result import ModeEvidence, ModePicture, ModeResult
from analysis.workflows.mode_spec import ModeSpec, PatientSpec
from analysis.workflows.modes import ModeAnalysis
from analysis.workflows.patient import PatientResult, patient
from analysis.workflows.questions import QUESTIONS
from analysis.workflows.spec import Spec
from analysis.workspace.archive import unpacked, write_archive
from analysis.workspace.cache import DiskCache, DiskMemo, code_version
from analysis.workspace.files import exporting, make_private, write_whole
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

S = TypeVar("S", bound=ModeSpec)
T = TypeVar("T")
_OPEN_STUDIES = 4
_CHECKPOINTS = "checkpoints"
_LONGEST_NAME = 100
_newcomers, _A_PATIENT = Helper(), Allowance(memory_bytes=8e9, seconds=600)
"""Registration runs compiled code on a new patient's shapes, which must not end the server."""
_OWNER = "study.txt"
"""In an upload: the folder of the study that it became, or whose new patient it holds."""


class Workspace:
    """By default, the folder in COHORTSHAPE_WORKSPACE, or else the user's data folder."""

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

    @contextmanager
    def checkpoints(self, name: str) -> Iterator[Path]:
        """Where an import keeps its finished steps. They stay until it succeeds."""
        folder = self.folder / "uploads" / self._folder_of(name).name
        yield folder / code_version()
        shutil.rmtree(folder, ignore_errors=True)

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
            for owner in list(self.folder.glob(f"uploads/*/{_OWNER}")):
                if owner.read_bytes() == folder.name.encode():
                    Upload(owner.parent).discard()
            shutil.rmtree(self.folder / "uploads" / folder.name, ignore_errors=True)
            remove_study(folder)

    def picture(self, name: str, spec: ModeSpec) -> ModePicture:
        study = self.open(name)
        key = f"picture {study.version} {spec}"
        found = self._results(name).get(
            key, ModePicture, lambda: ModeAnalysis(study, spec).picture()
        )
        self.history(name).record(study, "modes", spec)
        return found

    def evidence(self, name: str, spec: ModeSpec) -> ModeEvidence:
        study = self.open(name)
        key = f"evidence {study.version} {replace(spec, principal_components=0)}"
        return self._results(name).get(
            key, ModeEvidence, lambda: ModeAnalysis(study, spec).evidence()
        )

    def run(self, name: str, spec: ModeSpec) -> ModeResult:
        """The same as `cohortshape.run` on the stored study, through the cache and the history."""
        result: ModeResult = self.ask(name, "modes", spec)
        return result

    def answer(self, name: str, question: Callable[[Study, S], T], spec: S) -> T:
        """Ask a stored study for a part of a result, such as `certainty`, through the cache."""
        study, kind = self.open(name), get_type_hints(question)["return"]
        return self._results(name).get(
            _key(question, study, spec), kind, lambda: question(study, spec)
        )

    def ask(self, name: str, question: str, spec: Any, progress: Progress = unreported) -> Any:
        """The result of one of `QUESTIONS`, through the cache. It enters the study's history."""
        study, asked = self.open(name), QUESTIONS[find_name(question, QUESTIONS, "analysis")]
        if question == "modes":
            answer = ModeResult(self.picture(name, spec), self.evidence(name, spec))
        elif question == "patient":
            answer = asked.compute(study, spec, progress)
        else:
            key, kind = _key(asked.ask, study, spec), get_type_hints(asked.ask)["return"]
            kept = self.job(name, question, spec).folder / _CHECKPOINTS
            answer = self._results(name).get(
                key, kind, lambda: asked.compute(study, spec, progress, kept)
            )
            shutil.rmtree(kept, ignore_errors=True)
        result = asked.finish(study, spec, answer)
        return result.about(study, name, self.history(name).record(study, question, spec))

    def so_far(self, name: str, question: str, spec: Spec) -> Any:
        """The partial result of an unfinished job, if it has one. Seeing it counts as a try."""
        study, partly = self.open(name), QUESTIONS[question].so_far
        kept = self.job(name, question, spec).folder / _CHECKPOINTS
        found = partly(study, spec, kept) if partly and kept.exists() else None
        return found and found.about(study, name, self.history(name).record(study, question, spec))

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

    def job(self, name: str, question: str, spec: Spec) -> Job:
        """The job of a slow question, which is named by what it computes."""
        run = f"{code_version()} {_key(QUESTIONS[question].ask, self.open(name), spec)}"
        return Job(
            self._existing(name) / "cache" / "jobs" / hashlib.sha256(run.encode()).hexdigest()[:32]
        )

    def start_job(self, name: str, question: str, spec: Spec) -> None:
        if prepare := QUESTIONS[question].prepare:
            prepare(self.open(name), spec)
        self.job(name, question, spec).start(partial(_answer, self.folder, name, question, spec))

    def patient(
        self, name: str, spec: PatientSpec, upload: Upload | None, values: Mapping[str, object]
    ) -> PatientResult:
        """Never cached: a patient's page is quick, and a new patient's data is not the study's."""
        study = self.open(name)
        if upload is None:
            return patient(study, spec)
        self._claim(upload, name)
        upload.correct(newcomer_spec(study))
        try:
            newcomer = _newcomers.call(partial(_bring_in, self.folder, name, upload.id), _A_PATIENT)
        except StoppedError as problem:
            files = listing(file.name for file in upload.files())
            raise InputError(f"One of the files ({files}) {problem}. Export it again.") from problem
        return patient(study, replace(spec, subject=None), newcomer, values)

    def expect_patient(self) -> None:
        """Start the process that takes a new patient's files, so that they don't wait for it."""
        warm = partial(_newcomers.call, _warm_up, _A_PATIENT)
        threading.Thread(target=warm, daemon=True).start()

    def upload(self, upload_id: str) -> Upload:
        if not re.fullmatch("[0-9a-f]{32}", upload_id):
            raise InputError("This address names no upload. Drop the files on the first page.")
        return Upload(self.folder / "uploads" / upload_id)

    def new_upload(self) -> Upload:
        return self.upload(uuid.uuid4().hex)

    def start_import(self, upload: Upload, name: str) -> None:
        """Turn an upload into a study, as a job."""
        # A job that was killed just after storing its study must be able to resume.
        self.check_name(name, replace=upload.importing_job().state().status != "new")
        upload.study_name = name
        upload.importing_job().start(partial(_import, self.folder, upload.id, name))

    def uploads(self) -> list[Upload]:
        """The uploads that haven't become studies."""
        return [Upload(files.parent) for files in sorted(self.folder.glob("uploads/*/files"))]

    def _claim(self, upload: Upload, name: str) -> None:
        """The upload is then deleted with the study."""
        if not upload.sources:
            raise InputError("This upload holds no files. It may have been discarded.")
        write_whole(upload.folder / _OWNER, self._existing(name).name.encode())

    def _results(self, name: str) -> DiskCache:
        return DiskCache(self._folder_of(name) / "cache" / "results")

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


def _key(question: Callable[..., object], study: Study, spec: Spec) -> str:
    return f"{question.__name__} {study.version} {spec.for_computing()}"


def _answer(folder: Path, name: str, question: str, spec: Spec, progress: Progress) -> None:
    Workspace(folder).ask(name, question, spec, progress)


def _warm_up() -> None:
    """To find this function, the helper imports all that `_bring_in` needs."""


def _bring_in(folder: Path, name: str, upload_id: str) -> Study:
    workspace = Workspace(folder)
    return bring_in(workspace.open(name), workspace.upload(upload_id).draft())


def _import(folder: Path, upload_id: str, name: str, progress: Progress) -> None:
    workspace = Workspace(folder)
    upload = workspace.upload(upload_id)
    progress("Checking the shapes", 0, 0)
    study = upload.draft().finish(progress, upload.folder / "checkpoints" / code_version())
    progress("Storing the study", 0, 0)
    if name not in workspace or workspace.open(name).version != study.version:
        workspace.save(study, name)
    workspace._claim(upload, name)

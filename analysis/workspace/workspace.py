"""The folder that holds a user's studies, shared by the dashboard, the command and the API."""

import re
import shutil
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from analysis.data.progress import Progress
from analysis.data.study import Study
from analysis.errors import InputError, listing
from analysis.intake.isolation import Allowance, Helper, StoppedError
from analysis.intake.newcomer import bring_in, newcomer_spec
from analysis.workflows.mode_spec import PatientSpec
from analysis.workflows.patient import PatientResult, patient
from analysis.workspace.answers import Answers
from analysis.workspace.cache import code_version
from analysis.workspace.files import write_whole
from analysis.workspace.shelf import OWNER
from analysis.workspace.uploads import Upload

_newcomers, _A_PATIENT = Helper(), Allowance(memory_bytes=8e9, seconds=600)
"""Registration runs compiled code on a new patient's shapes, which must not end the server."""


class Workspace(Answers):
    """By default, the folder in COHORTSHAPE_WORKSPACE, or else the user's data folder.

    To the stored studies and their answers, it adds the files that are on their way in.
    """

    @contextmanager
    def checkpoints(self, name: str) -> Iterator[Path]:
        """Where an import keeps its finished steps. They stay until it succeeds."""
        folder = self.folder / "uploads" / self._folder_of(name).name
        yield folder / code_version()
        shutil.rmtree(folder, ignore_errors=True)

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
        write_whole(upload.folder / OWNER, self._existing(name).name.encode())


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

"""Asking a stored study a question: through its cache, into its history, or as a job."""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from analysis.data.names import find_name
from analysis.data.progress import Progress, unreported
from analysis.data.study import Study
from analysis.errors import InputError
from analysis.workflows.mode_result import ModeEvidence, ModePicture, ModeResult
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.modes import ModeAnalysis
from analysis.workflows.questions import QUESTIONS
from analysis.workflows.spec import Spec
from analysis.workspace.cache import DiskCache, code_version
from analysis.workspace.jobs import Job
from analysis.workspace.shelf import Shelf

S = TypeVar("S", bound=ModeSpec)
T = TypeVar("T")
_CHECKPOINTS = "checkpoints"


class Answers(Shelf):
    def run(self, name: str, spec: ModeSpec) -> ModeResult:
        """The same as `cohortshape.run` on the stored study, through the cache and the history."""
        result: ModeResult = self.ask(name, "modes", spec)
        return result

    def ask(self, name: str, question: str, spec: Any, progress: Progress = unreported) -> Any:
        """The result of one of `QUESTIONS`, through the cache. It enters the study's history."""
        question = find_name(question, QUESTIONS, "analysis")
        study, asked = self.open(name), QUESTIONS[question]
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

    def answer(self, name: str, question: Callable[[Study, S], T], spec: S) -> T:
        """Ask a stored study for a part of a result, such as `certainty`, through the cache."""
        study, kind = self.open(name), get_type_hints(question)["return"]
        key = _key(question, study, spec)
        return self._results(name).get(key, kind, lambda: question(study, spec))

    def job(self, name: str, question: str, spec: Spec) -> Job:
        """The job of a slow question, which is named by what it computes."""
        run = f"{code_version()} {_key(QUESTIONS[question].ask, self.open(name), spec)}"
        return Job(
            self._existing(name) / "cache" / "jobs" / hashlib.sha256(run.encode()).hexdigest()[:32]
        )

    def is_answered(self, name: str, question: str, spec: Spec) -> bool:
        """Whether `ask` would need no job."""
        asked = QUESTIONS[question]
        return not asked.prepare or _key(asked.ask, self.open(name), spec) in self._results(name)

    def start_job(self, name: str, question: str, spec: Spec) -> None:
        if prepare := QUESTIONS[question].prepare:
            prepare(self.open(name), spec)
        job = self.job(name, question, spec)
        if job.state().status == "done" and not self.is_answered(name, question, spec):
            # Its result has left the cache since.
            shutil.rmtree(job.folder, ignore_errors=True)
        job.start(partial(_answer, self.folder, name, question, spec))

    def so_far(self, name: str, question: str, spec: Spec) -> Any:
        """The partial result of an unfinished job, if it has one. Seeing it counts as a try."""
        study, partly = self.open(name), QUESTIONS[question].so_far
        kept = self.job(name, question, spec).folder / _CHECKPOINTS
        found = partly(study, spec, kept) if partly and kept.exists() else None
        return found and found.about(study, name, self.history(name).record(study, question, spec))

    def _results(self, name: str) -> DiskCache:
        return DiskCache(self._folder_of(name) / "cache" / "results")


def _key(question: Callable[..., object], study: Study, spec: Spec) -> str:
    return f"{question.__name__} {study.version} {spec.for_computing()}"


def _answer(folder: Path, name: str, question: str, spec: Spec, progress: Progress) -> None:
    answers = Answers(folder)
    answers.ask(name, question, spec, progress)
    if not answers.is_answered(name, question, spec):
        raise InputError("The result couldn't be stored. Free some disk space, and resume.")

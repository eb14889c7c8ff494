"""What a study can be asked, by the names that pages, commands and specs give them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis.data.progress import Progress
from analysis.data.study import Study
from analysis.workflows.compare import compare, prepare_comparison
from analysis.workflows.index import index_distribution
from analysis.workflows.lab.balance import balance
from analysis.workflows.lab.embedding import embedding
from analysis.workflows.lab.models import model_choice
from analysis.workflows.lab.strategies import confounder_patterns, side_by_side
from analysis.workflows.lab.stress import prepare, stress
from analysis.workflows.mode_spec import CompareSpec, ModeSpec, PatientSpec, StressSpec
from analysis.workflows.modes import run
from analysis.workflows.organs.outliers import viewed
from analysis.workflows.organs.spec import OutlierSpec
from analysis.workflows.organs.survey import prepare_survey, survey
from analysis.workflows.patient import patient
from analysis.workflows.radiomics.grid import prepare_radiomics, radiomics, radiomics_so_far
from analysis.workflows.radiomics.repeatability import repeatability
from analysis.workflows.radiomics.slices import texture_slice
from analysis.workflows.radiomics.spec import RadiomicsSpec, RepeatabilitySpec, SliceSpec
from analysis.workflows.spec import Spec


@dataclass(frozen=True)
class Question:
    """
    Attributes
    ----------
    ask
        Takes a study and a spec. Its answer is cached.
    prepare
        Marks a slow question, whose `ask` also takes a progress callback and runs as a job. It
        raises what `ask` would refuse.
    finish
        Turns the cached answer into the result, for the settings that only change the view.
    so_far
        Marks an `ask` that also takes a folder of checkpoints, and gives their partial result.
    """

    ask: Callable[..., Any]
    spec: type[Spec] = ModeSpec
    prepare: Callable[[Study, Any], object] | None = None
    finish: Callable[[Study, Any, Any], Any] = lambda study, spec, answer: answer
    so_far: Callable[[Study, Any, Path], Any] | None = None

    def compute(
        self, study: Study, spec: Spec, progress: Progress, checkpoints: Path | None = None
    ) -> Any:
        spec = spec.for_computing()
        if self.so_far:
            return self.ask(study, spec, progress, checkpoints)
        return self.ask(study, spec, progress) if self.prepare else self.ask(study, spec)

    def __call__(self, study: Study, spec: Spec, progress: Progress) -> Any:
        return self.finish(study, spec, self.compute(study, spec, progress))


QUESTIONS = {
    "modes": Question(run),
    "balance": Question(balance),
    "side_by_side": Question(side_by_side),
    "confounders": Question(confounder_patterns),
    "models": Question(model_choice),
    "embedding": Question(embedding),
    "index": Question(index_distribution),
    "stress": Question(stress, StressSpec, prepare),
    "compare": Question(compare, CompareSpec, prepare_comparison),
    "patient": Question(patient, PatientSpec),
    "outliers": Question(survey, OutlierSpec, prepare_survey, viewed),
    "radiomics": Question(radiomics, RadiomicsSpec, prepare_radiomics, so_far=radiomics_so_far),
    "repeatability": Question(repeatability, RepeatabilitySpec),
    "slices": Question(texture_slice, SliceSpec),
}

"""Any result that is shown as a finding and panels: on a page, in a report, by the command."""

from collections.abc import Callable

from analysis.errors import InputError
from analysis.figures.compare import present_comparison, present_index
from analysis.figures.lab.balance import present_balance
from analysis.figures.lab.models import present_embedding, present_models
from analysis.figures.lab.strategies import present_patterns, present_side_by_side
from analysis.figures.lab.stress import present_stress
from analysis.figures.modes import present_modes
from analysis.figures.organs.review import present_outliers
from analysis.figures.panels import Presentation
from analysis.figures.patient import present_patient
from analysis.figures.radiomics.grid import present_radiomics
from analysis.figures.radiomics.repeatability import present_repeatability
from analysis.figures.radiomics.slices import present_slice
from analysis.figures.wording import title
from analysis.workflows.compare import Comparison
from analysis.workflows.index import IndexDistribution
from analysis.workflows.lab.balance import Balance
from analysis.workflows.lab.embedding import Embedding
from analysis.workflows.lab.models import ModelChoice
from analysis.workflows.lab.strategies import ConfounderPatterns, SideBySide
from analysis.workflows.lab.stress import StressResult
from analysis.workflows.mode_result import ModeResult
from analysis.workflows.organs.outliers import Outliers
from analysis.workflows.patient import PatientResult
from analysis.workflows.radiomics.repeatability import Repeatability
from analysis.workflows.radiomics.result import RadiomicsResult
from analysis.workflows.radiomics.slices import TextureSlice
from analysis.workflows.result import Result

_PRESENTERS: dict[type, tuple[str, str, Callable[..., Presentation]]] = {
    # The question that gives it, its title, and its presenter.
    ModeResult: ("modes", "Shape modes", present_modes),
    Balance: ("balance", "Balance of the groups", present_balance),
    SideBySide: ("side_by_side", "Adjustments side by side", present_side_by_side),
    ConfounderPatterns: ("confounders", "The confounders' patterns", present_patterns),
    ModelChoice: ("models", "Choice of model", present_models),
    Embedding: ("embedding", "A non-linear check", present_embedding),
    StressResult: ("stress", "Stress test", present_stress),
    Comparison: ("compare", "Comparison of models", present_comparison),
    IndexDistribution: ("index", "The remodelling index", present_index),
    PatientResult: ("patient", "One patient", present_patient),
    Outliers: ("outliers", "Who to review", present_outliers),
    RadiomicsResult: ("radiomics", "Radiomics", present_radiomics),
    Repeatability: ("repeatability", "Repeatability of the features", present_repeatability),
    TextureSlice: ("slices", "One subject's slices", present_slice),
}
TITLES = {question: words for question, words, _ in _PRESENTERS.values()}


def present(result: Result, *section: str) -> Presentation:
    """A result with many panels can be asked for one section of them."""
    return _PRESENTERS[type(result)][2](result, *section)


def question_of(result: Result) -> str:
    if type(result) not in _PRESENTERS:
        raise InputError(f"A {type(result).__name__} has no report. Give an analysis's result.")
    return _PRESENTERS[type(result)][0]


def title_of(result: Result) -> str:
    return title(result.picture) if isinstance(result, ModeResult) else TITLES[question_of(result)]

"""Any result that is shown as a finding and panels: on a page, in a report, by the command."""

from collections.abc import Callable

from analysis.figures.compare import present_comparison, present_index
from analysis.figures.lab.balance import present_balance
from analysis.figures.lab.models import present_embedding, present_models
from analysis.figures.lab.strategies import present_patterns, present_side_by_side
from analysis.figures.lab.stress import present_stress
from analysis.figures.organs.review import present_outliers
from analysis.figures.panels import Presentation
from analysis.figures.patient import present_patient
from analysis.workflows.compare import Comparison
from analysis.workflows.index import IndexDistribution
from analysis.workflows.lab.balance import Balance
from analysis.workflows.lab.embedding import Embedding
from analysis.workflows.lab.models import ModelChoice
from analysis.workflows.lab.strategies import ConfounderPatterns, SideBySide
from analysis.workflows.lab.stress import StressResult
from analysis.workflows.organs.outliers import Outliers
from analysis.workflows.patient import PatientResult

PanelResult = (
    Balance
    | SideBySide
    | ConfounderPatterns
    | ModelChoice
    | Embedding
    | StressResult
    | Comparison
    | IndexDistribution
    | PatientResult
    | Outliers
)

_PRESENTERS: dict[type, tuple[str, Callable[..., Presentation]]] = {
    Balance: ("Balance of the groups", present_balance),
    SideBySide: ("Adjustments side by side", present_side_by_side),
    ConfounderPatterns: ("The confounders' patterns", present_patterns),
    ModelChoice: ("Choice of model", present_models),
    Embedding: ("A non-linear check", present_embedding),
    StressResult: ("Stress test", present_stress),
    Comparison: ("Comparison of models", present_comparison),
    IndexDistribution: ("The remodelling index", present_index),
    PatientResult: ("One patient (this page identifies them)", present_patient),
    Outliers: ("Who to review (this page identifies people)", present_outliers),
}


def present(result: PanelResult, *section: str) -> Presentation:
    """A result with many panels can be asked for one section of them."""
    return _PRESENTERS[type(result)][1](result, *section)


def title_of(result: PanelResult) -> str:
    return _PRESENTERS[type(result)][0]

"""Any result that is shown as a finding and panels: on a page, in a report, by the command."""

from collections.abc import Callable
from typing import Any

from analysis.figures.compare import present_comparison, present_index
from analysis.figures.lab.balance import present_balance
from analysis.figures.lab.models import present_embedding, present_models
from analysis.figures.lab.strategies import present_patterns, present_side_by_side
from analysis.figures.lab.stress import present_stress
from analysis.figures.panels import Presentation
from analysis.figures.patient import present_patient
from analysis.workflows.compare import Comparison
from analysis.workflows.index import IndexDistribution
from analysis.workflows.lab.balance import Balance
from analysis.workflows.lab.embedding import Embedding
from analysis.workflows.lab.models import ModelChoice
from analysis.workflows.lab.strategies import ConfounderPatterns, SideBySide
from analysis.workflows.lab.stress import StressResult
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
)

_PRESENTERS: dict[type, tuple[str, Callable[[Any], Presentation]]] = {
    Balance: ("Balance of the groups", present_balance),
    SideBySide: ("Adjustments side by side", present_side_by_side),
    ConfounderPatterns: ("The confounders' patterns", present_patterns),
    ModelChoice: ("Choice of model", present_models),
    Embedding: ("A non-linear check", present_embedding),
    StressResult: ("Stress test", present_stress),
    Comparison: ("Comparison of models", present_comparison),
    IndexDistribution: ("The remodelling index", present_index),
    PatientResult: ("One patient (this page identifies them)", present_patient),
}


def present(result: PanelResult) -> Presentation:
    return _PRESENTERS[type(result)][1](result)


def title_of(result: PanelResult) -> str:
    return _PRESENTERS[type(result)][0]

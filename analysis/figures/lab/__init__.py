"""The lab's results as a finding and panels, for the page, the report and the command."""

from analysis.figures.lab.balance import present_balance
from analysis.figures.lab.models import present_embedding, present_models
from analysis.figures.lab.strategies import present_patterns, present_side_by_side
from analysis.figures.lab.stress import present_stress
from analysis.figures.panels import Presentation
from analysis.workflows.lab.balance import Balance
from analysis.workflows.lab.embedding import Embedding
from analysis.workflows.lab.models import ModelChoice
from analysis.workflows.lab.strategies import ConfounderPatterns, SideBySide
from analysis.workflows.lab.stress import StressResult

LabResult = Balance | SideBySide | ConfounderPatterns | ModelChoice | Embedding | StressResult


def present(result: LabResult) -> Presentation:
    match result:
        case Balance():
            return present_balance(result)
        case SideBySide():
            return present_side_by_side(result)
        case ConfounderPatterns():
            return present_patterns(result)
        case ModelChoice():
            return present_models(result)
        case Embedding():
            return present_embedding(result)
        case StressResult():
            return present_stress(result)

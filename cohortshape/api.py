"""The public names, which `cohortshape` hands out."""

from analysis.data.study import Study as Study
from analysis.demo.athletes import simulate_athletes as simulate_athletes
from analysis.errors import InputError as InputError
from analysis.figures.gallery import figures as figures
from analysis.intake.draft import read_study as read_study
from analysis.intake.spec import ImportSpec as ImportSpec
from analysis.report.results import write_report as write_report
from analysis.workflows.agreement import agreement as agreement
from analysis.workflows.certainty import certainty as certainty
from analysis.workflows.lab.balance import balance as balance
from analysis.workflows.lab.embedding import embedding as embedding
from analysis.workflows.lab.models import model_choice as model_choice
from analysis.workflows.lab.strategies import confounder_patterns as confounder_patterns
from analysis.workflows.lab.strategies import side_by_side as side_by_side
from analysis.workflows.lab.stress import stress as stress
from analysis.workflows.measure import measure as measure
from analysis.workflows.mode_result import ModeResult as ModeResult
from analysis.workflows.mode_spec import ModeSpec as ModeSpec
from analysis.workflows.mode_spec import StressSpec as StressSpec
from analysis.workflows.modes import run as run
from analysis.workflows.quality import quality as quality
from analysis.workspace.workspace import Workspace as Workspace

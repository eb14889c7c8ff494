"""The questions that give panels, by the names that the pages and the command give them."""

from collections.abc import Callable
from dataclasses import dataclass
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
from analysis.workflows.mode_spec import CompareSpec, ModeSpec, StressSpec

QUESTIONS: dict[str, Callable[[Study, ModeSpec], Any]] = {
    "balance": balance,
    "side_by_side": side_by_side,
    "confounders": confounder_patterns,
    "models": model_choice,
    "embedding": embedding,
    "index": index_distribution,
}


@dataclass(frozen=True)
class SlowQuestion:
    """One that reports progress, and runs as a job. `prepare` raises what `ask` would refuse."""

    ask: Callable[[Study, Any, Progress], Any]
    prepare: Callable[[Study, Any], object]
    spec: type[ModeSpec]


SLOW_QUESTIONS = {
    "stress": SlowQuestion(stress, prepare, StressSpec),
    "compare": SlowQuestion(compare, prepare_comparison, CompareSpec),
}

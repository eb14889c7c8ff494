"""The lab's quick questions, by the names that the page and the command give them."""

from collections.abc import Callable
from typing import Any

from analysis.data.study import Study
from analysis.workflows.lab.balance import balance
from analysis.workflows.lab.embedding import embedding
from analysis.workflows.lab.models import model_choice
from analysis.workflows.lab.strategies import confounder_patterns, side_by_side
from analysis.workflows.mode_spec import ModeSpec

QUESTIONS: dict[str, Callable[[Study, ModeSpec], Any]] = {
    "balance": balance,
    "side_by_side": side_by_side,
    "confounders": confounder_patterns,
    "models": model_choice,
    "embedding": embedding,
}

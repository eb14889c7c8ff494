"""The demos, by the names that the command and the first page give them."""

from collections.abc import Callable

from analysis.demo.athletes import simulate_athletes
from analysis.demo.cohort import SimulatedCohort
from analysis.demo.infarct import simulate_infarcts

DEMOS: dict[str, Callable[[int], SimulatedCohort]] = {
    "athletes": simulate_athletes,
    "infarct": simulate_infarcts,
}

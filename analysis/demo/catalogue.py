"""The demos, by the names that the command and the first page give them."""

from collections.abc import Callable

from analysis.demo.abdomen import SimulatedAbdomens, simulate_abdomens
from analysis.demo.athletes import simulate_athletes
from analysis.demo.cohort import SimulatedCohort
from analysis.demo.infarct import simulate_infarcts
from analysis.demo.radiomics import SimulatedSlices, simulate_radiomics

Demo = SimulatedCohort | SimulatedAbdomens | SimulatedSlices
DEMOS: dict[str, Callable[[int], Demo]] = {
    "athletes": simulate_athletes,
    "infarct": simulate_infarcts,
    "abdomen": simulate_abdomens,
    "radiomics": simulate_radiomics,
}

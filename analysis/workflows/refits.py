"""Fitting again on many draws of the subjects, here or on a cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from analysis.data.arrays import Floats, Ints, Outcome
from analysis.data.progress import Progress, unreported
from analysis.intake.parallel import WORTH_WORKERS_S, Runner
from analysis.methods.statistics.contrast import Contrast
from analysis.methods.statistics.discriminant import Discriminant, Training
from analysis.workflows.mode_spec import ModeSpec

T = TypeVar("T")
_SECONDS_A_VALUE, _BATCHES = 2.5e-8, 20


@dataclass(frozen=True)
class Fitting:
    """All that a fit needs, and so all that a cluster gets: it holds no ids."""

    spec: ModeSpec
    shapes: Floats
    design: Floats
    values: Outcome

    def training(self, rows: Ints | slice = slice(None)) -> Training:
        return Training(self.shapes[rows], self.design[rows], self.values[rows])

    def contrast(self, rows: Ints | slice = slice(None)) -> Contrast:
        design = self.design[rows, : 0 if self.spec.adjustment == "none" else None]
        return Contrast.of(self.values[rows], design)

    def difference(self, model: Discriminant, rows: Ints | slice = slice(None)) -> Floats:
        """The direction from control to case, or of one SD of a continuous outcome."""
        per_unit = self.contrast(rows).difference(self.shapes[rows])
        if self.values.dtype == bool:
            return per_unit
        by_model = self.spec.value_shape == "mahalanobis"
        return np.std(self.values, ddof=1) * (model.likeliest_step() if by_model else per_unit)

    def refit(
        self,
        task: str,
        work: Callable[["Fitting", Ints], T],
        draws: Sequence[Ints],
        fits_each: int = 1,
        progress: Progress = unreported,
    ) -> list[T]:
        """`work` on each draw of rows. They are drawn beforehand, so that no worker draws any."""
        seconds = _SECONDS_A_VALUE * fits_each * sum(map(len, draws)) * self.shapes.shape[1]
        runner = Runner(progress, parallel=seconds > 2 * WORTH_WORKERS_S)
        calls, batch = [(rows,) for rows in draws], -(-len(draws) // _BATCHES)
        return list(runner.map(task, partial(work, self), calls, batch))

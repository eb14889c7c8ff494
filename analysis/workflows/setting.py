"""Where every analysis of modes starts: the aligned shapes of the subjects that a spec picks."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import get_args

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.choices import Adjustment, Recipe, Reducer
from analysis.data.sample import draw_sample
from analysis.data.study import Exclusion, Study
from analysis.errors import InputError
from analysis.methods.statistics.contrast import Contrast
from analysis.methods.statistics.deflation import confounder_effects
from analysis.methods.statistics.discriminant import Training
from analysis.methods.statistics.validation import stratified_folds
from analysis.methods.threads import threads_for
from analysis.workflows.deformation import Deformation, curves_along
from analysis.workflows.measure import Measurement
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.refits import Fitting
from analysis.workflows.shape_space import shape_space

REDUCERS: tuple[Reducer, ...] = get_args(Reducer)
ADJUSTMENTS: tuple[Adjustment, ...] = get_args(Adjustment)
REACH_SD = 3.0


class Setting:
    """`shapes` are coordinates in the shape space; a direction is a vector in it."""

    def __init__(
        self,
        study: Study,
        spec: ModeSpec,
        also_needs: Sequence[str] = (),
        without: Sequence[Exclusion] = (),
    ) -> None:
        self.study, self.spec = study, spec
        self.sets = study.select(spec.structures, spec.phases)
        self.space = shape_space(study, self.sets, spec.remove_size)
        self.sample = draw_sample(
            study,
            self.space.ids,
            spec.outcome,
            spec.case,
            spec.control,
            spec.confounders,
            spec.subgroup,
            also_needs,
            without,
        )
        if self.sample.is_continuous and spec.deflation_fit == "controls":
            raise InputError(
                "A continuous outcome has no controls to fit deflation on. Fit it within groups."
            )
        if self.sample.is_continuous and spec.reducer == "imca":
            raise InputError(
                "IMCA compares two groups' densities. For a continuous outcome, use PLS."
            )
        everyone = len(self.sample.rows) == len(self.space.ids)
        self.shapes = self.space.coordinates[slice(None) if everyone else self.sample.rows]
        self.fitting = Fitting(spec, self.shapes, self.sample.design, self.sample.values)

    def threads(self, with_imca: bool = False) -> AbstractContextManager[None]:
        # IMCA alternates between NumPy's and SciPy's BLAS, whose idle threads spin on the cores.
        return threads_for(0 if with_imca or self.spec.reducer == "imca" else self.shapes.size)

    def random(self, purpose: int) -> np.random.Generator:
        """A stream of its own for each purpose, so that none changes another's draws."""
        return np.random.default_rng([self.spec.seed, purpose])

    def shapes_at(self, phases: Sequence[str]) -> Floats:
        """The same subjects' coordinates in the space of only these phases."""
        sets = tuple(shapes for shapes in self.sets if shapes.phase in phases)
        space = shape_space(self.study, sets, self.spec.remove_size)
        row = {subject: number for number, subject in enumerate(space.ids)}
        return space.coordinates[[row[subject] for subject in self.sample.ids]]

    @property
    def reducers(self) -> list[Reducer]:
        return [name for name in REDUCERS if name != "imca" or not self.sample.is_continuous]

    def training(self, shapes: Floats | None = None) -> Training:
        return (self.fitting if shapes is None else replace(self.fitting, shapes=shapes)).training()

    def contrast(self) -> Contrast:
        return self.fitting.contrast()

    @property
    def fold_count(self) -> int:
        values = self.sample.values
        smallest = len(values) if self.sample.is_continuous else min(values.sum(), (~values).sum())
        return min(self.spec.folds, int(smallest))

    def folds(self) -> Ints:
        return stratified_folds(self.sample.values, self.fold_count, self.random(0))

    def every_strategy(
        self, reducers: Sequence[Reducer]
    ) -> dict[tuple[Reducer, Adjustment], Recipe]:
        """Each reducer with each adjustment. Other reducers than the spec's take their defaults."""
        spec = self.spec
        return {
            (reducer, adjustment): replace(
                spec,
                reducer=reducer,
                adjustment=adjustment,
                pca_components=spec.pca_components if reducer == spec.reducer else None,
            ).recipe
            for reducer, adjustment in product(reducers, ADJUSTMENTS)
        }

    @cached_property
    def reference(self) -> Floats:
        """The shapes on which modes are compared: centred, and deflated within groups."""
        design = self.sample.design
        deflated = self.shapes - design @ confounder_effects(
            self.shapes, design, self.sample.values
        )
        return deflated - deflated.mean(axis=0)

    @cached_property
    def mean(self) -> Floats:
        return self.space.mean + self.space.displacements(self.shapes.mean(axis=0)[None])[0]

    def curves(self, directions: Floats, reach: float) -> dict[str, Measurement]:
        """Each measurement's values (n_directions, n_positions) along many directions."""
        return curves_along(self.study, self.sets, self.space, self.mean, directions, reach)

    def deformation(self, direction: Floats, reach: float = REACH_SD) -> Deformation:
        curves = {
            name: replace(own, values=own.values[0])
            for name, own in self.curves(direction[None], reach).items()
        }
        return Deformation(self.space.displacements(direction[None])[0], reach, curves)

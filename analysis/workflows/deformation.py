"""A line through the mean shape, and how each measurement responds along it."""

from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.shapes import ShapeSet
from analysis.data.study import Study
from analysis.workflows.measure import Measurement, Sizes, impossibility, measurements, sizes_of
from analysis.workflows.shape_space import ShapeSpace

# Along a line, volume is a cubic and so is fitted exactly; area and length are very nearly so.
_NODES = np.cos(np.linspace(np.pi, 0, 5))
_MIDDLE, _DIRECTIONS_AT_ONCE = 2, 10
GRID = np.linspace(-1, 1, 61)
_NODES_TO_GRID = np.vander(GRID, len(_NODES)) @ np.linalg.inv(np.vander(_NODES))


@dataclass(frozen=True)
class Deformation:
    """The shapes `mean + position * step`, for positions from `-reach` to `reach`.

    Attributes
    ----------
    step : (n_vertices, 3)
        In mm.
    curves
        Each measurement's values at `positions`.
    origin
        The position that changes are told from: the controls' mean, for a group difference.
    """

    step: Floats
    reach: float
    curves: dict[str, Measurement]
    origin: float = 0.0

    @property
    def positions(self) -> Floats:
        return self.reach * GRID

    def value(self, measurement: str, position: float) -> float:
        return float(np.interp(position, self.positions, self.curves[measurement].values))

    def impossibility(self, position: float) -> str:
        """Why no anatomy has the shape there, or nothing. A line runs on where anatomy ends."""
        return impossibility(
            {name: self.value(name, position) for name in self.curves}, self.curves
        )

    def response(self) -> dict[str, float]:
        """Each measurement's change, in percent, one step from the mean."""
        return {n: 100 * (self.value(n, 1) / (self.value(n, 0) or np.nan) - 1) for n in self.curves}


@dataclass(frozen=True)
class Band:
    """Where many response curves run: rows of the 2.5th, 50th and 97.5th percentile."""

    label: str
    unit: str
    values: Floats

    def response(self) -> float:
        """The median change, in percent, a third of the way along: at +1 SD of a mode."""
        median = self.values[1]
        return float(100 * (np.interp(1 / 3, GRID, median) / np.interp(0, GRID, median) - 1))


def bands_of(curves: dict[str, Measurement]) -> dict[str, Band]:
    return {
        name: Band(own.label, own.unit, np.quantile(own.values, [0.025, 0.5, 0.975], axis=0))
        for name, own in curves.items()
        if own.headline
    }


def curves_along(
    study: Study,
    sets: tuple[ShapeSet, ...],
    space: ShapeSpace,
    mean: Floats,
    directions: Floats,
    reach: float,
) -> dict[str, Measurement]:
    """Each measurement's values (n_directions, n_positions) along directions of the shape space."""
    parts: list[list[Sizes]] = [[] for _ in sets]
    nodes = (reach * np.delete(_NODES, _MIDDLE)).astype(np.float32)[:, None, None]
    for start in range(0, len(directions), _DIRECTIONS_AT_ONCE):
        steps = space.displacements(directions[start : start + _DIRECTIONS_AT_ONCE])
        for own, span, template in zip(parts, space.spans, space.templates, strict=True):
            shapes = mean[span] + nodes * steps[:, None, span]
            own.append(sizes_of(shapes.reshape(-1, *shapes.shape[2:]), template))

    def on_grid(at_mean: Floats, *elsewhere: Floats) -> Floats:
        at_nodes = np.concatenate(elsewhere).reshape(len(directions), -1)
        return np.insert(at_nodes, _MIDDLE, at_mean[0], axis=1) @ _NODES_TO_GRID.T

    sizes = []
    for own, span, template in zip(parts, space.spans, space.templates, strict=True):
        every = [vars(size).values() for size in (sizes_of(mean[None, span], template), *own)]
        sizes.append(Sizes(*(on_grid(*values) for values in zip(*every, strict=True))))
    return measurements(study, sets, sizes)

"""A line through the mean shape, and how each measurement responds along it."""

from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.shapes import ShapeSet
from analysis.data.study import Study
from analysis.workflows.measure import Measurement, measurements, sizes_of
from analysis.workflows.shape_space import ShapeSpace

# Along a line, volume is a cubic and so is fitted exactly; area and length are very nearly so.
_NODES = np.cos(np.linspace(np.pi, 0, 5))
_GRID = np.linspace(-1, 1, 61)
_NODES_TO_GRID = np.vander(_GRID, len(_NODES)) @ np.linalg.inv(np.vander(_NODES))


@dataclass(frozen=True)
class Deformation:
    """The shapes `mean + position * step`, for positions from `-reach` to `reach`.

    Attributes
    ----------
    step : (n_vertices, 3)
        In mm.
    curves
        Each measurement's values at `positions`.
    """

    step: Floats
    reach: float
    curves: dict[str, Measurement]

    @property
    def positions(self) -> Floats:
        return self.reach * _GRID

    def value(self, measurement: str, position: float) -> float:
        return float(np.interp(position, self.positions, self.curves[measurement].values))


def deformation(
    study: Study,
    sets: tuple[ShapeSet, ...],
    space: ShapeSpace,
    mean: Floats,
    step: Floats,
    reach: float,
) -> Deformation:
    shapes = mean + (reach * _NODES)[:, None, None] * step
    sizes = [
        sizes_of(shapes[:, span], template).mapped(lambda at_nodes: _NODES_TO_GRID @ at_nodes)
        for span, template in zip(space.spans, space.templates, strict=True)
    ]
    return Deformation(step, reach, measurements(study, sets, sizes))

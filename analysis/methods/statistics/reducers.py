"""The reducers: each finds an orthonormal basis of the few directions that a model sees."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.choices import Recipe, Reducer
from analysis.methods.geometry.triangles import unit
from analysis.methods.statistics.imca import imca_directions, lda_direction
from analysis.methods.statistics.pca import CentredShapes
from analysis.methods.statistics.pls import fit_pls

INDICES: tuple[Reducer, ...] = ("lda", "imca")
"""These always give one direction."""
_INDEX_VARIANCE, _MOST_INDEX_COMPONENTS = 0.985, 150


@dataclass(frozen=True)
class Reduction:
    """A basis (k, n_coords), and how many leading principal axes span it; None if it takes all."""

    basis: Floats
    principal_count: int | None = None


def _pca(shapes: CentredShapes, outcome: Floats, recipe: Recipe) -> Reduction:
    axes = shapes.principal(recipe.pca_components)[0]
    return Reduction(axes, len(axes))


def _pls(shapes: CentredShapes, outcome: Floats, recipe: Recipe) -> Reduction:
    return Reduction(fit_pls(shapes.values, outcome[:, None], recipe.pls_components).weights.T)


def _pca_pls(shapes: CentredShapes, outcome: Floats, recipe: Recipe) -> Reduction:
    axes = _pca(shapes, outcome, recipe).basis
    return Reduction(
        _pls(CentredShapes(shapes.values @ axes.T), outcome, recipe).basis @ axes, len(axes)
    )


def whitening(shapes: CentredShapes) -> Floats:
    """The map (k, n_coords) to standardised scores of the components with 98.5 % of variance."""
    # More than a component for every five subjects, and an index fits the noise.
    axes, variances = shapes.principal(max(1, min(len(shapes.values) // 5, _MOST_INDEX_COMPONENTS)))
    total = np.vdot(shapes.values, shapes.values) / (len(shapes.values) - 1)
    count = 1 + np.searchsorted(np.cumsum(variances), _INDEX_VARIANCE * total)
    return (axes / np.sqrt(variances)[:, None])[:count]


def _lda(shapes: CentredShapes, outcome: Floats, recipe: Recipe) -> Reduction:
    to_scores = whitening(shapes)
    return Reduction(
        unit(lda_direction(shapes.values @ to_scores.T, outcome)[None] @ to_scores), len(to_scores)
    )


def _imca(shapes: CentredShapes, outcome: Floats, recipe: Recipe) -> Reduction:
    to_scores = whitening(shapes)
    directions = imca_directions(shapes.values @ to_scores.T, outcome > 0, recipe.divergence)
    return Reduction(unit(directions @ to_scores), len(to_scores))


REDUCERS: dict[Reducer, Callable[[CentredShapes, Floats, Recipe], Reduction]] = {
    "pca": _pca,
    "pls": _pls,
    "pca_pls": _pca_pls,
    "lda": _lda,
    "imca": _imca,
}

"""The reducers: each finds an orthonormal basis of the few directions that a model sees."""

from collections.abc import Callable
from dataclasses import dataclass

from analysis.data.arrays import Floats
from analysis.data.choices import Recipe, Reducer
from analysis.methods.statistics.pca import CentredShapes
from analysis.methods.statistics.pls import fit_pls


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


REDUCERS: dict[Reducer, Callable[[CentredShapes, Floats, Recipe], Reduction]] = {
    "pca": _pca,
    "pls": _pls,
    "pca_pls": _pca_pls,
}

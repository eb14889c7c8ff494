"""The reducers: each finds an orthonormal basis of the few directions that a classifier sees."""

from collections.abc import Callable
from dataclasses import dataclass

from analysis.data.arrays import Floats
from analysis.data.choices import Recipe, Reducer
from analysis.methods.statistics.pca import principal_components
from analysis.methods.statistics.pls import fit_pls


@dataclass(frozen=True)
class Reduction:
    """A basis (k, n_coords), and any principal axes and variances found that span it."""

    basis: Floats
    principal: tuple[Floats, Floats] | None = None


def _pca(centred: Floats, outcome: Floats, recipe: Recipe) -> Reduction:
    principal = principal_components(centred, recipe.pca_components)
    return Reduction(principal[0], principal)


def _pls(centred: Floats, outcome: Floats, recipe: Recipe) -> Reduction:
    return Reduction(fit_pls(centred, outcome[:, None], recipe.pls_components).weights.T)


def _pca_pls(centred: Floats, outcome: Floats, recipe: Recipe) -> Reduction:
    first = _pca(centred, outcome, recipe)
    second = _pls(centred @ first.basis.T, outcome, recipe)
    return Reduction(second.basis @ first.basis, first.principal)


REDUCERS: dict[Reducer, Callable[[Floats, Floats, Recipe], Reduction]] = {
    "pca": _pca,
    "pls": _pls,
    "pca_pls": _pca_pls,
}

"""Multiple co-inertia analysis, as ade4's mcoa, worked out on each table's Gram matrix."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import eigsh

from analysis.data.arrays import Floats

_ITERATE_ABOVE = 150


@dataclass(frozen=True)
class Mcia:
    """Each table has been scaled to an inertia of 1.

    Attributes
    ----------
    centres : (n, n_axes)
        The synthetic scores, of mean square 1.
    loadings
        For each table (n_columns, n_axes). The table as it was given, times these, is its scores.
    variables
        For each table (n_columns, n_axes): each column's covariance with the centres, as given.
    contributions : (n_tables, n_axes)
        Squared covariances with the centres. They add up to each axis's pseudo-eigenvalue.
    rv : (n_tables, n_tables)
    """

    centres: Floats
    loadings: list[Floats]
    variables: list[Floats]
    contributions: Floats
    rv: Floats


def fit_mcia(tables: list[Floats], axes: int, weights: list[Floats] | None = None) -> Mcia:
    """`tables` are centred, with the same rows; `weights` are their columns'."""
    count = len(tables[0])
    grams = plain = [table @ table.T for table in tables]
    if weights:
        grams = [(table * own) @ table.T for table, own in zip(tables, weights, strict=True)]
    inertias = np.array([np.trace(gram) for gram in grams])
    total = np.tensordot(1 / inertias, grams, axes=1)
    centres: list[Floats] = []
    scores = np.empty((len(tables), count, 0))
    # A table's loadings are its transpose times these combinations of rows.
    recipes = np.empty((len(tables), count, 0))
    for _ in range(min(axes, count - 1)):
        value, centre = _leading(total)
        earlier = centre @ scores
        pulls = np.array([gram @ centre for gram in grams]) / inertias[:, None]
        pulls -= np.einsum("tna,ta->tn", scores, earlier)
        strengths = pulls @ centre
        if value < 1e-12 or (centres and strengths.min() < 1e-12 * value):
            break
        norms = np.sqrt(np.maximum(strengths, 1e-30))[:, None]
        recipe = (centre - np.einsum("tna,ta->tn", recipes, earlier)) / norms
        scores, recipes = np.dstack([scores, pulls / norms]), np.dstack([recipes, recipe])
        total -= scores[..., -1].T @ scores[..., -1]
        centres.append(centre)
    synthetic = np.sqrt(count) * np.array(centres).T
    loadings = [
        table.T @ recipe * np.sqrt(count) / inertia * (weights[index][:, None] if weights else 1)
        for index, (table, recipe, inertia) in enumerate(
            zip(tables, recipes, inertias, strict=True)
        )
    ]
    products = np.array([[np.vdot(one, other) for other in plain] for one in plain])
    return Mcia(
        synthetic,
        loadings,
        [table.T @ synthetic / count for table in tables],
        np.einsum("tna,na->ta", scores, synthetic) ** 2 / count,
        products / np.sqrt(np.outer(products.diagonal(), products.diagonal())),
    )


def standardised(table: Floats, fitted: slice | np.ndarray = slice(None)) -> Floats:
    """Columns of mean 0 and mean square 1 over the `fitted` rows; 0 where those are constant."""
    centred = table - table[fitted].mean(axis=0)
    own = centred[fitted]
    spread = np.sqrt(np.einsum("ij,ij->j", own, own) / len(own))
    centred /= np.where(spread > 1e-7 * np.abs(table[0]) + 1e-12, spread, np.inf)
    return centred


def as_omicade4(table: Floats, fitted: slice | np.ndarray = slice(None)) -> tuple[Floats, Floats]:
    """omicade4's non-symmetric correspondence analysis: the table to analyse, and its weights."""
    least = table[fitted].min()
    table = table + (abs(round(least - 1)) if least < 0 else 0)
    sums = table[fitted].sum(axis=0)
    profiles = table / sums - table.sum(axis=1, keepdims=True) / sums.sum()
    return len(table[fitted]) * profiles, sums / sums.sum()


def _leading(gram: Floats) -> tuple[float, Floats]:
    if len(gram) > _ITERATE_ABOVE:
        values, vectors = eigsh(gram, 1, which="LA", v0=gram[gram.diagonal().argmax()], tol=1e-12)
    else:
        values, vectors = eigh(gram, subset_by_index=[len(gram) - 1] * 2)
    vector = vectors[:, 0]
    # The sign is free. Skewness fixes it whatever the order of the rows.
    return values[0], vector * (np.sign((vector**3).sum()) or 1)

"""The effect of confounders on shape, which deflation removes."""

import numpy as np

from analysis.data.arrays import Flags, Floats, Outcome
from analysis.data.choices import DeflationFit
from analysis.methods.statistics.pls import fit_pls


def confounder_effects(
    shapes: Floats,
    confounders: Floats,
    outcome: Outcome,
    fitted_on: DeflationFit = "within",
    components: int | None = None,
) -> Floats:
    """The change in shape (n_terms, n_coords) for a unit of each confounder term.

    It is least squares, unless `components` asks for PLS with fewer components than terms.
    """
    if fitted_on == "controls":
        shapes, confounders = shapes[~outcome], confounders[~outcome]
    # Centring the confounders is enough: it makes the shapes' means drop out.
    centred = confounders - confounders.mean(axis=0)
    if fitted_on == "within":
        contrast = outcome - outcome.mean()
        centred -= np.outer(contrast, contrast @ centred / (contrast @ contrast))
    if components is not None and components < confounders.shape[1]:
        return fit_pls(centred, shapes, components).coefficients
    # A term that is constant among these rows leaves rounding behind, which must not be inverted.
    centred[:, np.abs(centred).max(axis=0) < 1e-9] = 0
    return np.linalg.pinv(centred, rtol=1e-9) @ shapes


def partial_r2(
    shapes: Floats,
    confounders: Floats,
    own: Flags,
    outcome: Outcome,
    fitted_on: DeflationFit = "within",
) -> float:
    """The share of what the other terms leave unexplained that the terms marked `own` explain."""
    rows = ~outcome if fitted_on == "controls" else np.ones(len(outcome), bool)
    ones = np.ones(len(outcome))
    always = [ones, outcome] if fitted_on == "within" else [ones]
    shapes = shapes if rows.all() else shapes[rows]

    def unexplained(terms: Floats) -> float:
        design = np.column_stack([*always, terms])[rows]
        explained = np.vdot(design.T @ shapes, np.linalg.pinv(design) @ shapes)
        return max(0.0, float(np.vdot(shapes, shapes) - explained))

    return 1 - unexplained(confounders) / (unexplained(confounders[:, ~own]) or 1)

"""The effect of confounders on shape, which deflation removes."""

import numpy as np

from analysis.data.arrays import Flags, Floats
from analysis.data.choices import DeflationFit
from analysis.methods.statistics.pls import fit_pls


def confounder_effects(
    shapes: Floats,
    confounders: Floats,
    is_case: Flags,
    fitted_on: DeflationFit = "within",
    components: int | None = None,
) -> Floats:
    """The change in shape (n_terms, n_coords) for a unit of each confounder term.

    It is least squares, unless `components` asks for PLS with fewer components than terms.
    """
    if fitted_on == "controls":
        shapes, confounders, is_case = shapes[~is_case], confounders[~is_case], is_case[~is_case]
    strata = [is_case, ~is_case] if fitted_on == "within" else [np.ones_like(is_case)]
    # Centring the confounders in each stratum is enough: it makes the shapes' means drop out.
    centred = confounders.copy()
    for stratum in strata:
        centred[stratum] -= confounders[stratum].mean(axis=0)
    if components is not None and components < confounders.shape[1]:
        return fit_pls(centred, shapes, components).coefficients
    # A term that is constant among these rows leaves rounding behind, which must not be inverted.
    centred[:, np.abs(centred).max(axis=0) < 1e-9] = 0
    return np.linalg.pinv(centred, rtol=1e-9) @ shapes

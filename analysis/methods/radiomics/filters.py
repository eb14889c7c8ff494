"""Filters that drop redundant columns, as R's caret and recipes do."""

import numpy as np

from analysis.data.arrays import Flags, Floats

_DEPENDENT_BELOW = 1e-7
_COLUMNS_AT_ONCE = 1000


def uncorrelated(values: Floats, cutoff: float) -> Flags:
    """Of any two columns correlated beyond the cutoff, the more correlated overall is dropped."""
    unit = values - values.mean(axis=0)
    unit /= np.linalg.norm(unit, axis=0)
    count = unit.shape[1]
    blocks = [slice(at, at + _COLUMNS_AT_ONCE) for at in range(0, count, _COLUMNS_AT_ONCE)]
    overall = np.concatenate([np.abs(unit[:, own].T @ unit).mean(axis=1) for own in blocks])
    # Of two that tie, as copies do but for rounding, the later stays.
    rank = np.lexsort([-np.arange(count), overall.round(12)]).argsort()
    dropped = [
        ((np.abs(unit[:, own].T @ unit) > cutoff) & (rank[own, None] > rank)).any(axis=1)
        for own in blocks
    ]
    return ~np.concatenate(dropped)


def independent(values: Floats) -> Flags:
    """From left to right, the columns that are no linear combination of those kept before."""
    negligible = _DEPENDENT_BELOW * np.linalg.norm(values, axis=0)
    kept = np.zeros(values.shape[1], bool)
    basis = np.empty((0, len(values)))
    for start in range(0, len(kept), len(values)):
        block = values[:, start : start + len(values)].T
        residuals = block - block @ basis.T @ basis
        if (np.linalg.norm(residuals, axis=1) <= negligible[start : start + len(values)]).all():
            continue
        for column, residual in enumerate(residuals, start):
            # Twice, since one projection leaves the rounding of a nearly dependent column.
            for _ in range(2):
                residual = residual - basis @ residual @ basis
            if (size := np.linalg.norm(residual)) > negligible[column]:
                kept[column], basis = True, np.vstack([basis, residual / size])
    return kept

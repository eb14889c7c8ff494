"""How well repeated readings agree, for all features at once.

`readings` are (n_subjects, n_readings, n_features), with NaN where a value is missing.
"""

from itertools import combinations

import numpy as np
from scipy.special import fdtri

from analysis.data.arrays import Flags, Floats, Ints
from analysis.data.grid_choices import GRADES, IccKind

FEWEST_SUBJECTS = 3


def icc(readings: Floats, kind: IccKind) -> Floats:
    """ICC(A,1) or ICC(3,1), from the subjects who have every reading of a feature.

    It is NaN for a feature that never varies, or that too few subjects have.
    """
    count, subjects, readers, error = _mean_squares(readings)
    k = readings.shape[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        bias = k * (readers - error) / count if kind == "agreement" else 0
        return (subjects - error) / (subjects + (k - 1) * error + bias)


def icc_interval(readings: Floats, kind: IccKind) -> Floats:
    """Rows of the lower and the upper 95 % limit (McGraw and Wong, 1996)."""
    n, subjects, readers, error = _mean_squares(readings)
    k, value = readings.shape[1], icc(readings, kind)
    freedom, rest = (n - 1.0) * (k - 1), (k - 1) * error
    with np.errstate(divide="ignore", invalid="ignore"):
        if kind == "agreement":
            share = k * value / (n * (1 - value))
            parts = share * readers, (1 + share * (n - 1)) * error
            freedom = sum(parts) ** 2 / (parts[0] ** 2 / (k - 1) + parts[1] ** 2 / freedom)
            rest = rest + k * (readers - error) / n
        limits = subjects / fdtri(n - 1, freedom, np.array([[0.975], [0.025]]))
        return np.where(value > 1 - 1e-12, 1.0, (limits - error) / (limits + rest))


def subjects_read(readings: Floats) -> Ints:
    return np.isfinite(readings).all(axis=1).sum(axis=0)


def is_repeatable(readings: Floats, kind: IccKind) -> Flags:
    """Whether a feature's ICC is excellent between every two of the readings."""
    pairs = combinations(range(readings.shape[1]), 2)
    return np.all([icc(readings[:, pair], kind) >= GRADES["excellent"] for pair in pairs], axis=0)


def reading_noise(readings: Floats) -> Floats:
    """The SD of the differences between every two readings, pooled; 0 where there are none."""
    first, second = np.triu_indices(readings.shape[1], 1)
    differences = np.concatenate(readings[:, first] - readings[:, second])
    known = np.isfinite(differences)
    differences, count = np.where(known, differences, 0), known.sum(axis=0)
    centred = (differences - differences.sum(axis=0) / count.clip(1)) * known
    return np.sqrt((centred**2).sum(axis=0) / (count - 1).clip(1))


def _mean_squares(readings: Floats) -> tuple[Ints, Floats, Floats, Floats]:
    """The number of subjects, and the two-way mean squares of subjects, readings and error."""
    whole = np.isfinite(readings).all(axis=1, keepdims=True)
    count, k = whole.sum(axis=(0, 1)), readings.shape[1]
    n = np.where(count < FEWEST_SUBJECTS, np.nan, count)
    # Measured from one of its own values, a constant feature is exactly zero.
    origin = np.take_along_axis(readings[:, :1], whole.argmax(axis=0)[None], axis=0)
    values = np.where(whole, readings - origin, 0)
    values = (values - values.sum(axis=(0, 1)) / (n * k)) * whole
    subjects, readers = values.mean(axis=1, keepdims=True), values.sum(axis=0) / n
    error = (((values - subjects - readers) * whole) ** 2).sum(axis=(0, 1))
    return (
        count,
        k * (subjects**2).sum(axis=(0, 1)) / (n - 1),
        n * (readers**2).sum(axis=0) / (k - 1),
        error / ((n - 1) * (k - 1)),
    )

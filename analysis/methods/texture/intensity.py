"""Histogram, gradient, autoregressive and wavelet features. None uses a pixel outside the mask."""

import numpy as np

from analysis.data.arrays import Flags, Floats

_MOMENTS = ("mean", "variance", "skewness", "kurtosis")
_PERCENTILES = (1, 10, 50, 90, 99)
HISTOGRAM = (*_MOMENTS, *(f"percentile_{percent}" for percent in _PERCENTILES))
GRADIENT = (*_MOMENTS, "nonzero")
AUTOREGRESSIVE = ("theta_1", "theta_2", "theta_3", "theta_4", "sigma")
SCALES, BANDS = (1, 2, 3, 4), ("ll", "lh", "hl", "hh")


def histogram(image: Floats, mask: Flags) -> Floats:
    values = image[mask]
    return np.array([*_moments(values), *np.percentile(values, _PERCENTILES)])


def gradient(image: Floats, mask: Flags) -> Floats:
    """Of the size of the central differences, at pixels whose four neighbours are in the mask."""
    known = np.where(mask, image, np.nan)
    sizes = np.hypot(known[2:, 1:-1] - known[:-2, 1:-1], known[1:-1, 2:] - known[1:-1, :-2])
    sizes = sizes[mask[1:-1, 1:-1] & ~np.isnan(sizes)]
    if not sizes.size:
        return np.full(len(GRADIENT), np.nan)
    return np.array([*_moments(sizes), np.mean(sizes > 0)])


def autoregressive(image: Floats, mask: Flags) -> Floats:
    """Each pixel regressed on those to its left, upper left, top and upper right.

    Sigma is the residuals' standard deviation, as a share of the region's.
    """
    values = image[mask]
    known = np.where(mask, image - values.mean(), np.nan)
    around = known[1:, :-2], known[:-1, :-2], known[:-1, 1:-1], known[:-1, 2:], known[1:, 1:-1]
    rows = np.stack([own[mask[1:, 1:-1]] for own in around], axis=1)
    rows = rows[~np.isnan(rows).any(axis=1)]
    weights, residual, _, _ = np.linalg.lstsq(rows[:, :4], rows[:, 4])
    # There is no residual where the pixels are too few, or too alike, to fix four weights.
    if not residual.size:
        return np.full(len(AUTOREGRESSIVE), np.nan)
    return np.array([*weights, np.sqrt(residual[0] / len(rows)) / values.std()])


def wavelet(image: Floats, mask: Flags) -> Floats:
    """(4 scales, 4 bands): the mean energy of the undecimated Haar transform.

    A coefficient compares the four quadrants around a corner that lies inside the region. Each
    is averaged over its pixels in the mask, so that a thin wall has all four scales.
    """
    rows, columns = np.nonzero(mask[1:, 1:] & mask[1:, :-1] & mask[:-1, 1:] & mask[:-1, :-1])
    if not rows.size:
        return np.full((len(SCALES), len(BANDS)), np.nan)
    centred = np.where(mask, image - image[mask].mean(), 0)
    totals = np.zeros((2, mask.shape[0] + 1, mask.shape[1] + 1))
    totals[:, 1:, 1:] = np.stack([centred, mask]).cumsum(axis=1).cumsum(axis=2)
    reach = 1 + np.outer([-1, 0, 1], 2 ** (np.array(SCALES) - 1))[..., None]
    down, across = (rows + reach).clip(0, mask.shape[0]), (columns + reach).clip(0, mask.shape[1])
    corners = totals.reshape(2, -1).take(down[:, None] * totals.shape[2] + across, axis=1)
    sums, counts = np.diff(np.diff(corners, axis=1), axis=2)
    haar = np.array([[1, 1], [1, -1]]) / 2
    coefficients = np.tensordot(np.kron(haar, haar), (sums / counts).reshape(4, len(SCALES), -1), 1)
    return (coefficients**2).mean(axis=2).T


def _moments(values: Floats) -> tuple[float, float, float, float]:
    """The mean, the population's variance, the skewness and the excess kurtosis."""
    mean = values.mean()
    if values.min() == values.max():
        return mean, 0.0, np.nan, np.nan
    centred = values - mean
    squares = centred**2
    variance = squares.mean()
    skewness = squares @ centred / len(values) / variance**1.5
    return mean, variance, skewness, squares @ squares / len(values) / variance**2 - 3

"""How unusual each member of a cohort is, judged in ways that its faulty members can't distort.

Every score is a z: it is about standard normal for an ordinary member, and large for an odd one.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import fdtrc, gammaincinv, ndtri

from analysis.data.arrays import Flags, Floats
from analysis.methods.statistics.pca import principal_components

FEWEST = 8
_MODES, _CENTRAL, _FOLDS, _MOST_FITTED, _SMOOTHING = 5, 0.75, 10, 300, 10


def robust_z(values: Floats, least_spread: float = 1e-9) -> Floats:
    """By the median and the median absolute deviation of each column. NaN stays NaN."""
    if np.isfinite(values).sum(axis=0).min() < FEWEST:
        return np.full(values.shape, np.nan)
    centred = values - np.nanmedian(values, axis=0)
    return centred / np.maximum(1.4826 * np.nanmedian(np.abs(centred), axis=0), least_spread)


def tempered(z: Floats, sides: int = 1, tail: float = 0.1) -> Floats:
    """Shrink scores whose tail is heavier than normal, as those of real contours are.

    All but the share `tail` then lie within the normal range, so that many can be faulty.
    """
    known = z[np.isfinite(z)]
    if not known.size:
        return z
    reached = np.quantile(np.abs(known) if sides == 2 else known, 1 - tail, method="lower")
    return _allowing_for_few(z / max(1, reached / ndtri(1 - tail / sides)))


def _allowing_for_few(z: Floats) -> Floats:
    """A robust spread from n values is about as sure as a variance with 0.4 n degrees of freedom.

    This is Wallace's approximation to the normal deviate of Student's t.
    """
    freedom = max(1, 0.4 * np.isfinite(z).sum())
    return np.copysign(np.sqrt(freedom * np.log1p(z**2 / freedom)), z)


def scatter_z(points: Floats, least_spread: float = 1e-9) -> Floats:
    """Of the Mahalanobis distance from the central points (n, d). Rows with NaN get NaN."""
    known, z = np.isfinite(points).all(axis=1), np.full(len(points), np.nan)
    if known.sum() < FEWEST:
        return z
    scaled, width = robust_z(points[known], least_spread), points.shape[1]
    squared = np.square(scaled).sum(axis=1)
    for _ in range(3):
        central = scaled[squared <= np.quantile(squared, _CENTRAL)]
        # The ridge keeps a covariance from few points, or from tied ones, invertible.
        covariance = np.cov(central.T) + (0.02 + width / len(central)) * np.eye(width)
        offsets = scaled - central.mean(axis=0)
        squared = np.einsum("ij,ij->i", offsets @ np.linalg.inv(covariance), offsets)
    usual = max(np.median(squared), 0.05 * width) / (2 * gammaincinv(width / 2, 0.5))
    z[known] = _chi_square_z(squared / usual, width)
    return z


@dataclass(frozen=True)
class ShapeOddness:
    """Against a model of five modes, fitted to central subjects other than the one who is scored.

    Attributes
    ----------
    along, across
        The score distance within the model, and the orthogonal distance from it.
    bulge, bulge_mm
        The patch of surface that stands out farthest beyond the model, for how much it varies.
    """

    along: Floats
    across: Floats
    across_mm: Floats
    bulge: Floats
    bulge_mm: Floats


def shape_oddness(
    shapes: Floats, normals: Floats, average: sparse.csr_array, limit: float
) -> ShapeOddness:
    """`shapes` (n, n_vertices, 3) are aligned; `average` takes a vertex to its neighbours' mean."""
    flat = shapes.reshape(len(shapes), -1)
    apart = np.linalg.norm(flat - np.median(flat, axis=0), axis=1)
    first = _against(apart <= np.quantile(apart, _CENTRAL), flat, normals, average)
    ordinary = np.max([first.along, first.across, first.bulge], axis=0) < limit
    return _against(ordinary, flat, normals, average) if ordinary.mean() > 0.5 else first


def _against(
    trusted: Flags, flat: Floats, normals: Floats, average: sparse.csr_array
) -> ShapeOddness:
    count = len(flat)
    along, across, outwards = np.zeros(count), np.empty(count), np.empty((count, len(normals)))
    for fold in range(min(_FOLDS, count)):
        scored = np.arange(count) % _FOLDS == fold
        rows = np.flatnonzero(trusted & ~scored)
        fitted = flat[rows[:: len(rows) // _MOST_FITTED + 1]]
        mean, size = fitted.mean(axis=0), len(fitted)
        axes, variances = principal_components(fitted - mean, min(_MODES, size // 3))
        scores = (flat[scored] - mean) @ axes.T
        if modes := len(axes):
            # Hotelling's law for someone who is not among the fitted.
            ratio = size * (size - modes) / (modes * (size**2 - 1))
            statistic = ratio * (scores**2 / variances).sum(axis=1)
            along[scored] = -ndtri(fdtrc(modes, size - modes, statistic).clip(1e-300, 1 - 1e-9))
        residuals = (flat[scored] - mean - scores @ axes).reshape(len(scores), -1, 3)
        across[scored] = np.sqrt(np.square(residuals).sum(axis=2).mean(axis=1))
        outwards[scored] = np.einsum("nvi,vi->nv", residuals, normals)
    patches = outwards.T
    for _ in range(_SMOOTHING if average.nnz else 0):
        patches = average @ patches
    # Below a thousandth of the organ's size, differences are rounding.
    least = 1e-3 * flat[0].reshape(-1, 3).std(axis=0).sum()
    standing_out = patches.T / np.maximum(
        np.sqrt(np.square(patches.T[trusted]).mean(axis=0)), least
    )
    return ShapeOddness(
        tempered(along),
        tempered(robust_z(across ** (2 / 3), least ** (2 / 3) / 4)),
        across,
        # Not tempered: the tail of a maximum is heavy by nature, and this one shows leaks best.
        _allowing_for_few(robust_z(standing_out.max(axis=1), 0.2)),
        outwards[np.arange(count), standing_out.argmax(axis=1)],
    )


def against_partners(values: Floats, trusted: Flags) -> tuple[Floats, Floats]:
    """Each column less what the subject's trusted other columns predict, and the z of that.

    It is a regression on the three best correlated columns, or those of them that a subject has.
    """
    z = np.column_stack([robust_z(column, 0.01) for column in values.T])
    known = np.isfinite(z)
    clipped = np.nan_to_num(z).clip(-2.5, 2.5)
    together, squares = known.T @ known.astype(float), np.square(clipped).T @ known
    correlations = clipped.T @ clipped / np.sqrt(squares * squares.T + 1e-12)
    correlations *= together / (together + 3)
    residuals, scores = np.full((2, *values.shape), np.nan)
    for own in np.flatnonzero(known.any(axis=0)):
        best = [k for k in np.argsort(-np.abs(correlations[own]), kind="stable") if k != own][:3]
        usable = (known & trusted)[:, best]
        for pattern in np.unique(usable[usable.any(axis=1)], axis=0):
            rows, partners = (usable == pattern).all(axis=1), np.array(best)[pattern]
            among = correlations[np.ix_(partners, partners)]
            np.fill_diagonal(among, 1.05)
            slopes = np.linalg.lstsq(among, correlations[partners, own])[0]
            residuals[rows, own] = z[rows, own] - z[np.ix_(rows, partners)] @ slopes
            left = max(1 - slopes @ correlations[partners, own], 0.05)
            scores[rows, own] = residuals[rows, own] / np.sqrt(left)
        residuals[:, own] *= 1.4826 * np.nanmedian(
            np.abs(values[:, own] - np.nanmedian(values[:, own]))
        )
        scores[:, own] = tempered(robust_z(scores[:, own], 0.5), 2)
    return residuals, scores


def blamed(score: Callable[[Flags], Floats], trusted: Flags, limit: float) -> Floats:
    """Scores (subjects, organs) that compare each organ with the subject's trusted others.

    One bad organ makes its partners look odd too. So a subject's worst is set aside, with the
    score that it had, and the rest are scored again without it.
    """
    trusted, held = trusted.copy(), np.full(trusted.shape, np.nan)
    for _ in range(3):
        z = score(trusted)
        size = np.nan_to_num(z) * trusted
        worst = (np.arange(z.shape[1]) == size.argmax(axis=1)[:, None]) & (size > limit)
        if not worst.any():
            break
        held[worst], trusted[worst] = z[worst], False
    return np.where(np.isnan(held), z, held)


def _chi_square_z(squared: Floats, freedom: int) -> Floats:
    """Wilson and Hilferty's cube root, which goes on ranking where a p-value would underflow."""
    variance = 2 / (9 * freedom)
    return (np.cbrt(squared / freedom) - 1 + variance) / np.sqrt(variance)

"""Information maximising component analysis: the direction in which two densities differ most."""

import numpy as np

from analysis.data.arrays import Flags, Floats
from analysis.data.choices import Divergence

_GRID = 512
# It keeps the Kullback-Leibler divergence finite where a class has no subjects.
_FLOOR = 1e-9


def lda_direction(scores: Floats, outcome: Floats) -> Floats:
    """Fisher's direction, for centred columns. For two groups it is that of least squares."""
    direction = np.linalg.lstsq(scores.T @ scores, outcome @ scores)[0]
    return direction / (np.linalg.norm(direction) or 1)


def divergence(z: Floats, is_case: Flags, kind: Divergence) -> tuple[float, Floats]:
    """Between the classes' kernel densities of z, with its gradient in z.

    Each class is binned linearly on a grid and smoothed there, which takes linear time. The
    gradient includes each bandwidth's dependence on its class's spread.
    """
    classes = [is_case, ~is_case]
    spreads = [z[own].std(ddof=1) + 1e-6 for own in classes]
    widths = [
        1.144 * spread * own.sum() ** -0.2 for spread, own in zip(spreads, classes, strict=True)
    ]
    low, high = z.min() - 5 * max(widths), z.max() + 5 * max(widths)
    step = (high - low) / (_GRID - 1)
    left = np.minimum((z - low) / step, _GRID - 1.000001).astype(int)
    right_share = (z - low) / step - left

    densities, kernels, histograms = [], [], []
    for own, width in zip(classes, widths, strict=True):
        masses = np.concatenate([1 - right_share[own], right_share[own]]) / own.sum()
        histograms.append(np.bincount(np.concatenate([left[own], left[own] + 1]), masses, _GRID))
        reach = min(_GRID // 2 - 1, int(8 * width / step) + 1)
        apart = np.arange(-reach, reach + 1) * step / width
        kernel = np.exp(-(apart**2) / 2) * step / (width * np.sqrt(2 * np.pi))
        kernels.append((kernel, kernel * (apart**2 - 1)))
        densities.append(
            np.convolve(histograms[-1], kernel, "same") + (_FLOOR if kind == "kl" else 1e-30)
        )
    p, q = densities
    if kind == "kl":
        value = (p - q) @ np.log(p / q)
        slopes = [np.log(p / q) + 1 - q / p, np.log(q / p) + 1 - p / q]
    else:
        overlap = np.sqrt(p * q).sum()
        value, slopes = (
            -np.log(overlap),
            [-np.sqrt(ratio) / (2 * overlap) for ratio in (q / p, p / q)],
        )

    gradient = np.empty(len(z))
    for own, spread, slope, (kernel, widened), histogram in zip(
        classes, spreads, slopes, kernels, histograms, strict=True
    ):
        by_bin, count = np.convolve(slope, kernel, "same"), own.sum()
        by_log_width = slope @ np.convolve(histogram, widened, "same")
        gradient[own] = np.diff(by_bin)[left[own]] / (step * count)
        gradient[own] += by_log_width * (z[own] - z[own].mean()) / ((count - 1) * spread**2)
    return float(value), gradient


def imca_directions(scores: Floats, is_case: Flags, kind: Divergence, count: int = 1) -> Floats:
    """Orthonormal directions (count, n_columns) for standardised scores, each towards the cases.

    Each search starts from LDA's direction: random starts find axes that differ only in variance.
    """
    found: list[Floats] = []
    remaining, contrast = scores, is_case - is_case.mean()
    for _ in range(min(count, scores.shape[1])):
        start = lda_direction(remaining, contrast) if not found else contrast @ remaining
        if np.linalg.norm(start) < 1e-9:
            start = remaining[np.linalg.norm(remaining, axis=1).argmax()]
        direction = _maximised(remaining, is_case, kind, start / np.linalg.norm(start))
        found.append(direction if contrast @ scores @ direction >= 0 else -direction)
        remaining = remaining - np.outer(remaining @ direction, direction)
    return np.array(found)


def _maximised(scores: Floats, is_case: Flags, kind: Divergence, start: Floats) -> Floats:
    from scipy.optimize import minimize

    def loss(vector: Floats) -> tuple[float, Floats]:
        length = np.linalg.norm(vector)
        value, by_z = divergence(scores @ (vector / length), is_case, kind)
        gradient = by_z @ scores
        return -value, -(gradient - (gradient @ vector) * vector / length**2) / length

    best = minimize(
        loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 40, "ftol": 1e-5}
    ).x
    return best / np.linalg.norm(best)

"""Co-occurrence and run-length features, as IBSI defines them for one direction of one slice.

`levels` is a slice of grey levels from 1 upwards, with 0 outside the region.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import xlogy

from analysis.data.arrays import Floats, Ints

# Steps in rows and columns. Rows count downwards, so 45 degrees is up and to the right.
DIRECTIONS = {0: (0, 1), 45: (1, -1), 90: (1, 0), 135: (1, 1)}
DISTANCES = (1, 2, 3, 4, 5)
COOCCURRENCE = (
    "energy",
    "contrast",
    "correlation",
    "variance",
    "homogeneity",
    "sum_average",
    "sum_variance",
    "sum_entropy",
    "entropy",
    "difference_variance",
    "difference_entropy",
)
RUN_LENGTH = ("short_runs", "long_runs", "level_nonuniformity", "length_nonuniformity", "fraction")


def cooccurrence(levels: Ints, distances: Sequence[int] = DISTANCES) -> Floats:
    """(n_distances, 4 directions, 11 features); NaN where no two pixels lie so far apart."""
    reach, size = max(distances), int(levels.max()) + 1
    line, width = _as_line(levels, reach)
    inside = np.flatnonzero(line)
    steps = np.outer(distances, [down * width + across for down, across in DIRECTIONS.values()])
    # Each pair stands for its cell of the matrix, so the mostly empty matrices are never summed.
    partners = line[inside + steps.reshape(-1, 1)]
    matrix, pixel = np.nonzero(partners)
    one, other = line[inside][pixel], partners[matrix, pixel]
    pairs = np.count_nonzero(partners, axis=1).astype(float)
    pairs[pairs == 0] = np.nan

    def shares(values: Ints, bins: int) -> Floats:
        counts = np.bincount(matrix * bins + values, minlength=steps.size * bins)
        return counts.reshape(-1, bins) / pairs[:, None]

    def mean_over_pairs(values: Floats) -> Floats:
        return np.bincount(matrix, values, steps.size) / pairs

    gaps = np.abs(one - other)
    sums, differences = shares(one + other, 2 * size), shares(gaps, size)
    cell = (matrix * size + np.minimum(one, other)) * size + gaps
    # The matrix is symmetric: a pair off its diagonal is shared between two cells.
    joint = np.bincount(cell)[cell] / (pairs[matrix] * (1 + (gaps > 0)))
    sum_average, sum_variance = _mean_and_variance(sums)
    squares = np.arange(size) ** 2
    contrast = differences @ squares
    spread = sum_variance + contrast
    columns = (
        mean_over_pairs(joint),
        contrast,
        (sum_variance - contrast) / np.where(spread > 0, spread, np.nan),
        spread / 4,
        differences @ (1 / (1 + squares)),
        sum_average,
        sum_variance,
        _entropy(sums),
        -mean_over_pairs(np.log2(joint)),
        _mean_and_variance(differences)[1],
        _entropy(differences),
    )
    return np.column_stack(columns).reshape(*steps.shape, -1)


def run_length(levels: Ints) -> Floats:
    """(4 directions, 5 features) of a region that holds a pixel or more."""
    line, width = _as_line(levels, 1)
    inside = np.flatnonzero(line)
    rows = []
    for down, across in DIRECTIONS.values():
        step = down * width + across
        # In this order the pixels of each line through the slice follow each other.
        pixels = inside[np.argsort(inside % step, kind="stable")]
        ends = np.flatnonzero(line[pixels + step] != line[pixels])
        lengths, runs = np.diff(ends, prepend=-1), len(ends)
        rows.append(
            (
                (1 / lengths**2).sum() / runs,
                (lengths**2).sum() / runs,
                (np.bincount(line[pixels[ends]]) ** 2).sum() / runs,
                (np.bincount(lengths) ** 2).sum() / runs,
                runs / len(inside),
            )
        )
    return np.array(rows)


def _as_line(levels: Ints, reach: int) -> tuple[Ints, int]:
    """The rows end to end, with enough zeros after each that no step lands in another row."""
    rows, columns = levels.shape
    padded = np.zeros((rows + reach + 1, columns + reach + 1), np.intp)
    padded[:rows, :columns] = levels
    return padded.ravel(), columns + reach + 1


def _mean_and_variance(shares: Floats) -> tuple[Floats, Floats]:
    values = np.arange(shares.shape[1])
    mean = shares @ values
    return mean, (shares * (values - mean[:, None]) ** 2).sum(axis=1)


def _entropy(shares: Floats) -> Floats:
    return -xlogy(shares, shares).sum(axis=1) / np.log(2)

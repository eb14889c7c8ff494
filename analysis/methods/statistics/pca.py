"""Principal axes, by whichever route is cheapest for the matrix's shape."""

from collections.abc import Callable

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.stacks import rereadable

# Variances below this share of the largest are the rounding of float32 coordinates.
_NEGLIGIBLE = 1e-11
_ITERATE_ABOVE = 400
# Enough rows for a matrix product to run at full speed.
_VALUES_AT_ONCE = 8_000_000


def principal_components(centred: Floats, count: int | None = None) -> tuple[Floats, Floats]:
    """The leading axes (k, n_coords) and their variances (k,); all of them by default.

    Axes without variance are left out, so k can be less than `count`.
    """
    wide = centred.shape[0] <= centred.shape[1]
    short = centred if wide else centred.T
    if count is not None and len(short) > max(_ITERATE_ABOVE, 8 * count):
        values, vectors = _leading_eigenvectors(short, count)
    else:
        values, vectors = np.linalg.eigh(short @ short.T)
    kept = np.flatnonzero(values > _NEGLIGIBLE * values[-1])[::-1][:count]
    values, vectors = values[kept], np.ascontiguousarray(vectors[:, kept].T)
    axes = (vectors / np.sqrt(values)[:, None]) @ centred if wide else vectors
    return axes, values / (len(centred) - 1)


def leading_components(
    read: Callable[[slice], Floats], shape: tuple[int, int], count: int
) -> tuple[Floats, Floats, float]:
    """Nearly the leading axes of a centred matrix that is read in float32, some rows at a time.

    It is Halko's range finder with one power iteration. Returns the axes (k, n_coords), the rows'
    coordinates on them, and the whole matrix's sum of squares.
    """
    from scipy.linalg import qr

    each = rereadable(read, *shape, _VALUES_AT_ONCE)
    # The random start mixes subjects, not coordinates, so the cohort's orientation can't matter.
    start = np.random.RandomState(0).normal(size=(shape[0], count)).astype(np.float32)
    span = sum(own.T @ start[rows] for rows, own in each())
    span = sum(own.T @ (own @ span) for _, own in each())
    span = qr(span, mode="economic", check_finite=False)[0]
    within, total = np.empty((shape[0], span.shape[1])), 0.0
    for rows, own in each():
        within[rows] = own @ span
        total += float(np.vecdot(own, own).sum(dtype=np.float64))
    turn = principal_components(within)[0]
    return turn.astype(np.float32) @ span.T, within @ turn.T, total


def square_root(rows: Floats) -> Floats:
    """No more rows than columns, with the same sum of squares as these in every direction."""
    if len(rows) <= rows.shape[1]:
        return rows
    values, vectors = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    return (vectors * np.sqrt(values.clip(0))).T.astype(rows.dtype)


class CentredShapes:
    """Shapes (n, n_coords) whose principal axes are worked out once, however often asked for."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        self._found: tuple[Floats, Floats] | None = None
        self._asked: float = 0

    def principal(self, count: int | None = None) -> tuple[Floats, Floats]:
        if self._found is None or (count or np.inf) > self._asked:
            # A small matrix gives all its axes for the price of a few.
            asked = count if min(self.values.shape) > _ITERATE_ABOVE else None
            self._found, self._asked = principal_components(self.values, asked), asked or np.inf
        return self._found[0][:count], self._found[1][:count]


def _leading_eigenvectors(short: Floats, count: int) -> tuple[Floats, Floats]:
    from scipy.sparse.linalg import eigsh

    start = np.random.default_rng(0).standard_normal(len(short))
    return eigsh(short @ short.T, count, v0=start, tol=1e-11)

"""Principal axes, by whichever exact route is cheapest for the matrix's shape."""

import numpy as np

from analysis.data.arrays import Floats

# Variances below this share of the largest are the rounding of float32 coordinates.
_NEGLIGIBLE = 1e-11
_ITERATE_ABOVE = 400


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

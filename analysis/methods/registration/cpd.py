"""Coherent point drift (Myronenko and Song, 2010), a step at a time.

Targets may carry weights, and normals may take part in the matching. With neither, the steps are
the published ones. They run in the precision of the targets.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from analysis.data.arrays import Floats

# Below this, exp gives denormal numbers, which slow every product that touches them.
_LEAST_EXPONENT = -60


@dataclass(frozen=True)
class Matches:
    """What the targets ask of each moving point.

    Attributes
    ----------
    mass : (n_moving,)
    pull : (n_moving, 3)
        The sum of its targets, weighted by their shares in it.
    spread
        The targets' weighted sum of squares.
    """

    mass: Floats
    pull: Floats
    spread: float

    def variance(self, moved: Floats) -> float:
        misfit = self.spread - 2 * np.vdot(self.pull, moved) + self.mass @ (moved**2).sum(axis=1)
        return max(float(misfit / (3 * self.mass.sum())), 1e-7)


def match(
    moving: Floats,
    targets: Floats,
    variance: float,
    *,
    outliers: float = 0.0,
    weights: Floats | None = None,
    normals: tuple[Floats, Floats] | None = None,
) -> Matches:
    """The E-step. `normals` are the moving points' and the targets'; their length is their say."""
    squares = np.einsum("ij,ij->i", targets, targets)
    own_squares = np.einsum("ij,ij->i", moving, moving)
    left = [moving / variance, -own_squares / (2 * variance), np.ones(len(moving))]
    right = [targets, np.ones(len(targets)), -squares / (2 * variance)]
    if normals:
        left, right = [*left, normals[0]], [*right, normals[1]]
    # All exponents are one matrix product, and all sums over them two more.
    affinity = (
        np.column_stack(left).astype(targets.dtype) @ np.column_stack(right).astype(targets.dtype).T
    )
    np.exp(np.maximum(affinity, _LEAST_EXPONENT, out=affinity), out=affinity)
    uniform = (2 * np.pi * variance) ** 1.5 * outliers / (1 - outliers) * len(moving) / len(targets)
    totals = np.ones(len(moving), targets.dtype) @ affinity
    shares = (1 if weights is None else weights) / (totals + max(uniform, 1e-20))
    summed = np.column_stack([targets, np.ones(len(targets))]) * shares[:, None]
    sums = (affinity @ summed.astype(targets.dtype)).astype(float)
    return Matches(sums[:, 3], sums[:, :3], float((totals * shares).astype(float) @ squares))


def affine_step(source: Floats, matches: Matches) -> Floats:
    """The map (4, 3) that best takes the source, with a column of ones, to its matches."""
    extended = np.column_stack([source, np.ones(len(source))])
    return np.linalg.lstsq((extended.T * matches.mass) @ extended, extended.T @ matches.pull)[0]


def kernel_basis(
    points: Floats, anchors: Floats, scales: Mapping[float, float], rank: int
) -> Floats:
    """Smooth displacements (n_points, rank) whose outer product is a sum of Gaussian kernels.

    `scales` gives the amplitude at each width.
    It is exact at the anchors and interpolated elsewhere, so one basis serves a whole cohort.
    """

    def kernel(at: Floats) -> Floats:
        squares = cdist(at, anchors, "sqeuclidean")
        return np.sum([size * np.exp(-squares / (2 * w**2)) for w, size in scales.items()], axis=0)

    values, vectors = np.linalg.eigh(kernel(anchors))
    kept = np.flatnonzero(values > 1e-15 * values[-1])[::-1][:rank]
    return kernel(points) @ (vectors[:, kept] / np.sqrt(values[kept]))


def nonrigid_step(source: Floats, basis: Floats, matches: Matches, damping: float) -> Floats:
    """The coefficients (rank, 3) of the warp. `damping` is the stiffness times the variance."""
    weighted = basis * np.sqrt(matches.mass)[:, None]
    normal = weighted.T @ weighted + damping * np.eye(basis.shape[1])
    return np.linalg.solve(normal, basis.T @ (matches.pull - matches.mass[:, None] * source))

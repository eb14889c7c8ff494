"""Finding the shapes that would silently wreck a cohort's statistics."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints
from analysis.methods.geometry.procrustes import generalised_procrustes

_BATCH = 256


@dataclass(frozen=True)
class Defects:
    """One value a subject, each relative to the cohort's typical shape.

    Attributes
    ----------
    size
        Centroid size over the median.
    stretch
        The longest edge, for the shape's size, over the median of that. It is large where a vertex
        lies far off.
    tangle
        The same for the mean edge. It is large where the vertices are in another order than the
        faces expect.
    """

    size: Floats
    stretch: Floats
    tangle: Floats
    mirrored: Flags


def radius(shape: Floats) -> float:
    """The root mean square distance of the vertices from their centre."""
    return float(np.sqrt(np.var(shape, axis=0, dtype=np.float64).sum()))


def find_defects(shapes: Floats, faces: Ints) -> Defects:
    batches = [slice(start, start + _BATCH) for start in range(0, len(shapes), _BATCH)]
    sizes, longest, usual = np.empty((3, len(shapes)))
    strays = _edge_lengths(faces) if faces.size else _landmark_misfits(shapes)
    for batch in batches:
        centred = _centred(shapes[batch])
        sizes[batch] = np.sqrt(np.einsum("nij,nij->n", centred, centred)) + 1e-30
        lengths = strays(centred / sizes[batch, None, None]) + 1e-30
        longest[batch], usual[batch] = lengths.max(axis=1), lengths.mean(axis=1)
    typical = np.argsort(longest)[(len(shapes) - 1) // 2]
    reference = _centred(shapes[[typical]])[0] / sizes[typical]
    covariances = np.concatenate([reference.T @ _centred(shapes[batch]) for batch in batches])
    if not reference[:, 2].any():
        covariances = covariances[:, :2, :2]
    values = np.linalg.svd(covariances / sizes[:, None, None], compute_uv=False)
    misfit_mirrored = 1 - values.sum(axis=1)
    # A nearly flat shape fits about as well either way, and isn't called mirrored.
    opposite = (np.linalg.det(covariances) < 0) & (2 * values[:, -1] > misfit_mirrored + 1e-6)
    # The first subject breaks a tie, so that all of a cohort's structures break it alike.
    mirrored = ~opposite if opposite.sum() + opposite[0] / 2 > len(shapes) / 2 else opposite
    size, stretch, tangle = (
        values / np.quantile(values, 0.5, method="higher") for values in (sizes, longest, usual)
    )
    return Defects(size, stretch, tangle, mirrored)


def _edge_lengths(faces: Ints) -> Callable[[Floats], Floats]:
    # One edge at each vertex is enough to notice that the vertex has strayed.
    vertices, corner = np.unique(faces.ravel(), return_index=True)
    neighbours = np.roll(faces, 1, axis=1).ravel()[corner]
    return lambda shapes: _norms(shapes.take(vertices, axis=1) - shapes.take(neighbours, axis=1))


def _landmark_misfits(cohort: Floats) -> Callable[[Floats], Floats]:
    """Landmarks have no edges, so their distances from the median shape stand in."""
    some = _centred(cohort[:_BATCH])
    some /= np.linalg.norm(some, axis=(1, 2), keepdims=True) + 1e-30
    median = np.median(generalised_procrustes(some), axis=0)
    # A quarter of the radius is added, so that ordinary variation stays a small ratio.
    floor = 0.25 / np.sqrt(len(median))

    def misfits(shapes: Floats) -> Floats:
        left, _, right = np.linalg.svd(shapes.transpose(0, 2, 1) @ median)
        return _norms(shapes @ left @ right - median) + floor

    return misfits


def _norms(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("nij,nij->ni", vectors, vectors))


def _centred(shapes: Floats) -> Floats:
    shapes = np.asarray(shapes, np.float64)
    return shapes - (np.ones(shapes.shape[1]) @ shapes)[:, None] / shapes.shape[1]

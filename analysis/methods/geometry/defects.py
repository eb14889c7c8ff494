"""Finding the shapes that would silently wreck a cohort's statistics."""

from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints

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
    # One edge at each vertex is enough to notice that the vertex has strayed.
    vertices, corner = np.unique(faces.ravel(), return_index=True)
    neighbours = np.roll(faces, 1, axis=1).ravel()[corner]
    batches = [slice(start, start + _BATCH) for start in range(0, len(shapes), _BATCH)]
    sizes, longest, usual = np.empty((3, len(shapes)))
    for batch in batches:
        centred = _centred(shapes[batch])
        sizes[batch] = np.sqrt(np.einsum("nij,nij->n", centred, centred)) + 1e-30
        edges = centred.take(vertices, axis=1) - centred.take(neighbours, axis=1)
        lengths = np.sqrt(np.einsum("nij,nij->ni", edges, edges)) / sizes[batch, None] + 1e-30
        longest[batch], usual[batch] = lengths.max(axis=1), lengths.mean(axis=1)
    typical = np.argsort(longest)[(len(shapes) - 1) // 2]
    reference = _centred(shapes[[typical]])[0] / sizes[typical]
    covariances = np.concatenate([reference.T @ _centred(shapes[batch]) for batch in batches])
    values = np.linalg.svd(covariances / sizes[:, None, None], compute_uv=False)
    misfit_mirrored = 1 - values.sum(axis=1)
    # A flat shape fits about as well either way, and isn't called mirrored.
    opposite = (np.linalg.det(covariances) < 0) & (2 * values[:, 2] > misfit_mirrored + 1e-6)
    mirrored = ~opposite if opposite.mean() > 0.5 else opposite
    size, stretch, tangle = (values / np.median(values) for values in (sizes, longest, usual))
    return Defects(size, stretch, tangle, mirrored)


def _centred(shapes: Floats) -> Floats:
    shapes = np.asarray(shapes, np.float64)
    return shapes - (np.ones(shapes.shape[1]) @ shapes)[:, None] / shapes.shape[1]

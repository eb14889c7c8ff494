"""Rigid alignment of shapes in correspondence. Nothing here mirrors a shape."""

import numpy as np

from analysis.data.arrays import Floats

_TOLERANCE = 1e-10
_MOST_ROUNDS = 200


def best_rotations(covariances: Floats) -> Floats:
    """The rotations R that take `shape @ R` closest to a target, given `shape.T @ target`."""
    left, _, right = np.linalg.svd(covariances)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def placed_on(shape: Floats, target: Floats) -> Floats:
    """Move one shape (n_vertices, 3) rigidly onto another."""
    centred = shape - shape.mean(axis=0)
    return centred @ best_rotations(centred.T @ target) + target.mean(axis=0)


def generalised_procrustes(
    shapes: Floats, *, remove_size: bool = False, place: Floats | None = None
) -> Floats:
    """Align shapes to their common mean.

    Parameters
    ----------
    shapes : (n_subjects, n_vertices, 3)
    remove_size
        Scale each shape to the cohort's mean centroid size, so that lengths stay in mm.
    place : (n_vertices, 3)
        The solution is free up to one rigid motion; this puts its mean on `place`, or else on the
        first shape.
    """
    count, vertices, _ = shapes.shape
    # With coordinates as rows, a round is two matrix products over the whole cohort.
    rows = np.array(shapes.transpose(0, 2, 1), dtype=np.float64, order="C")
    place = np.asarray(shapes[0] if place is None else place, np.float64)
    rows -= rows.mean(axis=2, keepdims=True)
    if remove_size:
        sizes = np.sqrt(np.einsum("nij,nij->n", rows, rows))
        rows *= (sizes.mean() / sizes)[:, None, None]
    stacked = rows.reshape(3 * count, vertices)
    is_flat = not rows[:, 2].any()
    mean = rows[0] if is_flat else (place - place.mean(axis=0)).T
    for _ in range(_MOST_ROUNDS):
        covariances = (stacked @ mean.T).reshape(count, 3, 3)
        if is_flat:
            # Turning a 2-D shape over would mirror it, so hold its normal in place.
            covariances[:, 2, 2] = np.abs(covariances).sum(axis=(1, 2))
        rotations = best_rotations(covariances)
        previous, mean = mean, rotations.reshape(3 * count, 3).T @ stacked / count
        if np.linalg.norm(mean - previous) <= _TOLERANCE * np.linalg.norm(mean):
            break
    rotations = rotations @ best_rotations(mean @ place)
    aligned = np.matmul(rows.transpose(0, 2, 1), rotations)
    aligned.reshape(count, -1)[...] += np.tile(place.mean(axis=0), vertices)
    return aligned

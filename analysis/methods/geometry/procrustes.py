"""Rigid alignment of shapes in correspondence. Nothing here mirrors a shape."""

from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.stacks import Stack, rereadable, slices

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


@dataclass(frozen=True)
class Alignment:
    """Shape k is aligned as `shape @ turns[k] + shifts[k]`; `mean` is the aligned shapes' mean."""

    shapes: Stack
    turns: Floats
    shifts: Floats
    mean: Floats

    def apply(self, rows: slice, out: Floats | None = None) -> Floats:
        aligned = np.matmul(np.asarray(self.shapes[rows], np.float64), self.turns[rows], out=out)
        # Broadcasting over an axis of three is several times slower.
        aligned.reshape(len(aligned), -1)[...] += np.tile(self.shifts[rows], len(self.mean))
        return aligned


def generalised_procrustes(
    shapes: Floats, *, remove_size: bool = False, place: Floats | None = None
) -> Floats:
    """The shapes, aligned as by `align`."""
    alignment = align(shapes, remove_size=remove_size, place=place)
    aligned = np.empty(shapes.shape)
    for rows in slices(len(shapes), shapes[0].size):
        alignment.apply(rows, out=aligned[rows])
    return aligned


def align(shapes: Stack, *, remove_size: bool = False, place: Floats | None = None) -> Alignment:
    """Align shapes to their common mean. A large cohort is read anew in each round.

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
    each_batch = rereadable(lambda rows: _as_rows(shapes[rows]), count, 3 * vertices)
    centres, sizes, is_flat = np.empty((count, 3, 1)), np.ones(count), True
    for rows, own in each_batch():
        centres[rows] = own @ np.full((vertices, 1), 1 / vertices)
        is_flat = is_flat and not np.ptp(own[:1, 2]) and not np.ptp(own[:, 2], axis=1).any()
        if remove_size:
            squares = np.vecdot(own, own) / vertices - centres[rows, :, 0] ** 2
            sizes[rows] = np.sqrt(squares.sum(axis=1))
    first, scales = np.asarray(shapes[:1][0], np.float64), (sizes.mean() / sizes)[:, None, None]
    place = first if place is None else np.asarray(place, np.float64)
    # Against a centred mean, a shape's own centre drops out.
    mean = _centred((first if is_flat else place).T)
    turns = np.empty((count, 3, 3))
    for _ in range(_MOST_ROUNDS):
        total = np.zeros((3, vertices))
        for rows, own in each_batch():
            stacked = own.reshape(-1, vertices)
            covariances = (stacked @ mean.T).reshape(-1, 3, 3)
            if is_flat:
                # Turning a 2-D shape over would mirror it, so hold its normal in place.
                covariances[:, 2, 2] = np.abs(covariances).sum(axis=(1, 2))
            turns[rows] = best_rotations(covariances) * scales[rows]
            total += turns[rows].reshape(-1, 3).T @ stacked
        previous, mean = mean, _centred(total) / count
        if np.linalg.norm(mean - previous) <= _TOLERANCE * np.linalg.norm(mean):
            break
    onto, middle = best_rotations(mean @ place), place.mean(axis=0)
    turns = turns @ onto
    return Alignment(shapes, turns, middle - (centres * turns).sum(axis=1), mean.T @ onto + middle)


def _as_rows(shapes: Floats) -> Floats:
    # With coordinates as rows, a round is two matrix products.
    return np.ascontiguousarray(shapes.transpose(0, 2, 1), np.float64)


def _centred(rows: Floats) -> Floats:
    return rows - rows.mean(axis=1, keepdims=True)

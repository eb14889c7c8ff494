"""Small operations on one triangle mesh."""

import numpy as np
from scipy import sparse

from analysis.data.arrays import Floats, Ints


def face_vectors(vertices: Floats, faces: Ints) -> Floats:
    """Each face's normal, as long as the face's area."""
    first = vertices.take(faces[:, 0], axis=0)
    (ux, uy, uz), (vx, vy, vz) = ((vertices.take(faces[:, c], axis=0) - first).T for c in (1, 2))
    return np.column_stack([uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx]) / 2


def face_centres(vertices: Floats, faces: Ints) -> Floats:
    first, second, third = (vertices.take(corner, axis=0) for corner in faces.T)
    return (first + second + third) / 3


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def unit(vectors: Floats) -> Floats:
    return vectors / (lengths(vectors)[:, None] + 1e-30)


def summed_at_vertices(faces: Ints, count: int) -> sparse.csr_array:
    """The matrix that adds up the values of the faces around each vertex."""
    starts = np.arange(0, faces.size + 1, 3)
    return sparse.csc_array(
        (np.ones(faces.size), faces.ravel(), starts), (count, len(faces))
    ).tocsr()


def neighbour_average(faces: Ints, count: int) -> sparse.csr_array:
    """The matrix that takes each vertex's value to the mean of its neighbours'."""
    here, there = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    rows, columns = np.concatenate([here, there]), np.concatenate([there, here])
    shares = 1 / np.bincount(rows, minlength=count)[rows]
    return sparse.csr_array((shares, (rows, columns)), (count, count))


def taubin_smoothed(vertices: Floats, faces: Ints, rounds: int) -> Floats:
    """Smooth without shrinking, by alternating a step inwards with a slightly larger one out."""
    average = neighbour_average(faces, len(vertices))
    for share in (0.5, -0.53) * rounds:
        vertices = vertices + share * (average @ vertices - vertices)
    return vertices


def enclosed_volume(vertices: Floats, faces: Ints) -> float:
    """Of a closed surface; negative if it is wound inwards."""
    corners = vertices.take(faces[:, 0], axis=0) - vertices[faces[0, 0]]
    return float(np.vdot(corners, face_vectors(vertices, faces))) / 3


def offset_to_volume(vertices: Floats, faces: Ints, volume: float, at_most: float) -> Floats:
    """Move a closed surface along its normals, by no more than a distance, to hold this volume."""
    around = summed_at_vertices(faces, len(vertices)) @ face_vectors(vertices, faces) / 3
    normals, area, distance = unit(around), lengths(around).sum(), 0.0
    for _ in range(3):
        lacking = volume - enclosed_volume(vertices + distance * normals, faces)
        distance = float(np.clip(distance + lacking / area, -at_most, at_most))
    return vertices + distance * normals


def without_unused(vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    used = np.zeros(len(vertices), bool)
    used[faces] = True
    return vertices[used], (np.cumsum(used) - 1)[faces]


def subdivided(vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    """Each triangle as four. libigl's corrupts memory where an edge has more than two faces."""
    starts, ends = faces.ravel().astype(np.int64), np.roll(faces, -1, axis=1).ravel()
    edges = np.minimum(starts, ends) * len(vertices) + np.maximum(starts, ends)
    _, first, edge = np.unique(edges, return_index=True, return_inverse=True)
    # Midpoints are numbered as the faces come to them, which keeps neighbours near in memory.
    met = np.sort(first)
    middles = len(vertices) + np.searchsorted(met, first)[edge].reshape(-1, 3)
    quarters = np.hstack([faces, middles])[:, [0, 3, 5, 1, 4, 3, 3, 4, 5, 4, 2, 5]].reshape(-1, 3)
    added = (vertices[starts[met]].astype(float) + vertices[ends[met]]) / 2
    return np.vstack([vertices, added]), quarters

"""Curvature and geodesic distances on one triangle mesh."""

import igl
import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.methods.geometry.triangles import face_vectors, lengths


def hinges(faces: Ints) -> Ints:
    """A row for each edge between two faces: its start, its end, and the faces left and right."""
    starts, ends = faces.ravel().astype(np.int64), np.roll(faces, -1, axis=1).ravel()
    count = int(faces.max()) + 1
    _, left, right = np.intersect1d(
        starts * count + ends, ends * np.int64(count) + starts, return_indices=True
    )
    return np.column_stack([starts[left], ends[left], left // 3, right // 3])[left < right]


def mean_curvature(vertices: Floats, faces: Ints, hinges: Ints) -> Floats:
    """At each vertex, from the bends of its edges, as VTK defines it; positive where convex."""
    start, end, left, right = hinges.T
    normals, edges = face_vectors(vertices, faces), vertices[end] - vertices[start]
    length, areas = lengths(edges), lengths(normals)
    sines = np.einsum("ij,ij->i", np.cross(normals[left], normals[right]), edges)
    cosines = np.einsum("ij,ij->i", normals[left], normals[right]) * length
    bends = 1.5 * length * np.arctan2(sines, cosines) / (areas[left] + areas[right] + 1e-30)
    ends = np.concatenate([start, end])
    edges_at = np.bincount(ends, minlength=len(vertices))
    return np.bincount(ends, np.tile(bends, 2), len(vertices)) / np.maximum(edges_at, 1)


def geodesics(vertices: Floats, faces: Ints, pairs: Ints) -> Floats:
    """The distance over a connected surface within each pair, by the heat method.

    One solve serves all pairs that start at one vertex. NaN where triangles have collapsed.
    """
    heat, found = igl.HeatGeodesicsData(), np.full(len(pairs), np.nan)
    try:
        igl.heat_geodesics_precompute(np.array(vertices, float), faces.astype(np.int64), heat)
    except RuntimeError:
        return found
    for source in np.unique(pairs[:, 0]).astype(np.int64):
        own = pairs[:, 0] == source
        found[own] = igl.heat_geodesics_solve(heat, source[None])[pairs[own, 1]]
    # The method errs most between neighbours, where the straight line is a tight lower bound.
    return np.maximum(found, lengths(vertices[pairs[:, 0]] - vertices[pairs[:, 1]]))

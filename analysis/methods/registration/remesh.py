"""An even triangulation of a surface, with a chosen number of vertices."""

import igl
import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.methods.geometry.closure import open_edges
from analysis.methods.geometry.triangles import (
    face_centres,
    face_vectors,
    lengths,
    subdivided,
    summed_at_vertices,
)


def remeshed(vertices: Floats, faces: Ints, count: int) -> tuple[Floats, Ints]:
    while len(vertices) < 2 * count:
        vertices, faces = subdivided(vertices, faces)
    # Collapsing the shortest edges first evens the triangles out, and keeps the topology.
    fewer, triangles, *_ = igl.decimate(
        np.asfortranarray(vertices, float), np.asfortranarray(faces, np.int32), 2 * count - 4
    )
    triangles = np.ascontiguousarray(triangles)
    return evened(np.ascontiguousarray(fewer), triangles, vertices, faces), triangles


def evened(vertices: Floats, faces: Ints, on_vertices: Floats, on_faces: Ints) -> Floats:
    """Slide vertices over a surface, each towards the middle of the area around it."""
    surface = igl.AABB()
    on_vertices, on_faces = np.ascontiguousarray(on_vertices, float), on_faces.astype(np.int64)
    surface.init(on_vertices, on_faces)
    around, rim = summed_at_vertices(faces, len(vertices)), np.unique(open_edges(faces))
    for _ in range(12):
        areas = lengths(face_vectors(vertices, faces))[:, None] + 1e-30
        middles = around @ (areas * face_centres(vertices, faces)) / (around @ areas)
        middles[rim] = vertices[rim]
        vertices = surface.squared_distance(on_vertices, on_faces, middles)[2]
    return vertices

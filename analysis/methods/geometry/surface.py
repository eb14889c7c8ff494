"""Volumes, areas and normals of many copies of one closed surface."""

import igl
import numpy as np

from analysis.data.arrays import Floats
from analysis.methods.geometry.closure import Closure, with_cap_centres
from analysis.methods.geometry.triangles import unit

# Triangles x subjects in one pass: small enough to stay in the processor's cache.
_BATCH = 20_000


def volumes_and_areas(shapes: Floats, closure: Closure) -> tuple[Floats, Floats]:
    """The capped volume and the uncapped area of each shape (n, n_vertices, 3), in its own unit."""
    first, second, third = np.ascontiguousarray(closure.all_faces.T)
    volumes, areas = np.empty(len(shapes)), np.empty(len(shapes))
    step = max(1, _BATCH // len(first))
    for start in range(0, len(shapes), step):
        batch = slice(start, start + step)
        points = with_cap_centres(shapes[batch].transpose(1, 2, 0).astype(np.float64), closure.rims)
        points = np.ascontiguousarray((points - points[first[0]]).transpose(1, 0, 2))
        corner = points.take(first, axis=1)
        ux, uy, uz = points.take(second, axis=1) - corner
        vx, vy, vz = points.take(third, axis=1) - corner
        nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        ones = np.ones(len(first))
        volumes[batch] = ones @ (corner[0] * nx + corner[1] * ny + corner[2] * nz) / 6
        ones[len(closure.faces) :] = 0
        areas[batch] = ones @ np.sqrt(nx * nx + ny * ny + nz * nz) / 2
    return volumes, areas


def outward_normals(vertices: Floats, closure: Closure) -> Floats:
    """Unit normals (n_vertices, 3); zero at a vertex that no face uses.

    Landmarks have no surface, so theirs point away from the centre.
    """
    if not closure.faces.size:
        return unit(vertices - vertices.mean(axis=0))
    normals = igl.per_vertex_normals(np.asarray(vertices, np.float64), closure.faces)
    return np.nan_to_num(normals[closure.welded])

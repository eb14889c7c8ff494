"""The 17 segments of the left ventricle (Cerqueira and others, 2002), and its wall's thickness."""

import igl
import numpy as np
from scipy import sparse

from analysis.data.arrays import Floats, Ints
from analysis.methods.geometry.triangles import unit

_RINGS = ("basal", "mid")
_AROUND = ("anterior", "anteroseptal", "inferoseptal", "inferior", "inferolateral", "anterolateral")
SEGMENTS = (
    *(f"{ring} {side}" for ring in _RINGS for side in _AROUND),
    *(f"apical {side}" for side in ("anterior", "septal", "inferior", "lateral")),
    "apex",
)
_APICAL_CAP = 0.08


def segment_of(points: Floats, apex: Floats, base: Floats) -> Ints:
    """Each point's index in `SEGMENTS`, with the base up, the septum to -x and the front to -y."""
    height = (points - apex) @ (base - apex) / np.square(base - apex).sum()
    x, y, _ = (points - apex - np.outer(height, base - apex)).T
    from_anterior = np.degrees(np.arctan2(-x, -y))
    sixths, quarters = ((from_anterior + width / 2) % 360 // width for width in (60, 90))
    rings = [height > 2 / 3, height > 1 / 3, height > _APICAL_CAP]
    return np.select(rings, [sixths, 6 + sixths, 12 + quarters], 16).astype(int)


def across_the_wall(
    inner: Floats, outer: Floats, outer_faces: Ints
) -> tuple[sparse.csr_array, Floats]:
    """The outer point opposite each inner one, as weights of outer vertices; and the way there.

    With both held fixed, thickness is linear in the shape, so a whole cohort's costs one product.
    """
    faces = outer_faces.astype(np.int64)
    _, nearest, points = igl.point_mesh_squared_distance(inner, outer, faces)
    corners = faces[nearest]
    shares = igl.barycentric_coordinates(points, *(outer[corner] for corner in corners.T))
    starts = np.arange(0, corners.size + 1, 3)
    weights = sparse.csr_array(
        (np.nan_to_num(shares).ravel(), corners.ravel(), starts), (len(inner), len(outer))
    )
    return weights, unit(points - inner)

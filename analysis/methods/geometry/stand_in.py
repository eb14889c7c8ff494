"""A coarse triangulation of a dense surface, to draw while it moves."""

import igl
import numpy as np
from scipy.spatial import KDTree

from analysis.data.arrays import Floats, Ints
from analysis.methods.geometry.closure import open_edges


def stand_in(vertices: Floats, faces: Ints, share: float) -> Ints:
    """About this share of the faces, on the surface's own vertices, so that it morphs with them.

    Where three faces meet at an edge nothing can be collapsed, and the faces come back whole.
    """
    fewer, triangles, *_ = igl.decimate(
        np.asfortranarray(vertices, float),
        np.asfortranarray(faces, np.int32),
        max(200, round(share * len(faces))),
    )
    if not len(triangles):
        return faces
    numbers = np.empty(len(fewer), np.int64)
    # Collapses leave an opening's edge ragged, so its vertices go back onto the true one.
    for own, true in ((triangles, faces), (open_edges(triangles), open_edges(faces))):
        moved, homes = np.unique(own), np.unique(true)
        if len(homes):
            numbers[moved] = homes[KDTree(vertices[homes]).query(fewer[moved])[1]]
    triangles = numbers[triangles]
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]

"""Welding, orienting and capping a surface, once, so that every subject's copy has a volume."""

from dataclasses import dataclass

import igl
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from analysis.data.arrays import Floats, Ints

# Of the surface's extent: above the rounding of a text format, far below any real edge.
_WELD_DISTANCE = 1e-4


@dataclass(frozen=True)
class Closure:
    """A watertight triangulation, wound outwards, on a surface's own vertex numbers.

    Attributes
    ----------
    faces : (n_faces, 3)
        The surface itself, with seams welded.
    caps : (n_cap_faces, 3)
        Fans over the openings. Vertex `n_vertices + k` is the centre of `rims[k]`.
    welded : (n_vertices,)
        The vertex that stands for each vertex in `faces`.
    """

    faces: Ints
    caps: Ints
    rims: tuple[Ints, ...]
    welded: Ints

    @property
    def all_faces(self) -> Ints:
        return np.concatenate([self.faces, self.caps])


def close_surface(vertices: Floats, faces: Ints) -> Closure:
    if not faces.size:
        return Closure(faces, faces, (), np.arange(len(vertices)))
    vertices = np.asarray(vertices, np.float64)
    welded = _weld_seams(vertices, faces)
    faces = welded[faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    faces, piece = _oriented(faces, len(vertices))

    fans, cap_piece = [np.empty((0, 3), np.int64)], []
    rims: list[Ints] = []
    for index in range(piece.max() + 1):
        edges = open_edges(faces[piece == index])
        rim_of_edge = components(edges, len(vertices))[edges[:, 0]]
        for rim in np.unique(rim_of_edge):
            around = edges[rim_of_edge == rim]
            centre = np.full(len(around), len(vertices) + len(rims))
            fans.append(np.column_stack([around[:, ::-1], centre]))
            cap_piece += [index] * len(around)
            rims.append(around[:, 0])
    closed = _wound_outwards(
        with_cap_centres(vertices, tuple(rims)),
        np.concatenate([faces, *fans]),
        np.concatenate([piece, np.array(cap_piece, np.int64)]),
    )
    return Closure(closed[: len(faces)], closed[len(faces) :], tuple(rims), welded)


def with_cap_centres(points: Floats, rims: tuple[Ints, ...]) -> Floats:
    """Append each rim's centre to points whose first axis is the vertices."""
    return np.concatenate([points, *(points[rim].mean(axis=0, keepdims=True) for rim in rims)])


def share_inside(points: Floats, vertices: Floats, closed_faces: Ints) -> float:
    """The share of points that a closed surface encloses, from a few hundred of them."""
    probes = np.ascontiguousarray(points[:: len(points) // 200 + 1], np.float64)
    return float((np.abs(igl.winding_number(vertices, closed_faces, probes)) > 0.5).mean())


def components(edges: Ints, count: int) -> Ints:
    """Number the connected components of a graph on `count` nodes."""
    graph = sparse.coo_array((np.ones(len(edges)), (edges[:, 0], edges[:, 1])), (count, count))
    return connected_components(graph, directed=False)[1]


def open_edges(faces: Ints) -> Ints:
    """The directed edges that only one face has."""
    edges = np.column_stack([faces.ravel(), np.roll(faces, -1, axis=1).ravel()]).astype(np.int64)
    keys = edges.min(axis=1) * (faces.max() + 1) + edges.max(axis=1)
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    return edges[first[counts == 1]]


def _oriented(faces: Ints, count: int) -> tuple[Ints, Ints]:
    """Faces wound alike within each piece, and the piece of each."""
    starts, ends = faces.ravel().astype(np.int64), np.roll(faces, -1, axis=1).ravel()
    if np.diff(np.sort(starts * count + ends)).all():
        # No edge is walked twice in one direction, so they already are, as in most files.
        piece = components(np.column_stack([starts, ends]), count)[faces[:, 0]]
        return faces, np.unique(piece, return_inverse=True)[1]
    distinct = np.unique(np.sort(faces, axis=1), axis=0, return_index=True)[1]
    return igl.bfs_orient(faces[np.sort(distinct)])


def _weld_seams(vertices: Floats, faces: Ints) -> Ints:
    # Only open edges can be seams; two closed sheets that touch must stay apart.
    on_edge = np.unique(open_edges(faces))
    reach = _WELD_DISTANCE * np.linalg.norm(np.ptp(vertices, axis=0))
    pairs = KDTree(vertices[on_edge]).query_pairs(float(reach), output_type="ndarray")
    cluster = components(on_edge[pairs], len(vertices))
    return np.unique(cluster, return_index=True)[1][cluster]


def _wound_outwards(points: Floats, faces: Ints, piece: Ints) -> Ints:
    corners = (points - points.mean(axis=0))[faces]
    volumes = np.bincount(piece, np.linalg.det(corners))
    largest = faces[piece == np.abs(volumes).argmax()]
    flip = volumes < 0
    for index in np.argsort(-np.abs(volumes))[1:]:
        # A piece within the main one is a cavity, and its outside faces inwards.
        flip[index] ^= share_inside(points[np.unique(faces[piece == index])], points, largest) > 0.9
    return np.where(flip[piece, None], faces[:, ::-1], faces)

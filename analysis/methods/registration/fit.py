"""Warping a template onto one subject's surface. The subject keeps its size and place."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from analysis.data.arrays import Floats, Ints
from analysis.methods.geometry.closure import open_edges
from analysis.methods.geometry.triangles import (
    enclosed_volume,
    face_centres,
    face_vectors,
    lengths,
    neighbour_average,
    offset_to_volume,
    summed_at_vertices,
    unit,
)
from analysis.methods.registration.cloud import Cloud, spread_out
from analysis.methods.registration.cpd import affine_step, kernel_basis, match, nonrigid_step

# Lengths are in units of the surface's radius. The kernel gives a warp's variance at each width.
_KERNEL, _RANK, _AFFINE_SD = {1.2: 0.02, 0.5: 0.002}, 50, 0.1
_DRIFT_POINTS, _AFFINE_ROUNDS, _NONRIGID_ROUNDS = 250, 4, 6
_FIRST_VARIANCE, _STIFFNESS, _NORMAL_SAY = 0.03, 1.0, 3.0
# How far from the surface a point is expected to be, in each round of settling.
_SETTLE_POINTS, _TOLERANCES = 500, (0.15, 0.07, 0.04, 0.025)


@dataclass(frozen=True)
class Warpable:
    """A template of unit radius about the origin, with what every fit of it needs."""

    vertices: Floats
    faces: Ints
    samples: Ints
    basis: Floats
    around: sparse.csr_array
    average: sparse.csr_array
    rim: Ints
    twist: Floats

    @classmethod
    def of(cls, vertices: Floats, faces: Ints, axis: Floats | None = None) -> "Warpable":
        """Given an axis, no fit turns the template about it."""
        cloud = Cloud.of(vertices, faces)
        vertices = (vertices - cloud.centre) / cloud.radius
        used = np.unique(faces)
        samples = used[spread_out(vertices[used], _SETTLE_POINTS)]
        smooth = kernel_basis(vertices, vertices[samples[:_DRIFT_POINTS]], _KERNEL, _RANK)
        basis = np.column_stack([smooth, _AFFINE_SD * vertices, np.full(len(vertices), _AFFINE_SD)])
        around, average = (
            summed_at_vertices(faces, len(vertices)),
            neighbour_average(faces, len(vertices)),
        )
        sideways = np.cross(np.zeros(3) if axis is None else axis / np.linalg.norm(axis), vertices)
        twist = (sideways.T @ basis).ravel() / np.sqrt(len(vertices))
        return cls(
            vertices, faces, samples, basis, around, average, np.unique(open_edges(faces)), twist
        )

    def normals(self, vertices: Floats) -> Floats:
        return unit(self.around @ face_vectors(vertices, self.faces))


@dataclass(frozen=True)
class Fit:
    """`distance` is the symmetric mean distance to the subject's surface, in its own unit."""

    vertices: Floats
    distance: float
    folded_share: float


def fit_template(
    template: Warpable, vertices: Floats, faces: Ints, rotation: Floats, *, hungarian: bool = False
) -> Fit:
    """`vertices @ rotation` should face the template's way; the faces must be wound outwards."""
    cloud = Cloud.of(vertices, faces)
    centre, radius = cloud.centre, cloud.radius
    cloud, vertices = (
        cloud.in_frame(centre, rotation, radius),
        (vertices - centre) @ rotation / radius,
    )
    target = _Target(cloud)
    warped = _settled(template, _drifted(template, cloud), target)
    if hungarian:
        points = cloud.thinned(int(1.5 * len(warped))).points
        from scipy.optimize import linear_sum_assignment

        rows, chosen = linear_sum_assignment(cdist(warped, points))
        warped[rows] = points[chosen]
    elif len(template.rim):
        warped = _projected(template, warped, target, vertices[np.unique(open_edges(faces))])
    else:
        warped = _projected(template, warped, target, np.empty((0, 3)))
        # The faces of a closed surface, as vectors, add up to nothing.
        if np.linalg.norm(cloud.areas @ cloud.normals) < 1e-6:
            warped = offset_to_volume(
                warped, template.faces, enclosed_volume(vertices, faces), 0.01
            )
    distance, folded = _judged(Cloud.of(warped, template.faces), target, template, warped)
    return Fit(warped * radius @ rotation.T + centre, distance * radius, folded)


def _drifted(template: Warpable, cloud: Cloud) -> Floats:
    """Affine, then non-rigid coherent point drift, which finds the surface from far away."""
    few, rows = cloud.thinned(_DRIFT_POINTS), template.samples[:_DRIFT_POINTS]
    points, masses = few.points.astype(np.float32), len(rows) * few.areas / few.areas.sum()
    source = moved = template.vertices
    variance, basis = _FIRST_VARIANCE, template.basis[rows]
    for step in range(_AFFINE_ROUNDS + _NONRIGID_ROUNDS):
        if step % 5 == 0:
            normals = _NORMAL_SAY * template.normals(moved)[rows], few.normals
        matches = match(moved[rows], points, variance, weights=masses, normals=normals)
        if step < _AFFINE_ROUNDS:
            affine = affine_step(template.vertices[rows], matches)
            source = moved = template.vertices @ affine[:3] + affine[3]
        else:
            moved = source + template.basis @ nonrigid_step(
                source[rows], basis, matches, _STIFFNESS * variance
            )
        variance = matches.variance(moved[rows])
    return moved


def _settled(template: Warpable, moved: Floats, target: "_Target") -> Floats:
    """The likeliest smooth warp that puts the template on the surface, and the surface on it.

    Drift slides points along the surface after the accidents of sampling. Here only distances
    across the surface count, so that where shape says nothing, a point stays where it was.
    """
    rows, few = template.samples, target.cloud.thinned(_SETTLE_POINTS // 2)
    rest, basis = template.vertices[rows], template.basis[rows].astype(np.float32)
    for tolerance in _TOLERANCES:
        points, normals = moved[rows], template.normals(moved)[rows]
        gaps, there = target.gaps(points, normals)
        claimed = _Target(Cloud(points, normals, gaps)).nearest(few.points, few.normals)
        own = np.concatenate([np.arange(len(rows)), claimed])
        goals = np.concatenate([points + gaps[:, None] * there, few.points])
        across = unit(np.concatenate([there, few.normals]) + normals[own])
        wanted = np.einsum("ij,ij->i", goals - rest[own], across)
        design = (across.astype(np.float32)[:, :, None] * basis[own][:, None]).reshape(len(own), -1)
        normal = (design.T @ design).astype(float) + tolerance**2 * np.eye(design.shape[1])
        normal += 10 * np.outer(template.twist, template.twist)
        warp = np.linalg.solve(normal, wanted.astype(np.float32) @ design).reshape(3, -1)
        moved = template.vertices + template.basis @ warp.T
    return moved


class _Target:
    """Finds the nearest point of a surface among those that face the same way."""

    _FACING = 0.06

    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self._tree = KDTree(
            np.hstack([cloud.points, self._FACING * cloud.normals]),
            balanced_tree=False,
            compact_nodes=False,
        )

    def nearest(self, points: Floats, normals: Floats) -> Ints:
        return self._tree.query(np.hstack([points, self._FACING * normals]), eps=0.5)[1]

    def gaps(self, points: Floats, normals: Floats) -> tuple[Floats, Floats]:
        """How far each point lies below the surface, and the surface's normal there."""
        nearest = self.nearest(points, normals)
        there = self.cloud.normals[nearest]
        return np.einsum("ij,ij->i", self.cloud.points[nearest] - points, there), there


def _projected(template: Warpable, warped: Floats, target: _Target, rim: Floats) -> Floats:
    """Settle on the surface: smoothly at first, so that neighbours don't cross."""
    for smoothing in (2, 0):
        normals = template.normals(warped)
        gaps, there = target.gaps(warped, normals)
        moves = gaps[:, None] * there
        if len(rim):
            on_rim = warped[template.rim]
            moves[template.rim] = rim[KDTree(rim).query(on_rim)[1]] - on_rim
        for _ in range(smoothing):
            moves = (moves + template.average @ moves) / 2
        warped = warped + moves
    # Flat triangles with their corners on a curved surface lie inside it; let them straddle it.
    vectors = face_vectors(warped, template.faces)
    gaps, _ = target.gaps(face_centres(warped, template.faces), unit(vectors))
    lift = (
        template.around
        @ (gaps[:, None] * vectors)
        / (template.around @ lengths(vectors) + 1e-30)[:, None]
    )
    return warped + 0.75 * lift


def _judged(
    fitted: Cloud, target: _Target, template: Warpable, warped: Floats
) -> tuple[float, float]:
    distances = []
    for here, there in ((fitted, target), (target.cloud, _Target(fitted))):
        some = slice(None, None, len(here.areas) // 400 + 1)
        gaps, _ = there.gaps(here.points[some], here.normals[some])
        distances.append(np.average(np.abs(gaps), weights=here.areas[some]))
    own = unit(face_vectors(warped, template.faces))
    neighbours = template.around.T @ (template.around @ own) - 3 * own
    return float(np.mean(distances)), float((np.einsum("ij,ij->i", own, neighbours) < 0).mean())

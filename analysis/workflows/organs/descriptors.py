"""Each organ's table: curvature at every vertex, 500 straightness ratios, and area over volume."""

from dataclasses import dataclass
from functools import partial

import igl
import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.shapes import Mesh, ShapeSet
from analysis.data.study import Study
from analysis.intake.parallel import Runner
from analysis.methods.geometry.descriptors import geodesics, hinges, mean_curvature
from analysis.methods.geometry.masks import largest_shell
from analysis.methods.geometry.procrustes import generalised_procrustes
from analysis.methods.geometry.triangles import lengths
from analysis.methods.registration.remesh import remeshed
from analysis.workflows.measure import sizes_of
from analysis.workflows.memo import memo_of
from analysis.workflows.template import template_of

_STARTS, _PAIRS = 25, 500
SECONDS_AN_ORGAN = 0.012


@dataclass(frozen=True)
class Descriptors:
    """
    Attributes
    ----------
    values : (n_subjects, n_descriptors)
    sites : (n_descriptors, 2)
        The vertices of the organ that each is about: one twice, a pair, or -1 for the whole.
    """

    values: Floats
    sites: Ints


def descriptors_of(
    study: Study, shapes: ShapeSet, seed: int, runner: Runner, vertices: int | None = None
) -> Descriptors:
    """With `vertices`, of the organ resampled to that many; its sites are then of no use."""
    key = f"descriptors {shapes.digest} {seed} {vertices}"
    describe = partial(_describe, shapes, seed, runner, vertices)
    return memo_of(study).get(key, Descriptors, describe)


def _describe(shapes: ShapeSet, seed: int, runner: Runner, vertices: int | None) -> Descriptors:
    template = template_of(shapes)
    if not shapes.faces.size:
        # Landmarks have no surface, so their aligned coordinates describe them.
        aligned = generalised_procrustes(shapes.vertices).reshape(len(shapes.ids), -1)
        return Descriptors(aligned, np.arange(aligned.shape[1]).repeat(2).reshape(-1, 2) // 3)
    # Geodesics need one connected sheet. Shelling the vertices' numbers says which it keeps.
    numbers, faces = largest_shell(
        np.arange(len(template.vertices), dtype=float), template.closure.faces
    )
    used = numbers.astype(int)
    corners: Ints = used[:, None]
    shares: Floats = np.ones((len(used), 1))
    if vertices:
        corners, shares, faces = _resampling(Mesh(template.vertices[used], faces), vertices)
        corners = used[corners]
    rng, count = np.random.default_rng(seed), len(corners)
    starts = rng.permutation(count)[:_STARTS]
    others = [
        (start + 1 + rng.permutation(count - 1)[: _PAIRS // _STARTS]) % count for start in starts
    ]
    pairs = np.column_stack([starts.repeat(len(others[0])), np.concatenate(others)])
    work = partial(_row, corners, shares, faces, hinges(faces), pairs)
    calls = [(np.array(own),) for own in shapes.vertices]
    rows = np.array(list(runner.map(f"Describing {shapes.name}", work, calls, 25)))
    sizes = sizes_of(shapes.vertices, template)
    values = np.column_stack([rows, sizes.area_cm2 / np.maximum(np.abs(sizes.volume_ml), 1e-9)])
    # A mesh on which the heat method failed is taken to have the usual ratios.
    failed = ~np.isfinite(values)
    usual = np.where(failed, 0, values).sum(axis=0) / np.maximum((~failed).sum(axis=0), 1)
    sites = np.vstack([corners[:, [0, 0]], corners[pairs, 0], [-1, -1]])
    return Descriptors(np.where(failed, usual, values).astype(np.float32), sites)


def _resampling(mesh: Mesh, vertices: int) -> tuple[Ints, Floats, Ints]:
    """An even mesh on this one: each vertex's three corners and their shares, and the faces."""
    faces = mesh.faces.astype(np.int64)
    points, new_faces = remeshed(mesh.vertices, faces, vertices)
    _, beneath, points = igl.point_mesh_squared_distance(points, mesh.vertices, faces)
    triangles = (np.ascontiguousarray(mesh.vertices[faces[beneath, corner]]) for corner in range(3))
    return faces[beneath], igl.barycentric_coordinates(points, *triangles), new_faces


def _row(
    corners: Ints, shares: Floats, faces: Ints, hinges: Ints, pairs: Ints, vertices: Floats
) -> Floats:
    points = np.einsum("vc,vci->vi", shares, vertices[corners])
    straight = lengths(points[pairs[:, 0]] - points[pairs[:, 1]])
    ratios = straight / np.maximum(geodesics(points, faces, pairs), 1e-30)
    return np.concatenate([mean_curvature(points, faces, hinges), ratios], dtype=np.float32)

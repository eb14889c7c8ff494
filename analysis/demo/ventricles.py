"""An idealised pair of ventricles at end diastole, in mm.

The LV's base is the plane z = 0 and its apex points down. The RV lies towards -x, and the front of
the chest towards -y.
"""

import igl
import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.study import Study
from analysis.demo.cohort import SimulatedCohort
from analysis.methods.geometry.triangles import neighbour_average, taubin_smoothed, without_unused

CAVITY_RADIUS, WIDEST_DEPTH, APEX_DEPTH = 28.0, 24.0, 83.0
WALL_AT_BASE, WALL_AT_APEX = 8.6, 5.5
OUTFLOW_PATH = np.array([[-32, -20, -34], [-34, -29, -14], [-28, -35, 3], [-17, -37, 19.0]])
_OUTFLOW_RADII = np.array([17.0, 15.5, 13.0, 11.5])
_TRICUSPID_CENTRE, _TRICUSPID_AXES = np.array([-50.5, 9, -2]), np.array([12.5, 16.5, 6])
_RV_EDGE = 4.22
_AROUND = 48


class SimulatedHearts(SimulatedCohort):
    """Their front is known from how they were built, which idealised ventricles barely show."""

    def study(self) -> Study:
        return super().study().with_handedness("true")


def left_ventricle() -> tuple[Floats, Floats, Floats, Ints, Ints]:
    """The endocardium; the epicardium's footing on it and its offset; and the faces of each.

    The epicardium is `footing + thickness * offset`. It rolls inwards at the base to meet the
    endocardium, so the two enclose the whole wall.
    """
    top = np.pi / 2 + np.arcsin(WIDEST_DEPTH / (APEX_DEPTH - WIDEST_DEPTH))
    endo_angles = top * np.linspace(0, 1, 28)[1:] ** 1.15
    endo = rings(*_cavity_profile(endo_angles))

    angles = np.append(top * np.linspace(0, 1, 25)[1:] ** 1.15, np.full(5, top))
    outwards, upwards = _wall_profile(angles)
    roll = np.linspace(0, np.pi, 6)[1:]
    upwards[-5:] = upwards[-6] * (1 + np.cos(roll)) / 2 + 0.3 * WALL_AT_BASE * np.sin(roll)
    outwards[-5:] *= (1 + np.cos(roll)) / 2
    footing = rings(*_cavity_profile(angles))
    offset = rings(outwards, upwards, apex=-WALL_AT_APEX)
    return endo, footing, offset, ring_faces(len(endo_angles)), ring_faces(len(angles))


def right_ventricle() -> tuple[Floats, Ints]:
    """A crescent wrapped around the septum, open at the tricuspid and pulmonary valves."""
    axes = [np.arange(low, high, _RV_EDGE) for low, high in [(-90, 20), (-70, 60), (-95, 45)]]
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).transpose(2, 1, 0, 3).reshape(-1, 3)
    vertices, faces, _ = igl.marching_cubes(_rv_distance(grid), grid, *map(len, axes))
    neighbours = neighbour_average(faces, len(vertices))
    for _ in range(25):
        # Marching cubes leaves slivers: even the triangles out, then return to the surface.
        vertices = neighbours @ vertices
        slope = np.stack([_rv_distance(vertices + 0.01 * e) for e in np.eye(3)], axis=1)
        distance = _rv_distance(vertices)[:, None]
        slope = (slope - distance) / 0.01
        vertices -= distance * slope / (slope**2).sum(axis=1, keepdims=True)
    vertices = taubin_smoothed(vertices, faces, 12)
    vertices, faces = _opened(vertices, faces, _TRICUSPID_CENTRE, _TRICUSPID_AXES)
    vertices, faces = _cut_at_pulmonary_valve(vertices, faces)
    return without_unused(vertices, faces)


def _cavity_profile(angles: Floats) -> tuple[Floats, Floats]:
    length = APEX_DEPTH - WIDEST_DEPTH
    return CAVITY_RADIUS * np.sin(angles), -WIDEST_DEPTH - length * np.cos(angles)


def _wall_profile(angles: Floats) -> tuple[Floats, Floats]:
    return WALL_AT_BASE * np.sin(angles), -WALL_AT_APEX * np.clip(np.cos(angles), 0, None)


def rings(
    radii: Floats, heights: Floats, apex: float = -APEX_DEPTH, around: int = _AROUND
) -> Floats:
    turn = np.linspace(0, 2 * np.pi, around, endpoint=False)
    x, y = np.outer(radii, np.cos(turn)), np.outer(radii, np.sin(turn))
    points = np.column_stack([x.ravel(), y.ravel(), np.repeat(heights, around)])
    return np.concatenate([[[0, 0, apex]], points])


def ring_faces(count: int, around: int = _AROUND) -> Ints:
    here = 1 + np.arange(count * around).reshape(count, around)
    beside = np.roll(here, -1, axis=1)
    corners = [
        (np.zeros(around, int), beside[0], here[0]),
        (here[:-1], beside[:-1], beside[1:]),
        (here[:-1], beside[1:], here[1:]),
    ]
    return np.concatenate([np.stack(triangle, axis=-1).reshape(-1, 3) for triangle in corners])


def _rv_distance(points: Floats) -> Floats:
    """Roughly the signed distance to the RV's surface; negative inside."""
    x, y, z = points.T
    # The body leans towards the LV's apex, which gives the RV its triangular outline.
    leaning = np.column_stack([x - 0.2 * np.clip(-z - 10, 0, None), y, z])
    body = _soft_max(_ellipsoid(leaning, (-24, -2, -12), (49, 44, 65)), z + 2, 7)
    both = -_soft_max(-body, -_outflow_distance(points), 9)
    length = APEX_DEPTH - WIDEST_DEPTH + WALL_AT_APEX
    radius = CAVITY_RADIUS + WALL_AT_BASE
    septum = _ellipsoid(points, (0, 0, -WIDEST_DEPTH), (radius, radius, length))
    crescent = _soft_max(both, 0.6 - septum, 4.5)
    # Without this the crescent's horns would thin out to less than a triangle.
    return _soft_max(crescent, x + 4 + 0.12 * y, 4)


def _outflow_distance(points: Floats) -> Floats:
    distances = []
    for index in range(len(OUTFLOW_PATH) - 1):
        start, along = OUTFLOW_PATH[index], OUTFLOW_PATH[index + 1] - OUTFLOW_PATH[index]
        share = np.clip((points - start) @ along / (along @ along), 0, 1)
        radius = np.interp(share, [0, 1], _OUTFLOW_RADII[index : index + 2])
        distances.append(np.linalg.norm(points - start - share[:, None] * along, axis=1) - radius)
    return np.min(distances, axis=0)


def _ellipsoid(points: Floats, centre: tuple[float, ...], radii: tuple[float, ...]) -> Floats:
    scaled = (points - centre) / radii
    level = np.linalg.norm(scaled, axis=1)
    return level * (level - 1) / (np.linalg.norm(scaled / radii, axis=1) + 1e-12)


def _soft_max(a: Floats, b: Floats, width: float) -> Floats:
    return np.maximum(a, b) + np.clip(width - np.abs(a - b), 0, None) ** 2 / (4 * width)


def _cut_at_pulmonary_valve(vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    along = OUTFLOW_PATH[-1] - OUTFLOW_PATH[-2]
    along = along / np.linalg.norm(along)
    past = (vertices - OUTFLOW_PATH[-1]) @ along + 3
    on_tract = np.linalg.norm(vertices - OUTFLOW_PATH[-1], axis=1) < 18
    past = np.where(on_tract, np.clip(past, 0, None), 0)
    return vertices - past[:, None] * along, faces[(past[faces] == 0).any(axis=1)]


def _opened(vertices: Floats, faces: Ints, centre: Floats, radii: Floats) -> tuple[Floats, Ints]:
    """Cut a valve out of a flat part of the surface, leaving a smooth rim."""
    level = np.linalg.norm((vertices - centre) / radii, axis=1)
    faces = faces[(level[faces] >= 1).any(axis=1)]
    rim = np.intersect1d(np.flatnonzero(level < 1), faces)
    vertices = vertices.copy()
    vertices[rim] = centre + (vertices[rim] - centre) / level[rim, None]
    return vertices, faces

"""Finding how a subject is turned, from starts that cover every orientation."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations, product

import numpy as np
from scipy.spatial.transform import Rotation

from analysis.data.arrays import Floats
from analysis.methods.registration.cloud import Cloud

_CUBE = np.array(
    [
        np.eye(3)[list(order)] * signs
        for order in permutations(range(3))
        for signs in product((1, -1), repeat=3)
    ]
)
_TURNS = _CUBE[np.linalg.det(_CUBE) > 0]
# It keeps a round shape from spinning on noise.
_DAMPING = 0.01
# Organs are often nearly symmetric, so the orientation of the files stands unless another fits
# clearly better.
_CLEARLY_BETTER, _NEAR_RADIANS = 0.6, np.radians(50)


@dataclass(frozen=True)
class Pose:
    """`points @ rotation` faces the reference's way. The misfit is a mean square, in radii."""

    rotation: Floats
    misfit: float


def find_pose(
    subject: Mapping[str, Cloud],
    reference: Mapping[str, Cloud],
    expected: Floats,
    search: bool = True,
) -> Pose:
    """Fit the structures that both have, together, each only to its like."""
    names = [name for name in reference if name in subject]
    fixed, moving = (_Labelled([clouds[name] for name in names]) for clouds in (reference, subject))
    fine = fixed.thinned(200), moving.thinned(200)
    (usual,), (usual_misfit,) = _refined(*fine, expected[None], 5)
    if not search:
        return Pose(usual, float(usual_misfit))
    coarse = fixed.thinned(50), moving.thinned(50)
    rotations, misfits = _refined(*coarse, moving.axes @ _TURNS @ fixed.axes.T, 4)
    rotations, misfits = _refined(*fine, rotations[np.argsort(misfits)[:3]], 4)
    turned, misfit = rotations[misfits.argmin()], misfits.min()
    stayed = np.trace(usual @ expected.T) > 1 + 2 * np.cos(_NEAR_RADIANS)
    if misfit > usual_misfit * (_CLEARLY_BETTER if stayed else 1):
        turned, misfit = usual, usual_misfit
    return Pose(turned, float(misfit))


@dataclass(frozen=True)
class _Sample:
    points: Floats
    normals: Floats
    weights: Floats
    labels: Floats


class _Labelled:
    """Several structures about their common centre, at unit radius."""

    def __init__(self, clouds: list[Cloud]) -> None:
        whole = Cloud(
            *(
                np.concatenate([getattr(c, part) for c in clouds])
                for part in ("points", "normals", "areas")
            )
        )
        centre, radius = whole.centre, whole.radius
        centred = whole.points - centre
        axes = np.linalg.eigh((centred.T * whole.areas) @ centred)[1]
        self.axes = axes * np.linalg.det(axes)
        self.clouds = [cloud.in_frame(centre, np.eye(3), radius) for cloud in clouds]

    def thinned(self, count: int) -> _Sample:
        few = [cloud.thinned(max(12, count // len(self.clouds))) for cloud in self.clouds]
        return _Sample(
            np.concatenate([cloud.points for cloud in few]),
            np.concatenate([cloud.normals for cloud in few]),
            np.concatenate([cloud.areas / cloud.areas.sum() / len(few) for cloud in few]),
            np.repeat(np.arange(len(few), dtype=float), [len(cloud.areas) for cloud in few]),
        )


def _refined(
    fixed: _Sample, moving: _Sample, rotations: Floats, rounds: int
) -> tuple[Floats, Floats]:
    """Iterate closest points, both ways, from each of several rotations at once.

    Distances count across the surface. Along it they would only hold the shape back, on account
    of the gaps between the points.
    """
    apart = 100.0 * (moving.labels[:, None] != fixed.labels)
    base = (apart + (fixed.points**2).sum(axis=1)).astype(np.float32)
    towards = (-2 * fixed.points.T).astype(np.float32)
    weights = np.concatenate([moving.weights, fixed.weights]) / 2
    starts = np.arange(len(rotations))[:, None]
    every_moving, every_fixed = (
        np.tile(np.arange(len(s.points)), starts.shape) for s in (moving, fixed)
    )
    shifts = np.zeros((len(rotations), 1, 3))
    for _ in range(rounds):
        placed = moving.points @ rotations + shifts
        distances = placed.astype(np.float32) @ towards + base
        ahead = distances.argmin(axis=2)
        distances += (placed**2).sum(axis=2, dtype=np.float32)[..., None]
        own = np.hstack([every_moving, distances.argmin(axis=1)])
        theirs = np.hstack([ahead, every_fixed])
        sources = placed[starts, own]
        normals = (fixed.normals[theirs] + (moving.normals @ rotations)[starts, own]) / 2
        offsets = fixed.points[theirs] - sources
        design = np.concatenate([np.cross(sources, normals), normals], axis=2)
        weighted = design.transpose(0, 2, 1) * weights
        gaps = (offsets * normals).sum(axis=2, keepdims=True)
        motion = np.linalg.solve(weighted @ design + _DAMPING * np.eye(6), weighted @ gaps)[..., 0]
        turns = Rotation.from_rotvec(-motion[:, :3]).as_matrix()
        rotations, shifts = rotations @ turns, shifts @ turns + motion[:, None, 3:]
    return rotations, (offsets * fixed.normals[theirs]).sum(axis=2) ** 2 @ weights


def spun_to_match(rotation: Floats, pointer: Floats, goal: Floats, axis: Floats) -> Floats:
    """Turn further about an axis, until `pointer @ rotation` lies on the goal's side of it."""
    axis = axis / np.linalg.norm(axis)
    turned, wanted = (np.cross(axis, direction) for direction in (pointer @ rotation, goal))
    angle = np.arctan2(np.cross(turned, wanted) @ axis, turned @ wanted)
    return rotation @ Rotation.from_rotvec(-angle * axis).as_matrix()

"""Flat outlines of a shape over its original, for thumbnails: many 3-D views exhaust WebGL."""

from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.shapes import Mesh
from analysis.methods.geometry.axes import principal_axes


@dataclass(frozen=True)
class Outlines:
    """For each of two planes, line segments (n, 2, 2) within the unit circle.

    A landmark is a segment of no length.
    """

    shape: list[Floats]
    backdrop: list[Floats]


def outlines(shape: Mesh | None, backdrop: Mesh | None) -> Outlines:
    points = np.concatenate([mesh.vertices for mesh in (shape, backdrop) if mesh])
    centre, axes = points.mean(axis=0), principal_axes(points)
    radius = np.linalg.norm(points - centre, axis=1).max()

    def through(mesh: Mesh | None) -> list[Floats]:
        if mesh is None:
            return [np.empty((0, 2, 2))] * 2
        local = (mesh.vertices - centre) @ axes.T / radius
        return [section(local[:, order], mesh) for order in ([1, 0, 2], [1, 2, 0])]

    return Outlines(through(shape), through(backdrop))


def section(points: Floats, mesh: Mesh) -> Floats:
    """The segments (n, 2, 2) where the mesh, with these points, crosses z = 0."""
    if not mesh.faces.size:
        return np.stack([points[:, :2]] * 2, axis=1)
    starts, ends = points[mesh.faces], points[np.roll(mesh.faces, 1, axis=1)]
    crossing = (starts[..., 2] > 0) != (ends[..., 2] > 0)
    start, end = starts[crossing], ends[crossing]
    share = start[:, 2:] / (start[:, 2:] - end[:, 2:])
    return (start + share * (end - start))[:, :2].reshape(-1, 2, 2)

"""From a voxel mask to a smooth surface in world millimetres."""

import numpy as np
from scipy import ndimage
from skimage.measure import label, marching_cubes

from analysis.data.arrays import Flags, Floats, Ints
from analysis.methods.geometry.closure import components
from analysis.methods.geometry.triangles import (
    enclosed_volume,
    offset_to_volume,
    taubin_smoothed,
    without_unused,
)

_THICK = 1.8
# In voxels. It bridges voxels that share only an edge, and is taken off again by the offset.
_BRIDGE = 0.1


def slice_axis(affine: Floats) -> int | None:
    """The axis across which slices are thick, if there is one."""
    spacing = np.linalg.norm(affine[:3, :3], axis=0)
    return int(spacing.argmax()) if spacing.max() > _THICK * np.median(spacing) else None


def pieces_of(mask: Flags, most: int) -> list[Flags]:
    """The largest connected pieces, largest first."""
    numbered, count = label(mask, return_num=True)
    if count == 1:
        return [mask]
    sizes = np.bincount(numbered[mask])
    return [numbered == number for number in np.argsort(-sizes, kind="stable")[: min(most, count)]]


def filled(mask: Flags) -> Flags:
    outside = label(np.pad(~mask, 1, constant_values=True), connectivity=1)
    return outside[1:-1, 1:-1, 1:-1] != outside[0, 0, 0]


def tight(mask: Flags, affine: Floats) -> tuple[Flags, Floats]:
    """The mask cropped to its voxels, and the affine of that crop."""
    used = [np.flatnonzero(mask.any(axis=tuple({0, 1, 2} - {axis}))) for axis in range(3)]
    moved = affine.copy()
    moved[:, 3] = affine @ [*(along[0] for along in used), 1]
    return mask[tuple(slice(along[0], along[-1] + 1) for along in used)], moved


def mask_surface(mask: Flags, affine: Floats, vertices: int) -> tuple[Floats, Ints]:
    """A surface of about this many vertices, wound outwards, that holds the voxels' volume."""
    mask, affine = _in_world_order(*tight(mask, affine))
    spacing = np.linalg.norm(affine[:3, :3], axis=0)
    volume = np.count_nonzero(mask) * abs(np.linalg.det(affine[:3, :3]))
    edge = np.sqrt(_voxel_area(mask, spacing) / vertices)
    mask, affine = _pooled(mask, affine, np.maximum(1, edge / spacing).astype(int))
    field, affine = _resampled(_depth(mask, affine), affine, edge)
    points, faces, *_ = marching_cubes(np.pad(field, 1, constant_values=-edge), 0)
    points = (points - 1) @ affine[:3, :3].T + affine[:3, 3]
    faces = faces[:, ::-1] if enclosed_volume(points, faces) < 0 else faces
    points = taubin_smoothed(points, faces, 10)
    return offset_to_volume(points, faces, volume, spacing.max() / 2), faces


def largest_shell(vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    shell = components(np.concatenate([faces[:, :2], faces[:, 1:]]), len(vertices))[faces[:, 0]]
    return without_unused(vertices, faces[shell == np.bincount(shell).argmax()])


def _in_world_order(mask: Flags, affine: Floats) -> tuple[Flags, Floats]:
    """Undo flipped and permuted axes, so that how a file is stored can't change its surface."""
    order = np.argsort(np.abs(affine[:3, :3]).argmax(axis=0), kind="stable")
    mask, affine = mask.transpose(order), affine[:, [*order, 3]]
    for axis in range(3):
        if affine[np.abs(affine[:3, axis]).argmax(), axis] < 0:
            mask = np.flip(mask, axis)
            affine[:, 3] += (mask.shape[axis] - 1) * affine[:, axis]
            affine[:, axis] *= -1
    return np.ascontiguousarray(mask), affine


def _voxel_area(mask: Flags, spacing: Floats) -> float:
    """The area of the voxels' outer faces. Marching cubes puts one vertex on each such face."""
    padded = np.pad(mask, 1)
    faces = [np.count_nonzero(np.diff(padded, axis=axis)) for axis in range(3)]
    return float(faces @ (spacing.prod() / spacing))


def _regridded(affine: Floats, steps: Floats | Ints, start: Floats) -> Floats:
    change = np.diag([*steps, 1.0])
    change[:3, 3] = start
    return affine @ change


def _pooled(mask: Flags, affine: Floats, factors: Ints) -> tuple[Flags, Floats]:
    """Merge voxels that are far finer than the surface will be."""
    counts = mask.astype(np.uint16)
    for axis, factor in enumerate(factors):
        counts = np.add.reduceat(counts, np.arange(0, mask.shape[axis], factor), axis, np.uint32)
    pooled = counts >= min(factors.prod() / 2, counts.max())
    return tight(pooled, _regridded(affine, factors, (factors - 1) / 2))


def _depth(mask: Flags, affine: Floats) -> Floats:
    """How far inside each voxel is, in mm, with two empty voxels all round."""
    mask, across = np.pad(mask, 2), slice_axis(affine)
    spacing = np.linalg.norm(affine[:3, :3], axis=0)
    sampling = np.where(np.arange(3) == across, 1e4, spacing)
    inside, outside = (ndimage.distance_transform_edt(side, sampling) for side in (mask, ~mask))
    half = spacing.min() / 2
    depth = np.where(mask, inside - half, half - outside) + _BRIDGE * spacing.min()
    if across is not None:
        # Interpolating each slice's own distances gives slopes where a 3-D distance gives stairs.
        slices = np.moveaxis(depth, across, 0)
        slices[:2], slices[-2:] = slices[2], slices[-3]
        np.maximum(slices, -100 * spacing.min(), out=slices)
    return depth.astype(np.float32)


def _resampled(depth: Floats, affine: Floats, edge: float) -> tuple[Floats, Floats]:
    """Interpolate onto cubes of about this edge, which end half a voxel beyond the mask."""
    spacing, across = np.linalg.norm(affine[:3, :3], axis=0), slice_axis(affine)
    steps, starts = np.empty((2, 3))
    for axis, size in enumerate(depth.shape):
        cubes = max(2, round((size - 4) * spacing[axis] / edge))
        steps[axis] = (size - 4) / cubes
        places = 1.5 + steps[axis] * (np.arange(-1, cubes + 1) + 0.5)
        starts[axis] = places[0] - 2
        weights = _interpolation(places, size, cubic=axis == across)
        depth = np.moveaxis(np.tensordot(weights, depth, (1, axis)), 0, axis)
    if across is not None:
        # The stack is closed half a slice beyond its ends, which is what a voxel count measures.
        slices = np.moveaxis(depth, across, 0)
        slices[0], slices[-1] = -np.abs(slices[1]), -np.abs(slices[-2])
    return depth, _regridded(affine, steps, starts)


def _interpolation(places: Floats, size: int, cubic: bool) -> Floats:
    apart = np.abs(np.clip(places, 1, size - 2)[:, None] - np.arange(size))
    if not cubic:
        return np.clip(1 - apart, 0, None).astype(np.float32)
    # Catmull and Rom's spline passes through every slice without a kink.
    near, far = (1.5 * apart - 2.5) * apart**2 + 1, ((2.5 - 0.5 * apart) * apart - 4) * apart + 2
    return np.where(apart < 1, near, np.where(apart < 2, far, 0)).astype(np.float32)

"""Drawing triangles with a depth buffer, in numpy, so that no graphics driver is needed."""

import numpy as np

from analysis.data.arrays import Floats, Ints

_NOTHING = np.iinfo(np.int64).max
_DEPTH_LEVELS = 2**30


def rasterise(corners: Floats, values: Floats, size: tuple[int, int]) -> tuple[Ints, Floats]:
    """The pixels that triangles cover, and there the values of the nearest, interpolated.

    Parameters
    ----------
    corners : (n_faces, 3, 3)
        Each corner's column, row and depth. A pixel's centre is at whole numbers.
    values : (n_faces, 3, n_values)
    size
        Width and height.

    Returns
    -------
    pixels : (n_pixels,)
        Indices into the flattened image.
    values : (n_values, n_pixels)
    """
    width, height = size
    depths = corners[..., 2:] - corners[..., 2].min()
    depths *= _DEPTH_LEVELS / (depths.max() or 1)
    at_origin, across, down = _planes(corners, np.concatenate([depths, values], axis=2))
    face, row, left, count = _runs(corners, size)
    # Depth and run share one integer, so that one minimum finds both. It is linear along a run.
    first = (at_origin[0][face] + across[0][face] * left + down[0][face] * row).astype(np.int64)
    slope = across[0][face].clip(-_DEPTH_LEVELS, _DEPTH_LEVELS).astype(np.int64)
    starts = np.cumsum(count) - count
    along = np.arange(count.sum(), dtype=np.int32)
    along -= np.repeat(starts.astype(np.int32), count)
    keys = np.repeat(slope << 32, count)
    keys *= along
    keys += np.repeat((first << 32) + np.arange(len(face)), count)
    nearest = np.full(width * height, _NOTHING)
    along += np.repeat((row * width + left).astype(np.int32), count)
    np.minimum.at(nearest, along, keys)

    pixels = np.flatnonzero(nearest != _NOTHING)
    run = nearest[pixels] & 0xFFFFFFFF
    slopes = across[1:].take(face, axis=1)
    firsts = at_origin[1:].take(face, axis=1) + slopes * left + down[1:].take(face, axis=1) * row
    offsets = (pixels - (row * width + left).take(run)).astype(np.float32)
    found = slopes.astype(np.float32).take(run, axis=1) * offsets
    return pixels, found + firsts.astype(np.float32).take(run, axis=1)


def _planes(corners: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Each value on each face as a + b * column + c * row; each is (n_values, n_faces)."""
    (x0, x1, x2), (y0, y1, y2) = corners[..., 0].T, corners[..., 1].T
    v0, v1, v2 = values.transpose(1, 2, 0)
    area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
    area = np.where(np.abs(area) < 1e-9, np.inf, area)
    across = ((v1 - v0) * (y2 - y0) - (v2 - v0) * (y1 - y0)) / area
    down = ((v2 - v0) * (x1 - x0) - (v1 - v0) * (x2 - x0)) / area
    return v0 - across * x0 - down * y0, across, down


def _runs(corners: Floats, size: tuple[int, int]) -> tuple[Ints, Ints, Ints, Ints]:
    """Each row of pixels inside each face: the face, the row, the first column and the length."""
    order = np.argsort(corners[..., 1], axis=1)
    x, y = (np.take_along_axis(corners[..., axis], order, axis=1).T for axis in (0, 1))
    top, bottom = (np.ceil(y[end]).clip(0, size[1]).astype(np.int64) for end in (0, 2))
    rows = bottom - top
    face = np.repeat(np.arange(len(rows)), rows)
    row = np.arange(len(face)) - np.repeat(np.cumsum(rows) - rows - top, rows)

    def edge(upper: int, lower: int) -> Floats:
        slope = (x[lower] - x[upper]) / np.maximum(y[lower] - y[upper], 1e-12)
        return np.repeat(x[upper], rows) + np.repeat(slope, rows) * (
            row - np.repeat(y[upper], rows)
        )

    sides = edge(0, 2), np.where(row < np.repeat(y[1], rows), edge(0, 1), edge(1, 2))
    left, right = (
        np.ceil(pick(*sides)).clip(0, size[0]).astype(np.int64) for pick in (np.minimum, np.maximum)
    )
    kept = right > left
    return face[kept], row[kept], left[kept], (right - left)[kept]

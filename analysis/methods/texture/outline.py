"""The size and form of a region in a slice, and a second reader's likely version of it."""

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

from analysis.data.arrays import Flags, Floats

GEOMETRY = (
    "area_mm2",
    "outline_area_mm2",
    "perimeter_mm",
    "perimeter_to_area",
    "circularity",
    "diameter_mm",
    "major_axis_mm",
    "minor_axis_mm",
    "elongation",
    "solidity",
    "convexity",
    "mean_thickness_mm",
    "greatest_thickness_mm",
)
# In pixels: a reader's lean outwards or inwards, and the wobble of the line and its length.
_LEAN, _WOBBLE, _WOBBLE_LENGTH = 0.2, 0.5, 3.0
# By the pixels of a 2 x 2 square that are in the mask: 1 and 2 are above, and 4 and 8 below.
_AREA = np.array([0, 1, 1, 4, 1, 4, 2, 7, 1, 2, 4, 7, 4, 7, 7, 8]) / 8
_CORNERS_CUT = np.array([0, 1, 1, 0, 1, 0, 2, 1, 1, 2, 0, 1, 0, 1, 1, 0])


def geometry(mask: Flags, spacing: tuple[float, float]) -> Floats:
    """The outline is that of marching squares, through the middles of the pixels' edges."""
    height, width = spacing
    padded = np.pad(mask, 1)
    upper = padded[:, :-1] + 2 * padded[:, 1:]
    squares = np.bincount((upper[:-1] + 4 * upper[1:]).ravel(), minlength=16)
    area = squares @ _AREA * height * width
    perimeter = (
        squares @ _CORNERS_CUT * np.hypot(height, width) / 2
        + (squares[3] + squares[12]) * width
        + (squares[5] + squares[10]) * height
    )
    outline = np.concatenate(
        [
            np.argwhere(padded[1:] != padded[:-1]) + np.array([0.5, 0]),
            np.argwhere(padded[:, 1:] != padded[:, :-1]) + np.array([0, 0.5]),
        ]
    )
    hull = ConvexHull(outline * spacing)
    pixels = np.argwhere(mask) * spacing
    centred = pixels - pixels.mean(axis=0)
    minor, major = 4 * np.sqrt(np.linalg.eigvalsh(centred.T @ centred / len(pixels)).clip(0))
    depth = ndimage.distance_transform_edt(padded, spacing).max()
    # In two dimensions a hull's volume is its area, and its area is its perimeter.
    return np.array(
        [
            len(pixels) * height * width,
            area,
            perimeter,
            perimeter / area,
            2 * np.sqrt(np.pi * area) / perimeter,
            pdist(hull.points[hull.vertices]).max(),
            major,
            minor,
            minor / major if major else np.nan,
            area / hull.volume,
            hull.area / perimeter,
            2 * area / perimeter,
            2 * depth - min(spacing),
        ]
    )


def perturbed(mask: Flags, rng: np.random.Generator) -> Flags:
    """The mask with its outline moved smoothly, by about half a pixel. It is never emptied."""
    depth = ndimage.distance_transform_edt
    signed = np.where(mask, depth(np.pad(mask, 1))[1:-1, 1:-1] - 0.5, 0.5 - depth(~mask))
    field = ndimage.gaussian_filter(rng.standard_normal(mask.shape), _WOBBLE_LENGTH, mode="wrap")
    # Smoothing divides the deviation of white noise by this.
    field *= 2 * np.sqrt(np.pi) * _WOBBLE_LENGTH
    moved = signed + _WOBBLE * field + rng.normal(0, _LEAN) > 0
    return moved if moved.any() else mask

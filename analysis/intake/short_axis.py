"""What the masks of a short-axis stack show: that they are a heart's, and that slices are lost."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from analysis.data.masks import Mask
from analysis.methods.geometry.masks import slice_axis

# A whole LV's stack is about 1.1 times as deep as it is wide, and half of one about 0.6 times.
SURELY_SHORT, PERHAPS_SHORT = 0.7, 0.85


def depth_over_width(lv: Sequence[Mask]) -> float | None:
    """Of an LV's masks together; None unless their slices are thick."""
    whole = reduce(Mask.joined, [mask for mask in lv if mask.on_grid_of(lv[0])])
    if (across := slice_axis(whole.affine)) is None:
        return None
    thickness = np.linalg.norm(whole.affine[:3, across])
    counts = np.moveaxis(whole.voxels, across, 0).sum(axis=(1, 2))
    widest_mm2 = counts.max() * 1000 * whole.voxel_ml / thickness
    return float(np.count_nonzero(counts) * thickness / (2 * np.sqrt(widest_mm2 / np.pi)))


def heart_preset(masks: dict[int, Mask]) -> str | None:
    """The preset whose cavity label 2 rings, if the labels are 1, 2 and 3 and just one is so."""
    if set(masks) != {1, 2, 3}:
        return None
    ringed = [
        preset for label, preset in ((3, "acdc"), (1, "mnms")) if _rings(masks[2], masks[label])
    ]
    return ringed[0] if len(ringed) == 1 else None


def _rings(wall: Mask, cavity: Mask) -> bool:
    from scipy.ndimage import binary_fill_holes

    across = slice_axis(wall.affine)
    in_plane = np.zeros((3, 3, 3), bool)
    np.moveaxis(in_plane, 2 if across is None else across, 0)[1] = [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    voxels = wall.voxels
    inside = binary_fill_holes(voxels, in_plane) & ~voxels
    places = np.argwhere(cavity.voxels) + cavity.start - wall.start
    within = places[((places >= 0) & (places < wall.size)).all(axis=1)]
    return bool(inside[tuple(within.T)].sum() > 0.6 * len(places))

"""The mistakes that segmentations make, done on purpose to a mask whose voxels have a spacing."""

import numpy as np
from scipy import ndimage

from analysis.data.arrays import Flags, Floats


def leaked(mask: Flags, spacing: Floats, share: float, rng: np.random.Generator) -> Flags:
    """The mask, spilt out through one spot by this share of its volume."""
    distances = np.where(mask, np.inf, _distances_from_a_spot(mask, spacing, rng))
    added = round(share * np.count_nonzero(mask))
    return mask | (distances <= np.partition(distances, added, axis=None)[added])


def bulged(mask: Flags, spacing: Floats, radius_mm: float, rng: np.random.Generator) -> Flags:
    """The mask with a ball, centred on its surface."""
    return mask | (_distances_from_a_spot(mask, spacing, rng) <= radius_mm)


def truncated(mask: Flags, spacing: Floats, share: float, rng: np.random.Generator) -> Flags:
    """The mask less this share of its volume, cut from one end of its long axis."""
    voxels = np.argwhere(mask)
    along = voxels * spacing @ np.linalg.eigh(np.cov((voxels * spacing).T))[1][:, -1]
    along *= rng.choice([-1, 1])
    kept = mask.copy()
    kept[tuple(voxels[along < np.quantile(along, share)].T)] = False
    return kept


def _distances_from_a_spot(mask: Flags, spacing: Floats, rng: np.random.Generator) -> Floats:
    spot = rng.choice(np.argwhere(mask & ~ndimage.binary_erosion(mask)))
    x, y, z = (
        ((along - at) * step) ** 2
        for along, at, step in zip(
            np.ogrid[tuple(map(slice, mask.shape))], spot, spacing, strict=True
        )
    )
    return np.sqrt(x + y + z)

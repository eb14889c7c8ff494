"""A segmentation, kept as one small mask a label."""

from dataclasses import dataclass, field

import numpy as np

from analysis.data.arrays import Flags, Floats


@dataclass(frozen=True, eq=False)
class Mask:
    """One label's voxels, cropped to them and packed eight to a byte.

    Attributes
    ----------
    start, size
        The crop, in voxels of the whole grid.
    affine : (4, 4)
        From voxels of the whole grid to RAS millimetres.
    """

    bits: np.ndarray
    start: tuple[int, ...]
    size: tuple[int, ...]
    grid: tuple[int, ...]
    affine: Floats

    @property
    def voxels(self) -> Flags:
        return np.unpackbits(self.bits, count=int(np.prod(self.size))).view(bool).reshape(self.size)

    @property
    def crop_affine(self) -> Floats:
        return np.column_stack([self.affine[:, :3], self.affine @ [*self.start, 1]])

    @property
    def voxel_ml(self) -> float:
        return abs(float(np.linalg.det(self.affine[:3, :3]))) / 1000

    @property
    def volume_ml(self) -> float:
        return int(np.bitwise_count(self.bits).sum()) * self.voxel_ml

    def on_grid_of(self, other: "Mask") -> bool:
        return self.grid == other.grid and np.allclose(self.affine, other.affine, 0, 1e-3)

    def joined(self, other: "Mask") -> "Mask":
        """The union with a mask on the same grid."""
        start = np.minimum(self.start, other.start)
        stop = np.maximum(np.add(self.start, self.size), np.add(other.start, other.size))
        voxels = np.zeros(stop - start, bool)
        for mask in (self, other):
            corner = mask.start - start
            voxels[tuple(map(slice, corner, corner + mask.size))] |= mask.voxels
        return Mask(
            np.packbits(voxels), tuple(start.tolist()), voxels.shape, self.grid, self.affine
        )


@dataclass(frozen=True, eq=False)
class LabelMap:
    masks: dict[int, Mask]
    label_names: dict[int, str] = field(default_factory=dict)

"""Laying masks on their image, choosing the slice, and taking its texture."""

import zlib
from dataclasses import dataclass
from itertools import product

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints
from analysis.data.features import Slice
from analysis.data.masks import Mask
from analysis.errors import InputError
from analysis.intake.formats.images import open_image
from analysis.intake.images.finding import ImageFile
from analysis.intake.spec import SliceRule
from analysis.methods.texture.extraction import cropped, texture_features
from analysis.methods.texture.outline import perturbed

SIMULATED_READINGS = (2, 3)
# As a share of a pixel. Headers hold single-precision numbers, and tools round them.
_MOST_MISALIGNED = 0.1
_THICK_SLICE = 1.2


@dataclass(frozen=True)
class Sitting:
    """One image of a subject, and its masks by region and reading.

    A middle slice is that of the region `guide`, or else of all regions together.
    """

    subject: str
    file: str
    image: ImageFile
    frame: int
    masks: dict[tuple[str, int], Mask]
    guide: str


@dataclass(frozen=True)
class Measured:
    """`values` are by region and reading, and `slices` by region."""

    values: dict[tuple[str, int], Floats]
    slices: dict[str, Slice]
    problems: list[str]


def placement(mask: Mask, image: ImageFile) -> Ints:
    """(3, 4), from the mask's voxels to the image's. It may be flipped, permuted or cropped.

    An InputError says what is wrong, worded to follow the mask's name.
    """
    grid, shape = np.array(mask.grid), np.array(image.shape[:3])
    steps = np.rint(np.linalg.solve(image.affine, mask.affine)[:3]).astype(int)
    # A lone slice's thickness is anybody's guess.
    steps[:, :3] *= grid > 1
    corners = np.array([(*corner, 1) for corner in product(*((0, n - 1) for n in grid))]).T
    landed = steps @ corners
    where = image.affine[:3, :3] @ landed + image.affine[:3, 3:]
    off = np.linalg.norm(where - (mask.affine @ corners)[:3], axis=0).max()
    tolerance = _MOST_MISALIGNED * _spacing(image)[shape > 1].min(initial=np.inf)
    is_regular = np.array_equal(np.abs(steps[:, :3]).sum(axis=0), grid > 1)
    if is_regular and off <= tolerance and landed.min() >= 0 and (shape > landed.T).all():
        return steps
    if sorted(grid) != sorted(shape):
        sizes = (" x ".join(map(str, own)) for own in (grid, shape))
        raise InputError("has {} voxels, which are not among its image's {}".format(*sizes))
    centres = mask.affine @ [*(grid - 1) / 2, 1], image.affine @ [*(shape - 1) / 2, 1]
    if (apart := np.linalg.norm(np.subtract(*centres))) > tolerance:
        raise InputError(f"lies {apart:.3g} mm from its image")
    raise InputError("has voxels of another size or direction than its image's")


def with_pixels(
    sitting: Sitting, rule: SliceRule, simulate: bool
) -> tuple[Sitting, Floats | str, SliceRule, bool]:
    """What `measure` takes. The image is read apart, since a cluster may not see its file."""
    try:
        return sitting, open_image(sitting.image.path).voxels()[..., sitting.frame], rule, simulate
    except InputError as problem:
        return sitting, f"{sitting.file} {problem}. Export it again.", rule, simulate


def measure(sitting: Sitting, volume: Floats | str, rule: SliceRule, simulate: bool) -> Measured:
    """With `simulate`, perturbed masks give the repeat readings. Text is why no image was read."""
    if isinstance(volume, str):
        return Measured({}, {}, [volume])
    voxels = {key: _voxels(mask, sitting.image) for key, mask in sitting.masks.items()}
    main = {region: own for (region, reading), own in voxels.items() if reading == 1}
    everything = np.concatenate(list((main or voxels).values()))
    axis = _slice_axis(sitting.image, everything)
    found = Measured({}, {}, [])
    for (region, reading), own in voxels.items():
        guide = main.get(sitting.guide, everything) if rule == "middle" else main.get(region, own)
        index = _chosen_slice(guide[:, axis], rule)
        if index not in own[:, axis] and (reading > 1 or np.ptp(own[:, axis]) == 0):
            # The reader chose another slice, which is part of how readings differ.
            index = _chosen_slice(own[:, axis], rule)
        if index not in own[:, axis]:
            found.problems.append(f"{region} is not on the {rule} slice of {sitting.file}.")
            continue
        mask = np.zeros(np.delete(volume.shape, axis), bool)
        mask[tuple(np.delete(own[own[:, axis] == index], axis, axis=1).T)] = True
        cut = cropped(_upright(np.moveaxis(volume, axis, 0)[index], mask, sitting.image, axis))
        found.values[region, reading] = texture_features(cut)
        if reading == 1:
            found.slices[region] = cut
        for repeat in SIMULATED_READINGS if simulate else ():
            # Seeded by name, so that no subject's values depend on who else is in the cohort.
            rng = np.random.default_rng(
                [zlib.crc32(f"{sitting.subject} {region}".encode()), repeat]
            )
            moved = Slice(cut.image, perturbed(cut.mask, rng), cut.spacing)
            found.values[region, repeat] = texture_features(moved)
    return found


def _spacing(image: ImageFile) -> Floats:
    return np.linalg.norm(image.affine[:3, :3], axis=0)


def _voxels(mask: Mask, image: ImageFile) -> Ints:
    steps = placement(mask, image)
    return (np.argwhere(mask.voxels) + mask.start) @ steps[:, :3].T + steps[:, 3]


def _slice_axis(image: ImageFile, voxels: Ints) -> int:
    """The axis across the only slice, or across thick slices, or else from foot to head."""
    spacing = _spacing(image)
    for flat in (np.array(image.shape[:3]) == 1, np.ptp(voxels, axis=0) == 0):
        if flat.sum() == 1:
            return int(flat.argmax())
    if spacing.max() > _THICK_SLICE * np.median(spacing):
        return int(spacing.argmax())
    return int(np.abs(image.affine[2, :3] / spacing).argmax())


def _chosen_slice(indices: Ints, rule: SliceRule) -> int:
    """Of two that are as near the middle, the larger; of two that are as large, the nearer."""
    slices, areas = np.unique(indices, return_counts=True)
    off_centre = np.abs(2 * slices - slices[0] - slices[-1])
    keys = (-areas, off_centre) if rule == "middle" else (off_centre, -areas)
    return int(slices[np.lexsort(keys)[0]])


def _upright(pixels: Floats, mask: Flags, image: ImageFile, axis: int) -> Slice:
    """The slice as a radiologist sees it, so that a direction means the same in every file."""
    from nibabel.orientations import io_orientation

    along = np.delete(io_orientation(image.affine), axis, axis=0)
    # Rows run down the body or to its back, and columns to its left or its back.
    order = np.argsort(-along[:, 0])
    flips = tuple(np.flatnonzero(along[order, 1] > 0).tolist())
    height, width = np.delete(_spacing(image), axis)[order].tolist()
    pixels, mask = pixels.transpose(order), mask.transpose(order)
    return Slice(np.flip(pixels, flips), np.flip(mask, flips), (height, width))

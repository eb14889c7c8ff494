"""Turning one piece into a clean surface in mm, wound outwards, ready to be registered."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints
from analysis.data.masks import Mask
from analysis.data.shapes import NO_FACES, Mesh
from analysis.methods.geometry.closure import close_surface
from analysis.methods.geometry.masks import (
    filled,
    largest_shell,
    mask_surface,
    pieces_of,
    slice_axis,
    tight,
)
from analysis.methods.geometry.surface import volumes_and_areas
from analysis.methods.geometry.triangles import (
    enclosed_volume,
    face_vectors,
    lengths,
    without_unused,
)

# A second kidney is at least this share of the first; anything smaller is a speck.
_SMALLEST_TWIN = 0.1


@dataclass(frozen=True)
class Surface:
    """
    Attributes
    ----------
    source_ml
        The volume before cleaning.
    lost_share
        The share of that volume in pieces apart from the main one.
    side
        Of a paired organ: "left", "right", or "alone" where its twin isn't there to tell.
    """

    vertices: Floats
    faces: Ints
    source_ml: float
    volume_ml: float
    area_cm2: float
    cleaned_ml: float = 0.0
    lost_share: float = 0.0
    is_cut: bool = False
    side: str = ""
    problem: str = ""


@dataclass(frozen=True)
class Treatment:
    """`waist` is set for a paired organ: how wide the two may be joined, against their girth."""

    vertices: int
    waist: float = 0.0
    is_ventricle: bool = False
    keep_all_pieces: bool = False


def surfaces_of(content: Mesh | Mask, treatment: Treatment) -> list[Surface]:
    """One surface, or two for a paired organ. A failure is a surface with a problem."""
    try:
        if isinstance(content, Mesh):
            return [_of_mesh(content)]
        if not treatment.waist:
            return [_of_voxels(content.voxels, content, treatment)]
        return [
            replace(_of_voxels(voxels, content, treatment), side=side)
            for side, voxels in _sides(content, treatment.waist).items()
        ]
    except (ValueError, IndexError, RuntimeError, ArithmeticError):
        return [Surface(np.empty((0, 3)), NO_FACES, 0, 0, 0, problem="gives no surface")]


def _of_mesh(mesh: Mesh) -> Surface:
    closure = close_surface(mesh.vertices, mesh.faces)
    (volume,), (area,) = volumes_and_areas(mesh.vertices[None], closure)
    whole = without_unused(mesh.vertices, closure.faces)
    vertices, faces = largest_shell(*whole)
    lost = 1 - lengths(face_vectors(vertices, faces)).sum() / area
    return Surface(
        vertices,
        faces.astype(np.int32),
        volume / 1000,
        volume / 1000,
        area / 100,
        lost_share=max(0, lost),
    )


def _of_voxels(voxels: Flags, mask: Mask, treatment: Treatment) -> Surface:
    main = voxels if treatment.keep_all_pieces else pieces_of(voxels, 1)[0]
    solid, affine = tight(main, mask.crop_affine)
    corner = np.rint(np.linalg.solve(mask.affine, affine[:, 3])[:3])
    touches = (corner == 0) | (corner + solid.shape == mask.grid)
    if treatment.is_ventricle:
        # A short-axis stack is planned to end where the ventricles do.
        across = slice_axis(affine)
        touches[2 if across is None else across] = False
    solid = solid if treatment.keep_all_pieces else filled(solid)
    vertices, faces = mask_surface(solid, affine, max(3000, 2 * treatment.vertices))
    if not treatment.keep_all_pieces:
        vertices, faces = largest_shell(vertices, faces)
    source, kept, whole = (np.count_nonzero(part) * mask.voxel_ml for part in (voxels, main, solid))
    volume = enclosed_volume(vertices, faces) / 1000
    return Surface(
        vertices.astype(np.float32),
        faces.astype(np.int32),
        source_ml=source,
        volume_ml=volume,
        area_cm2=float(lengths(face_vectors(vertices, faces)).sum()) / 100,
        cleaned_ml=(source - kept) + (whole - kept),
        lost_share=max(0.0, 1 - kept / source * min(1, volume / whole)),
        is_cut=bool(touches.any()),
    )


def _sides(mask: Mask, widest_waist: float) -> dict[str, Flags]:
    """Part a pair of organs at the sagittal plane where there is least of them."""
    voxels, to_x = mask.voxels, mask.crop_affine[0]
    grids = np.ogrid[tuple(map(slice, voxels.shape))]
    x = to_x[0] * grids[0] + to_x[1] * grids[1] + to_x[2] * grids[2]
    width = 2 * np.abs(to_x[:3]).max()
    slabs = ((x[voxels] - x[voxels].min()) / width).astype(int)
    counts = np.bincount(slabs)
    before = np.cumsum(counts) - counts
    smaller_side = np.minimum(before, counts.sum() - before - counts)
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    depth = np.where(
        smaller_side > _SMALLEST_TWIN * (counts.sum() - smaller_side), counts / peaks, 1
    )
    if depth.min() > widest_waist:
        return {"alone": voxels}
    waist = np.flatnonzero(depth == depth.min())
    is_right = x > x[voxels].min() + width * (waist[len(waist) // 2] + 0.5)
    return {"left": voxels & ~is_right, "right": voxels & is_right}

"""Sorting one structure's pieces: those in correspondence, those to register, and the doubtful."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.inspection import Inspection, Status
from analysis.data.shapes import Mesh
from analysis.errors import InputError, listing
from analysis.intake.pieces import Piece
from analysis.methods.geometry.defects import find_defects

# The smallest slip of a unit is a factor of ten.
_ODD_GAP = 4.0
_ODD_GAP_IN_A_CROWD, _CROWD = 2.0, 10
_ODD_EDGE, _ODD_LANDMARK, _ODD_TANGLE = 6.0, 3.0, 2.0


@dataclass(frozen=True)
class Sorted:
    """`doubted` are left out on suspicion, and the user may keep them; `refused` can't be used."""

    corresponding: list[tuple[Piece, Mesh]] = field(default_factory=list)
    to_register: list[Piece] = field(default_factory=list)
    doubted: list[Inspection] = field(default_factory=list)
    refused: list[Inspection] = field(default_factory=list)


def sort_pieces(pieces: list[Piece], trusted: Collection[str], register_all: bool) -> Sorted:
    meshes = [(piece, piece.content) for piece in pieces if isinstance(piece.content, Mesh)]
    meshes = [(piece, mesh) for piece, mesh in meshes if mesh.ordered]
    kinds = _kinds([mesh for _, mesh in meshes])
    usual, count = Counter(kinds).most_common(1)[0] if kinds else ((0, 0), 0)
    alike = [pair for pair, kind in zip(meshes, kinds, strict=True) if kind == usual]
    are_landmarks = bool(alike) and not alike[0][1].faces.size
    if count <= len(pieces) / 2 and are_landmarks:
        counts = listing(dict.fromkeys(f"{size:,}" for size, _ in kinds))
        raise InputError(
            f"{listing((piece.file for piece in pieces), 3)} hold {counts} points. Landmarks are "
            "compared one by one, so each subject needs the same ones, in the same order."
        )
    if count <= len(pieces) / 2 or (register_all and not are_landmarks):
        alike = []
    found, files = Sorted(), {piece.file for piece, _ in alike}
    for piece in pieces:
        if piece.file in files:
            continue
        if are_landmarks or (isinstance(piece.content, Mesh) and not piece.content.faces.size):
            size = len(piece.content.vertices) if isinstance(piece.content, Mesh) else "no"
            why = f"{piece.file} has {size} points, unlike the others. Give it the same ones."
            found.refused.append(Inspection(*piece.name, "missing", why))
        else:
            found.to_register.append(piece)
    for (piece, mesh), doubt in zip(alike, doubts_about([mesh for _, mesh in alike]), strict=True):
        if doubt and piece.name.subject not in trusted:
            found.doubted.append(Inspection(*piece.name, doubt[0], f"{piece.file} {doubt[1]}"))
        else:
            found.corresponding.append((piece, mesh))
    return found


def wrong_scales(sizes: Floats, gap: float = _ODD_GAP) -> list[tuple[Status, str] | None]:
    """Which sizes, relative to the usual one, are in another unit.

    A cohort may span a tenfold range, but a slip of the unit leaves a gap in it.
    """
    ordered = np.sort(np.append(sizes, 1))
    edges = ordered[1:][ordered[1:] > gap * ordered[:-1]]
    is_odd = np.digitize(sizes, edges) != np.digitize(1, edges)
    return [
        ("wrong scale", f"is {size:.2g} times the usual size. Check its unit or spacing.")
        if odd
        else None
        for size, odd in zip(sizes, is_odd, strict=True)
    ]


def wrong_areas(areas: Floats, usual: float | None = None) -> list[tuple[Status, str] | None]:
    """The same for surfaces that may have lost their voxel spacing, by their areas."""
    sizes = np.sqrt(areas / (usual or np.quantile(areas, 0.5, method="higher") or 1))
    # A lost slice thickness leaves a smaller gap than a wrong unit. It takes a crowd to see.
    return wrong_scales(sizes, _ODD_GAP_IN_A_CROWD if len(sizes) >= _CROWD else _ODD_GAP)


MIRRORED: tuple[Status, str] = (
    "mirrored",
    "is a mirror image of the others. Check its side and axes.",
)


def _kinds(meshes: list[Mesh]) -> list[tuple[int, int]]:
    """Each mesh's vertex count and a hash of its triangles, whatever their order and winding."""
    hashes: dict[int, int] = {}
    for mesh in meshes:
        if id(mesh.faces) not in hashes:
            corners = np.sort(mesh.faces, axis=1)
            hashes[id(mesh.faces)] = hash(corners[np.lexsort(corners.T)].tobytes())
    return [(len(mesh.vertices), hashes[id(mesh.faces)]) for mesh in meshes]


def doubts_about(meshes: list[Mesh]) -> list[tuple[Status, str] | None]:
    if len(meshes) < 3:
        return [None] * len(meshes)
    faces = meshes[0].faces
    defects = find_defects(np.stack([mesh.vertices for mesh in meshes]), faces)
    scales = wrong_scales(defects.size)
    strays = defects.stretch > (_ODD_EDGE if faces.size else _ODD_LANDMARK)

    def doubt(row: int) -> tuple[Status, str] | None:
        if not strays[row] and (odd := scales[row]):
            return odd
        if defects.mirrored[row] and not strays[row]:
            return MIRRORED
        if defects.tangle[row] > _ODD_TANGLE:
            return "poor fit", "has its vertices in another order, or one far off. Check the file."
        return (
            ("poor fit", "has a point far off the shape. Check the file.") if strays[row] else None
        )

    return list(map(doubt, range(len(meshes))))

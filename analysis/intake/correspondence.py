"""Checking that one structure's meshes correspond, and leaving out those that don't."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.shapes import Mesh
from analysis.errors import InputError, listing
from analysis.methods.geometry.defects import find_defects

# No cohort spans these, and the smallest slip of a unit is a factor of ten.
_ODD_SIZE = 5.0
_ODD_STRETCH, _ODD_TANGLE = 6.0, 2.0


@dataclass(frozen=True)
class Stack:
    """The files that correspond, their vertices, one of their meshes, and why others were refused.

    `doubted` holds those refused files that the user may choose to keep.
    """

    files: list[str]
    vertices: Floats
    example: Mesh
    refused: dict[str, str]
    doubted: list[str]


def stack_corresponding(meshes: Mapping[str, Mesh], trusted: Collection[str]) -> Stack:
    kinds = _kinds(meshes)
    usual, count = Counter(kinds.values()).most_common(1)[0]
    files = [file for file in meshes if kinds[file] == usual]
    if count <= len(meshes) / 2:
        other = next(file for file in meshes if kinds[file] != usual)
        raise InputError(
            f"The meshes aren't in correspondence: {_mismatch(other, meshes[other], usual[0])} "
            f"{files[0]}, and no layout is shared by most of the {len(meshes):,} meshes like it. "
            "Shapes are compared vertex by vertex, so register them all to one template first. "
            "If these are different structures, correct the names."
        )
    refused = {
        file: (
            f"{_mismatch(file, mesh, usual[0])} the {count:,} others. "
            "Register it to their template."
        )
        for file, mesh in meshes.items()
        if kinds[file] != usual
    }
    example = meshes[files[0]]
    vertices = np.stack([meshes[file].vertices for file in files])
    doubts = _doubts(files, vertices, example) if len(files) > 2 else {}
    doubts = {file: doubt for file, doubt in doubts.items() if file not in trusted}
    if len(doubts) == len(files):
        raise InputError(f"No mesh looks like the others. {listing(doubts.values(), 2)}")
    sound = [file not in doubts for file in files]
    files = [file for file in files if file not in doubts]
    vertices = vertices[sound] if doubts else vertices
    return Stack(files, vertices, example, refused | doubts, list(doubts))


def _kinds(meshes: Mapping[str, Mesh]) -> dict[str, tuple[int, int]]:
    """Each file's vertex count and a hash of its triangles, whatever their order and winding."""
    hashes: dict[int, int] = {}
    for mesh in meshes.values():
        if id(mesh.faces) not in hashes:
            corners = np.sort(mesh.faces, axis=1)
            hashes[id(mesh.faces)] = hash(corners[np.lexsort(corners.T)].tobytes())
    return {file: (len(mesh.vertices), hashes[id(mesh.faces)]) for file, mesh in meshes.items()}


def _mismatch(file: str, mesh: Mesh, usual_count: int) -> str:
    if len(mesh.vertices) == usual_count:
        return f"{file} joins its vertices by other triangles than"
    return f"{file} has {len(mesh.vertices):,} vertices against {usual_count:,} in"


def _doubts(files: list[str], vertices: Floats, example: Mesh) -> dict[str, str]:
    defects = find_defects(vertices, example.faces)
    doubts = {}
    for row, file in enumerate(files):
        if (
            not 1 / _ODD_SIZE < defects.size[row] < _ODD_SIZE
            and defects.stretch[row] < _ODD_STRETCH
        ):
            doubts[file] = (
                f"{file} is {defects.size[row]:.2g} times the usual size. Check its unit."
            )
        elif defects.tangle[row] > _ODD_TANGLE:
            doubts[file] = f"{file} has its vertices in another order. Register it to the template."
        elif defects.stretch[row] >= _ODD_STRETCH:
            doubts[file] = f"{file} has a vertex far off the surface. Check the mesh."
        elif defects.mirrored[row]:
            doubts[file] = f"{file} is a mirror image of the others. Check its side and axes."
    return doubts

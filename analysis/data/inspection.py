"""What an import found of each subject's structures, and the surfaces and masks that it read."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.masks import Mask
from analysis.data.shapes import NO_FACES, Mesh

Status = Literal[
    "complete",
    "missing",
    "cut off",
    "fragmented",
    "mirrored",
    "wrong scale",
    "poor fit",
    "impossible",
]
Place = tuple[str, str, str]
"""A subject, a structure and a phase."""


@dataclass(frozen=True)
class Inspection:
    """Meshes that came in correspondence, and are sound, have none.

    Attributes
    ----------
    volume_ml, area_cm2
        Of the source, before any registration. For a mask, the volume is the voxel count's.
    cleaned_ml
        The volume of the specks removed and the holes filled.
    fit_mm
        The symmetric mean distance between the registered and the original surface.
    measured_only
        The structure has no shape in common across subjects, and was not registered.
    """

    subject: str
    structure: str
    phase: str
    status: Status = "complete"
    detail: str = ""
    volume_ml: float | None = None
    area_cm2: float | None = None
    cleaned_ml: float | None = None
    fit_mm: float | None = None
    folded_percent: float | None = None
    measured_only: bool = False

    @property
    def place(self) -> Place:
        return self.subject, self.structure, self.phase


@dataclass(frozen=True, eq=False, repr=False)
class Originals:
    """Surfaces before registration, end to end. `ends` says where each one's rows stop."""

    places: tuple[Place, ...]
    ends: tuple[tuple[int, int], ...]
    vertices: Floats
    faces: Ints
    digest: str

    @classmethod
    def of(cls, meshes: Mapping[Place, Mesh]) -> "Originals":
        vertices = np.concatenate(
            [np.empty((0, 3)), *(m.vertices for m in meshes.values())], dtype="f4"
        )
        small = all(len(mesh.vertices) <= 2**16 for mesh in meshes.values())
        faces = [NO_FACES, *(mesh.faces for mesh in meshes.values())]
        ends = np.cumsum([(len(m.vertices), len(m.faces)) for m in meshes.values()], axis=0)
        digest = hashlib.sha256(repr(list(meshes)).encode() + vertices.tobytes()).hexdigest()
        packed = np.concatenate(faces, dtype="u2" if small else "i4", casting="unsafe")
        return cls(tuple(meshes), tuple(map(tuple, ends.tolist())), vertices, packed, digest)

    def get(self, place: Place) -> Mesh | None:
        if (row := self._rows.get(place)) is None:
            return None
        vertices, faces = map(slice, self.ends[row - 1] if row else (0, 0), self.ends[row])
        return Mesh(np.array(self.vertices[vertices]), np.array(self.faces[faces], np.int32))

    @cached_property
    def _rows(self) -> dict[Place, int]:
        return {place: row for row, place in enumerate(self.places)}


@dataclass(frozen=True, eq=False, repr=False)
class Masks:
    """The masks that surfaces were made from, end to end.

    A row of `frames` holds a mask's start, size, grid and affine, and where its bits stop.
    """

    places: tuple[Place, ...]
    frames: Floats
    bits: np.ndarray
    digest: str

    @classmethod
    def of(cls, masks: Mapping[Place, Mask]) -> "Masks":
        ends = np.cumsum([len(mask.bits) for mask in masks.values()])
        boxes = [(*own.start, *own.size, *own.grid, *own.affine.ravel()) for own in masks.values()]
        frames = np.column_stack([boxes, ends])
        bits = np.concatenate([mask.bits for mask in masks.values()])
        content = repr(list(masks)).encode() + frames.tobytes() + bits.tobytes()
        return cls(tuple(masks), frames, bits, hashlib.sha256(content).hexdigest())

    @property
    def affines(self) -> Floats:
        return self.frames[:, 9:-1].reshape(-1, 4, 4)

    def get(self, place: Place) -> Mask | None:
        if place not in self.places:
            return None
        row = self.places.index(place)
        frame, first = self.frames[row], int(self.frames[row - 1, -1]) if row else 0
        start, size, grid = map(tuple, frame[:9].astype(int).reshape(3, 3).tolist())
        bits = np.array(self.bits[first : int(frame[-1])])
        return Mask(bits, start, size, grid, np.array(self.affines[row]))

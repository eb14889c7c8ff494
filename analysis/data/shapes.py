"""A single mesh, and a cohort's meshes of one structure in correspondence."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.roles import Role
from analysis.data.stacks import slices
from analysis.errors import InputError


@dataclass(frozen=True, eq=False)
class Mesh:
    """One file's surface, in the file's own vertex order and unit. Landmarks have no faces.

    `ordered` is false for a format that doesn't number its vertices. `space` is the file's own
    word on its axes, if it has one.
    """

    vertices: Floats
    faces: Ints
    face_labels: Ints | None = None
    label_names: dict[int, str] = field(default_factory=dict)
    ordered: bool = True
    space: str = ""


NO_FACES = np.empty((0, 3), np.int32)
Handedness = Literal["true", "mirrored"]


@dataclass(frozen=True, eq=False, repr=False)
class ShapeSet:
    """One structure at one phase, for the subjects who have it.

    Attributes
    ----------
    phase
        Empty in a study without phases.
    vertices : (n_subjects, n_vertices, 3)
        In mm. Vertex k is the same anatomical point in every subject.
    faces : (n_faces, 3)
        Empty for landmarks.
    body
        Structures of one body are aligned together, so they keep their places in it.
    digest
        A hash of the ids and arrays. It is stored, so that opening a study reads no vertices.
    handedness
        Whether these are a true heart's coordinates or its mirror image's, if the user has said.
    """

    structure: str
    phase: str
    ids: tuple[str, ...]
    vertices: Floats
    faces: Ints
    role: Role
    body: str
    digest: str = ""
    handedness: Handedness | None = None

    def __post_init__(self) -> None:
        shape = self.vertices.shape
        if len(shape) != 3 or shape[0] != len(self.ids) or shape[2] != 3:
            raise InputError(
                f"The vertices of {self.name} have the shape {shape}. "
                f"Give an array of ({len(self.ids)} subjects, vertices, 3)."
            )
        if len(set(self.ids)) != len(self.ids):
            raise InputError(f"{self.name} holds a subject twice. Give each subject its own id.")
        faces = self.faces
        if faces.shape[1:] != (3,) or ((faces < 0) | (faces >= shape[1])).any():
            raise InputError(
                f"The faces of {self.name} must be an array of (triangles, 3) "
                f"with vertex numbers from 0 to {shape[1] - 1}."
            )
        if not self.digest:
            digest = hashlib.sha256(repr(self.ids).encode())
            for rows in slices(shape[0], 3 * shape[1]):
                if not np.isfinite(own := self.vertices[rows]).all():
                    raise InputError(f"{self.name} has coordinates that are NaN or infinite.")
                digest.update(np.ascontiguousarray(own).ravel().data)
            digest.update(np.ascontiguousarray(faces).ravel().data)
            object.__setattr__(self, "digest", digest.hexdigest())
        self.vertices.flags.writeable = self.faces.flags.writeable = False

    @property
    def name(self) -> str:
        return f"{self.structure}_{self.phase}" if self.phase else self.structure

    def of(self, subjects: tuple[str, ...]) -> Floats:
        """The vertices of these subjects, in their order."""
        return self.vertices if subjects == self.ids else self.vertices[self.rows_of(subjects)]

    def rows_of(self, subjects: tuple[str, ...]) -> Ints:
        return np.array([self._rows[subject] for subject in subjects], int)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {subject: row for row, subject in enumerate(self.ids)}

    def __repr__(self) -> str:
        return f"<ShapeSet {self.name}: {len(self.ids)} x {self.vertices.shape[1]} vertices>"


def body_of(structure: str, role: Role) -> str:
    return structure if role in ("other", "lesion") else "heart"

"""Splitting a mesh with labelled parts into structures."""

import re
from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Ints
from analysis.data.roles import role_from_name
from analysis.data.shapes import Mesh
from analysis.intake.spec import ImportSpec


@dataclass(frozen=True)
class Part:
    """`vertices` index the whole mesh, and `faces` index `vertices`.

    A part that is `attached` keeps its place among the others in alignment.
    """

    name: str
    vertices: Ints
    faces: Ints
    attached: bool


def labelled_parts(mesh: Mesh, spec: ImportSpec) -> list[Part]:
    """The parts that should become structures; none if the mesh should stay whole.

    Labels also mark regions of one surface, such as AHA segments, which have no volume of their
    own. So unless the user says, only parts that are apart, or are a heart's surfaces, are split.
    """
    if mesh.face_labels is None or spec.split_parts is False:
        return []
    names = mesh.label_names | spec.labels
    labels = mesh.face_labels
    named = {
        label: _plain(names.get(label, f"part_{label}")) for label in np.unique(labels).tolist()
    }
    pieces = {}
    for name in dict.fromkeys(named.values()):
        own = np.isin(labels, [label for label in named if named[label] == name])
        pieces[name] = np.unique(mesh.faces[own], return_inverse=True)
    apart = sum(len(used) for used, _ in pieces.values()) == len(np.unique(mesh.faces))
    cardiac = sum(role_from_name(name) not in ("other", "heart") for name in pieces) >= 2
    if not (spec.split_parts or spec.labels or apart or cardiac):
        return []
    attached = not (apart and names)
    return [
        Part(name, used, faces.astype(np.int32), attached) for name, (used, faces) in pieces.items()
    ]


def _plain(name: str) -> str:
    return re.sub(r"\s+", "_", name.strip()).lower() or "part"

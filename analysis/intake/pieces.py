"""Splitting what the files hold into pieces: one structure of one subject at one phase."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.masks import LabelMap, Mask
from analysis.data.roles import VENTRICULAR, role_from_name
from analysis.data.shapes import Mesh
from analysis.intake.formats import Shape
from analysis.intake.naming import UNNAMED, FileName
from analysis.intake.spec import ImportSpec


@dataclass(frozen=True)
class Piece:
    """`whole` names the mesh that a part must keep its place in; it is empty for anything else."""

    name: FileName
    file: str
    content: Mesh | Mask
    whole: str = ""
    label: int | None = None


@dataclass(frozen=True)
class _Part:
    """`vertices` index the whole mesh, and `faces` index `vertices`."""

    name: str
    vertices: Ints
    faces: Ints
    attached: bool

    def of(self, whole: Floats) -> Floats:
        # A run of vertices needs no copy, which for a biobank saves gigabytes.
        first, last = self.vertices[0], self.vertices[-1]
        is_run = last - first + 1 == len(self.vertices)
        return whole[first : last + 1] if is_run else whole.take(self.vertices, axis=0)


def split_into_pieces(
    shapes: Mapping[str, Shape],
    names: Mapping[str, FileName],
    spec: ImportSpec,
    labels: dict[int, str],
) -> Iterator[Piece]:
    """`labels` are the cohort's own names. A file's overrule them, and the spec's overrule both."""
    qualified = len({names[file].structure for file in shapes}) > 1
    numbers: dict[str, set[int]] = defaultdict(set)
    for file, shape in shapes.items():
        if isinstance(shape, LabelMap):
            numbers[names[file].structure] |= set(shape.masks)
    parts_of: dict[tuple[int, int, str], list[_Part]] = {}
    for file, shape in shapes.items():
        name, known = names[file], labels | shape.label_names | spec.labels
        prefix = f"{name.structure}_" if qualified and name.structure != UNNAMED else ""
        if isinstance(shape, LabelMap):
            lone = len(numbers[name.structure]) == 1 and len(shape.label_names) < 2
            joined: dict[str, Mask] = {}
            first_label: dict[str, int] = {}
            for label, mask in shape.masks.items():
                by_path = lone and (name.structure != UNNAMED or label not in known)
                structure = (
                    name.structure
                    if by_path
                    else _plain(known.get(label, f"{prefix}label_{label}"))
                )
                joined[structure] = joined[structure].joined(mask) if structure in joined else mask
                first_label.setdefault(structure, label)
            for structure, mask in joined.items():
                yield Piece(
                    name._replace(structure=structure), file, mask, label=first_label[structure]
                )
            continue
        key = id(shape.faces), id(shape.face_labels), repr(shape.label_names)
        if key not in parts_of:
            parts_of[key] = _labelled_parts(shape, known, spec)
        if not parts_of[key]:
            yield Piece(name, file, shape)
        for part in parts_of[key]:
            mesh = Mesh(part.of(shape.vertices), part.faces)
            whole = name.structure if part.attached else ""
            yield Piece(name._replace(structure=prefix + part.name), file, mesh, whole)


def with_ed_and_es(pieces: list[Piece], cavity: str) -> list[Piece]:
    """Name the frames ED and ES, where each subject was segmented at just two of them."""
    volumes: dict[str, dict[str, float]] = defaultdict(dict)
    for piece in pieces:
        if piece.name.structure == cavity and isinstance(piece.content, Mask):
            volumes[piece.name.subject][piece.name.phase] = piece.content.volume_ml
    frames = all(phase.lower().startswith("fr") for own in volumes.values() for phase in own)
    if not frames or max(map(len, volumes.values()), default=0) != 2:
        return pieces
    phases = {
        (subject, frame): phase
        for subject, own in volumes.items()
        if len(own) == 2
        for frame, phase in zip(sorted(own, key=own.__getitem__), ("ES", "ED"), strict=True)
    }
    return [
        replace(
            p, name=p.name._replace(phase=phases.get((p.name.subject, p.name.phase), p.name.phase))
        )
        for p in pieces
    ]


def _labelled_parts(mesh: Mesh, names: dict[int, str], spec: ImportSpec) -> list[_Part]:
    """The parts that should become structures; none if the mesh should stay whole.

    Labels also mark regions of one surface, such as AHA segments, which have no volume of their
    own. So unless the user says, only parts that are apart, or are a heart's surfaces, are split.
    """
    if mesh.face_labels is None or spec.split_parts is False:
        return []
    labels = mesh.face_labels
    named = {n: _plain(names.get(n, f"part_{n}")).lower() for n in np.unique(labels).tolist()}
    parts = {}
    for name in dict.fromkeys(named.values()):
        own = np.isin(labels, [label for label in named if named[label] == name])
        parts[name] = np.unique(mesh.faces[own], return_inverse=True)
    apart = sum(len(used) for used, _ in parts.values()) == len(np.unique(mesh.faces))
    cardiac = sum(role_from_name(name) in (None, *VENTRICULAR) for name in parts) >= 2
    if not (spec.split_parts or spec.labels or apart or cardiac):
        return []
    attached = not (apart and names)
    return [
        _Part(name, used, faces.astype(np.int32), attached) for name, (used, faces) in parts.items()
    ]


def _plain(name: str) -> str:
    return re.sub(r"\s+", "_", name.strip()) or "part"

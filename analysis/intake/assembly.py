"""From named meshes to shape sets, in mm, with roles."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from analysis.data.names import find_name, natural_order
from analysis.data.roles import END_DIASTOLE, END_SYSTOLE, ROLES, Role, role_from_name
from analysis.data.shapes import Mesh, ShapeSet, body_of
from analysis.data.study import Exclusion
from analysis.errors import InputError, listing
from analysis.intake.correspondence import Stack, stack_corresponding
from analysis.intake.hearts import end_phases, epicardium_role
from analysis.intake.naming import UNNAMED, FileName
from analysis.intake.parts import Part, labelled_parts
from analysis.intake.spec import MILLIMETRES, ImportSpec, Unit
from analysis.methods.geometry.defects import radius

# As root mean square radii. An adult ventricle's is about 35 mm, and a newborn's about 12 mm.
_METRES_BELOW, _VENTRICLE_CM_BELOW = 0.3, 8.0


@dataclass(frozen=True)
class Assembly:
    """
    Attributes
    ----------
    inferred_names
        A structure's name -> its name before the user's renaming.
    doubted
        Subjects who were left out on suspicion, and whom the user may keep.
    """

    sets: tuple[ShapeSet, ...]
    unit: Unit
    inferred_names: dict[str, str]
    has_labels: bool
    is_split: bool
    excluded: tuple[Exclusion, ...]
    doubted: tuple[str, ...]
    notes: tuple[str, ...]


def assemble(
    meshes: Mapping[str, Mesh], names: Mapping[str, FileName], spec: ImportSpec
) -> Assembly:
    groups, excluded = _grouped(meshes, names)
    trusted = {file for file in meshes if names[file].subject in spec.keep}
    stacks = {key: stack_corresponding(group, trusted) for key, group in groups.items()}
    for stack in stacks.values():
        excluded += [Exclusion(names[file].subject, why) for file, why in stack.refused.items()]
    parts = {key: labelled_parts(stack.example, spec) for key, stack in stacks.items()}
    is_split = any(parts.values())
    has_labels = any(stack.example.face_labels is not None for stack in stacks.values())
    several = len({structure for structure, _ in stacks}) > 1
    pieces = [
        (piece, stack, key)
        for key, stack in stacks.items()
        for piece in _pieces(key[0], stack, parts[key], qualified=several)
    ]
    renamed = {piece.name: spec.rename.get(piece.name, piece.name) for piece, _, _ in pieces}
    if len(set(renamed.values())) < len(renamed) or not all(renamed.values()):
        raise InputError("Give each structure a name of its own.")
    roles = _roles(list(renamed.values()), spec)
    cardiac = [s for p, s, _ in pieces if roles[renamed[p.name]] not in ("other", "heart")]
    unit = spec.unit or _likely_unit(cardiac or list(stacks.values()), bool(cardiac))
    if unit not in MILLIMETRES:
        raise InputError(f"'{unit}' is no unit. Choose from {listing(MILLIMETRES)}.")

    sets = []
    for piece, stack, (whole, phase) in pieces:
        name = renamed[piece.name]
        role = roles[name] or "heart"
        vertices = (
            stack.vertices.take(piece.vertices, axis=1) if parts[whole, phase] else stack.vertices
        )
        vertices = vertices if unit == "mm" else vertices * np.float32(MILLIMETRES[unit])
        with_heart = any(roles[renamed[p.name]] != "other" for p, s, _ in pieces if s is stack)
        body = ("heart" if with_heart else whole) if piece.attached else body_of(name, role)
        ids = tuple(names[file].subject for file in stack.files)
        sets.append(ShapeSet(name, phase, ids, vertices, piece.faces, role, body))
    for name in [name for name, role in roles.items() if role is None]:
        found = epicardium_role(next(s for s in sets if s.structure == name), sets)
        sets = [replace(s, role=found) if s.structure == name else s for s in sets]

    notes = []
    if ends := end_phases(sets):
        notes.append("ED and ES are each subject's frames of largest and smallest LV volume.")
    if spec.unit is None and unit != "mm":
        notes.append(f"By their size, the coordinates are in {unit}. If not, set the unit.")
    if has_labels and not is_split and spec.split_parts is None:
        notes.append(
            "The meshes have labelled regions and were kept whole. "
            "Split the parts if each is a structure."
        )
    return Assembly(
        sets=tuple(sorted([*ends, *sets], key=_phase_order)),
        unit=unit,
        inferred_names={new: old for old, new in renamed.items()},
        has_labels=has_labels,
        is_split=is_split,
        excluded=tuple(excluded),
        doubted=tuple(dict.fromkeys(names[f].subject for s in stacks.values() for f in s.doubted)),
        notes=tuple(notes),
    )


def _grouped(
    meshes: Mapping[str, Mesh], names: Mapping[str, FileName]
) -> tuple[dict[tuple[str, str], dict[str, Mesh]], list[Exclusion]]:
    """The meshes of each structure and phase, in the order of their subjects."""
    files_of = defaultdict(list)
    for file in meshes:
        files_of[names[file]].append(file)
    groups: dict[tuple[str, str], dict[str, Mesh]] = defaultdict(dict)
    excluded = []
    for name in sorted(files_of, key=lambda name: natural_order(name.subject)):
        first, *copies = (meshes[file].vertices for file in files_of[name])
        # The same mesh saved in two formats differs only by the rounding of text.
        if all(
            c.shape == first.shape and np.abs(c - first).max() <= 1e-4 * radius(first)
            for c in copies
        ):
            groups[name.structure, name.phase][files_of[name][0]] = meshes[files_of[name][0]]
        else:
            why = (
                f"{listing(files_of[name])} differ but are named as the same shape. "
                "Correct the names, or remove one."
            )
            excluded.append(Exclusion(name.subject, why))
    if not groups:
        raise InputError(f"No mesh can be used. {excluded[0].reason}")
    return dict(sorted(groups.items(), key=lambda item: natural_order(item[0][0]))), excluded


def _pieces(structure: str, stack: Stack, parts: list[Part], qualified: bool) -> Iterator[Part]:
    if not parts:
        yield Part(
            structure, np.arange(stack.vertices.shape[1]), stack.example.faces, attached=False
        )
    for part in parts:
        yield (
            replace(part, name=f"{structure}_{part.name}")
            if qualified and structure != UNNAMED
            else part
        )


def _roles(structures: list[str], spec: ImportSpec) -> dict[str, Role | None]:
    roles = {name: role_from_name(name) for name in structures}
    for name, wanted in spec.roles.items():
        role = find_name(wanted, ROLES, "role")
        roles[find_name(name, structures, "structure")] = role
    return roles


def _likely_unit(stacks: list[Stack], are_ventricles: bool) -> Unit:
    size = max(np.median([radius(shape) for shape in stack.vertices[:15]]) for stack in stacks)
    if size < _METRES_BELOW:
        return "m"
    return "cm" if are_ventricles and size < _VENTRICLE_CM_BELOW else "mm"


def _phase_order(shapes: ShapeSet) -> tuple[bool, tuple[list[str | int], str]]:
    return shapes.phase not in (END_DIASTOLE, END_SYSTOLE), natural_order(shapes.phase)

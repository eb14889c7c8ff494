"""From pieces to structures: names, roles and the unit, and what is in correspondence already.

Everything here is quick, so the import page runs it again at each correction.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from analysis.data.inspection import Inspection, Place
from analysis.data.masks import Mask
from analysis.data.names import find_name, natural_order, words
from analysis.data.roles import END_DIASTOLE, END_SYSTOLE, ROLES, VENTRICULAR, Role, role_from_name
from analysis.data.shapes import Mesh, ShapeSet, body_of
from analysis.errors import InputError, listing
from analysis.intake.correspondence import sort_pieces
from analysis.intake.hearts import epicardium_role, impossible_in, is_a_wall
from analysis.intake.naming import FileName
from analysis.intake.pieces import Piece, with_ed_and_es
from analysis.intake.spec import MILLIMETRES, ImportSpec, Unit
from analysis.methods.geometry.defects import radius

# As root mean square radii. An adult ventricle's is about 35 mm, and a newborn's about 12 mm.
_METRES_BELOW, _VENTRICLE_CM_BELOW = 0.3, 8.0


@dataclass(frozen=True)
class Found:
    """A structure as the files hold it. `inferred` is its name before the user's renaming."""

    inferred: str
    role: Role
    body: str
    pieces: list[Piece]


@dataclass(frozen=True)
class Assembly:
    """
    Attributes
    ----------
    pending
        The pieces that have yet to be meshed or registered, in mm.
    left_out, doubted
        The latter are those of the former that the user may choose to keep.
    """

    structures: dict[str, Found]
    sets: tuple[ShapeSet, ...]
    pending: tuple[Piece, ...]
    unit: Unit
    left_out: tuple[Inspection, ...]
    doubted: tuple[str, ...]
    notes: tuple[str, ...]


def assemble(pieces: Iterable[Piece], spec: ImportSpec) -> Assembly:
    structures = structures_of(pieces, spec)
    if spec.unit and spec.unit not in MILLIMETRES:
        raise InputError(f"'{spec.unit}' is no unit. Choose from {listing(MILLIMETRES)}.")
    cavity = next((name for name, found in structures.items() if found.role == "lv_endo"), "")
    everything = [piece for found in structures.values() for piece in found.pieces]
    groups, left_out = _grouped(with_ed_and_es(everything, cavity))
    pending, doubted, strangers, alike = [], [], [], {}
    units = {key: spec.unit or unit for key, unit in _likely_units(groups, structures).items()}
    for (name, phase), group in groups.items():
        unit = units[name, phase]
        if structures[name].role == "lesion":
            pending += [_in_mm(piece, unit) for piece in group]
            continue
        # Doubts compare sizes within the group, so they need no copy of it in mm.
        parted = sort_pieces(group, spec.keep, spec.register)
        left_out += parted.refused + parted.doubted
        doubted += [inspection.subject for inspection in parted.doubted]
        pending += [_in_mm(piece, unit) for piece in parted.to_register]
        if parted.corresponding:
            alike[name, phase] = {piece.name: mesh for piece, mesh in parted.corresponding}
            strangers += [piece.file for piece in parted.to_register]
    sets = _stacked(alike, units, structures, set())
    if impossible := impossible_in(sets, spec.keep):
        # The first stacks go before the second are made: a biobank's take gigabytes.
        sets.clear()
        sets = _stacked(alike, units, structures, {own.place for own in impossible})
    left_out += impossible
    doubted += [inspection.subject for inspection in impossible]
    if not sets and not pending:
        cause = left_out[0].detail if left_out else "Every label map is empty."
        raise InputError(f"No shape can be used. {cause}")

    notes = []
    if strangers:
        notes.append(
            "Registered to the others' mean, as their vertices or triangles differ: "
            f"{listing(dict.fromkeys(strangers))}."
        )
    raw = [
        p.name.structure for p in pending if isinstance(p.content, Mesh) and p.file not in strangers
    ]
    if raw := [name for name in dict.fromkeys(raw) if structures[name].role != "lesion"]:
        notes.append(
            f"Not known to be in correspondence, and so registered to a template: {listing(raw)}."
        )
    for unit in dict.fromkeys(units.values()) if spec.unit is None else ():
        which = listing(" ".join(filter(None, key)) for key in units if units[key] == unit)
        if unit != "mm":
            notes.append(
                f"By their size, the coordinates of {which} are in {unit}. If not, set the unit."
            )
    for role in VENTRICULAR:
        if len(rivals := [name for name, found in structures.items() if found.role == role]) > 1:
            notes.append(
                f"{listing(rivals)} have one role, so neither gives clinical measurements. "
                "Correct their roles."
            )
    unit = Counter(units.values()).most_common(1)[0][0]
    return Assembly(
        structures,
        tuple(sets),
        tuple(pending),
        unit,
        tuple(left_out),
        tuple(dict.fromkeys(doubted)),
        tuple(notes),
    )


def _stacked(
    alike: dict[tuple[str, str], dict[FileName, Mesh]],
    units: dict[tuple[str, str], Unit],
    structures: dict[str, Found],
    without: set[Place],
) -> list[ShapeSet]:
    sets = []
    for key, meshes in alike.items():
        if kept := {name.subject: mesh for name, mesh in meshes.items() if name not in without}:
            vertices = np.stack([mesh.vertices for mesh in kept.values()])
            vertices *= np.float32(MILLIMETRES[units[key]])
            faces, found = next(iter(meshes.values())).faces, structures[key[0]]
            sets.append(ShapeSet(*key, tuple(kept), vertices, faces, found.role, found.body))
    return sets


def phase_order(phase: str) -> tuple[bool, tuple[list[str | int], str]]:
    return phase not in (END_DIASTOLE, END_SYSTOLE), natural_order(phase)


def structures_of(pieces: Iterable[Piece], spec: ImportSpec) -> dict[str, Found]:
    by_name = defaultdict(list)
    for piece in pieces:
        by_name[piece.name.structure].append(piece)
    renames = {find_name(old, by_name, "structure"): new for old, new in spec.rename.items()}
    if not all(renames.values()):
        raise InputError("Give each structure a name.")
    names = _spellings_merged({old: renames.get(old, old) for old in by_name}, by_name)
    own: dict[str, list[Piece]] = defaultdict(list)
    for old, new in names.items():
        own[new] += [
            p if new == old else replace(p, name=p.name._replace(structure=new))
            for p in by_name[old]
        ]
    guesses = {name: _likely_role(name, pieces[0]) for name, pieces in own.items()}
    for name, wanted in spec.roles.items():
        guesses[find_name(name, own, "structure")] = find_name(wanted, ROLES, "role")
    cavities = {role: own[name] for name, role in guesses.items()}
    roles = {name: role or epicardium_role(own[name], cavities) for name, role in guesses.items()}
    hearts = {own[name][0].whole for name, role in roles.items() if body_of(name, role) == "heart"}

    def body(name: str) -> str:
        whole = own[name][0].whole
        return ("heart" if whole in hearts else whole) if whole else body_of(name, roles[name])

    inferred = {new: old for old, new in reversed(names.items())}
    return {
        new: Found(inferred[new], roles[new], body(new), own[new])
        for new in sorted(own, key=natural_order)
    }


def _spellings_merged(names: dict[str, str], pieces: dict[str, list[Piece]]) -> dict[str, str]:
    """Give one name to LV_endo and LVEndocardium, if no subject has both; the commoner one."""
    first: dict[object, tuple[str, set[str]]] = {}
    merged = {}
    for old in sorted(names, key=lambda old: (-len(pieces[old]), old)):
        role, subjects = role_from_name(names[old]), {piece.name.subject for piece in pieces[old]}
        name, others = first.setdefault(
            role if role in VENTRICULAR else tuple(words(names[old])), (names[old], set())
        )
        merged[old] = names[old] if subjects & others else name
        others |= subjects
    return merged


def _likely_role(name: str, example: Piece) -> Role | None:
    role, content = role_from_name(name), example.content
    unspecific = role == "lv_endo" and set(words(name)) <= {"lv", "left", "ventricle"}
    is_wall = unspecific and isinstance(content, Mesh) and content.faces.size and is_a_wall(content)
    return "lv_myocardium" if is_wall else role


def _likely_units(
    groups: dict[tuple[str, str], list[Piece]], structures: dict[str, Found]
) -> dict[tuple[str, str], Unit]:
    """Each ventricle's unit by its own size, which is known. The rest follow the ventricles."""
    units: dict[tuple[str, str], Unit] = {}
    for key, pieces in groups.items():
        meshes = [
            p.content for p in pieces[:: len(pieces) // 16 + 1] if isinstance(p.content, Mesh)
        ]
        size = np.quantile(
            [radius(mesh.vertices) for mesh in meshes] or [1e9], 0.7, method="higher"
        )
        in_cm = structures[key[0]].role in VENTRICULAR and size < _VENTRICLE_CM_BELOW
        units[key] = "m" if size < _METRES_BELOW else "cm" if in_cm else "mm"
    known = {unit for key, unit in units.items() if structures[key[0]].role in VENTRICULAR}
    return dict.fromkeys(units, "cm") if known == {"cm"} else units


def _in_mm(piece: Piece, unit: Unit) -> Piece:
    # A label map's header gives its unit.
    if unit == "mm" or isinstance(piece.content, Mask):
        return piece
    vertices = piece.content.vertices * np.float32(MILLIMETRES[unit])
    return replace(piece, content=replace(piece.content, vertices=vertices))


def _grouped(pieces: list[Piece]) -> tuple[dict[tuple[str, str], list[Piece]], list[Inspection]]:
    """The pieces of each structure and phase, in the order of their subjects."""
    named: dict[FileName, list[Piece]] = defaultdict(list)
    for piece in pieces:
        named[piece.name].append(piece)
    groups: dict[tuple[str, str], list[Piece]] = defaultdict(list)
    left_out = []
    for name in sorted(named, key=lambda name: natural_order(name.subject)):
        first, *copies = named[name]
        if isinstance(first.content, Mesh) and not np.isfinite(first.content.vertices).all():
            left_out.append(
                Inspection(*name, "missing", f"{first.file} lacks a coordinate. Fill it in.")
            )
        elif all(is_copy(first.content, copy.content) for copy in copies):
            groups[name.structure, name.phase].append(first)
        else:
            files = listing(piece.file for piece in named[name])
            why = (
                f"{files} differ but are named as the same shape. Correct the names, or remove one."
            )
            left_out.append(Inspection(*name, "missing", why))
    order = sorted(groups, key=lambda key: (phase_order(key[1]), natural_order(key[0])))
    return {key: groups[key] for key in order}, left_out


def is_copy(one: Mesh | Mask, other: Mesh | Mask) -> bool:
    if isinstance(one, Mask) and isinstance(other, Mask):
        return np.array_equal(one.bits, other.bits)
    if (
        isinstance(one, Mask)
        or isinstance(other, Mask)
        or one.vertices.shape != other.vertices.shape
    ):
        return False
    # The same mesh saved in two formats differs only by the rounding of text.
    return bool(np.abs(one.vertices - other.vertices).max() <= 1e-4 * radius(one.vertices))

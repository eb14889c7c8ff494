"""Bringing a new patient's files into a study's correspondence, without changing the study."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.inspection import Place
from analysis.data.masks import Mask
from analysis.data.names import words
from analysis.data.roles import END_DIASTOLE, END_SYSTOLE, VENTRICULAR, Role
from analysis.data.shapes import Mesh, ShapeSet
from analysis.data.study import Study
from analysis.errors import InputError, listing
from analysis.intake.assembly import Assembly
from analysis.intake.cohort_draft import Draft
from analysis.intake.completion import complete
from analysis.intake.correspondence import doubts_about, wrong_areas
from analysis.intake.draft import Location, read_draft
from analysis.intake.handedness import mirror_images
from analysis.intake.hearts import without_impossible
from analysis.intake.naming import FileName
from analysis.intake.parallel import Runner
from analysis.intake.pieces import Piece
from analysis.intake.short_axis import PERHAPS_SHORT, SURELY_SHORT, depth_over_width
from analysis.intake.spec import ImportSpec
from analysis.methods.geometry.closure import close_surface
from analysis.methods.geometry.surface import volumes_and_areas

# A mean of this many subjects is template enough.
_HOSTS = 30
_HOST_MARK = "\0"


def newcomer_spec(study: Study) -> ImportSpec:
    return ImportSpec(
        labels=study.labels, register=True, shapes=True, extract=False, feature_tables=()
    )


def bring_in(study: Study, draft: Draft) -> Study:
    """The draft's shapes under the study's names and on its vertices. Each subject is one visit.

    The draft should have been read with `newcomer_spec`.
    """
    if draft.shapes is None:
        raise InputError("There are no shapes among the files. Give meshes or label maps.")
    assembly = draft.shapes.assembly
    names = {
        name: _counterpart(study, name, found.role, len(assembly.structures))
        for name, found in assembly.structures.items()
    }
    pieces, people = _renamed(study, assembly, names)
    problems = [exclusion.reason for exclusion in draft.excluded]
    direct, pending = _sorted_out(study, pieces, problems)
    roles = {names[name]: found.role for name, found in assembly.structures.items()}
    pending = _without_short_stacks(pending, roles, problems)

    def sets_of(own: list[Piece], said: list[str]) -> list[ShapeSet]:
        fitted = _registered(study, assembly, names, own, draft.spec, said) if own else {}
        return _screened(study, direct, fitted, said)

    sets = sets_of(pending, faults := list[str]())
    if mirrored := mirror_images(study.shapes, sets) - {place[0] for place in direct}:
        faults = [
            f"By the RV's shape, the files of {listing(sorted(mirrored))} are mirror images of "
            "the study's, so they were reflected to match."
        ]
        sets = sets_of(
            [_reflected(p) if p.name.subject in mirrored else p for p in pending], faults
        )
    problems += faults
    if not sets:
        raise InputError(" ".join(dict.fromkeys(problems)) or _mismatch(study, draft.shapes.pieces))
    if pending and study.originals is None:
        problems.append(
            "These shapes were registered here, but the study's came in a correspondence of their "
            "own. That alone can move the index by 1 SD; if you can, prepare them as the study's."
        )
    table = draft.table[0].reindex(list(people.values())).set_axis(list(people))
    return Study(table, tuple(sets), notes=tuple(dict.fromkeys(problems)))


def _mismatch(study: Study, pieces: list[Piece]) -> str:
    found = ", ".join(dict.fromkeys(" ".join(filter(None, piece.name[1:])) for piece in pieces))
    wanted = ", ".join(shapes.name for shapes in study.select((), ()))
    return (
        f"The files hold {found}, but the study has {wanted}. "
        "Put the structure and the phase in each file's name."
    )


def _reflected(piece: Piece) -> Piece:
    own = piece.content
    if isinstance(own, Mask):
        return replace(piece, content=replace(own, affine=np.diag([1, -1, 1, 1]) @ own.affine))
    return replace(piece, content=replace(own, vertices=own.vertices * np.array([1, -1, 1], "f4")))


def _without_short_stacks(
    pieces: list[Piece], roles: dict[str, Role], problems: list[str]
) -> list[Piece]:
    """Registration would fit the template to half a heart as closely as to a whole one."""
    stacks, refused = defaultdict(list), set()
    for piece in pieces:
        if isinstance(piece.content, Mask) and roles[piece.name.structure].startswith("lv_"):
            stacks[piece.name.subject, piece.name.phase].append(piece.content)
    for (visit, phase), masks in stacks.items():
        if (ratio := depth_over_width(masks)) and ratio < PERHAPS_SHORT:
            is_sure = ratio < SURELY_SHORT
            refused |= {(visit, phase)} if is_sure else set()
            problems.append(
                f"The LV of {visit}{phase and f' at {phase}'} is only {ratio:.2f} times as deep as "
                f"it is wide, so its stack {'lacks' if is_sure else 'may lack'} slices. Check that "
                "it runs from base to apex, and its slice spacing."
            )
    return [piece for piece in pieces if (piece.name.subject, piece.name.phase) not in refused]


def _renamed(
    study: Study, assembly: Assembly, names: dict[str, str]
) -> tuple[list[Piece], dict[str, str]]:
    """Every piece under its visit and the study's names, and whose each visit is."""
    landmarks = [
        Piece(FileName(subject, own.structure, own.phase), own.name, Mesh(points, own.faces))
        for own in assembly.sets
        for subject, points in zip(own.ids, own.vertices, strict=True)
    ]
    pieces, people = [], {}
    for piece in (*assembly.pending, *landmarks):
        visit, phase = _visit_and_phase(study, piece.name)
        people[visit] = piece.name.subject
        pieces.append(replace(piece, name=FileName(visit, names[piece.name.structure], phase)))
    return pieces, people


def _sorted_out(
    study: Study, pieces: list[Piece], problems: list[str]
) -> tuple[dict[Place, Floats], list[Piece]]:
    """The vertices that correspond to the study's already, and the pieces to register."""
    hosts = {(shapes.structure, shapes.phase): shapes for shapes in study.shapes}
    direct: dict[Place, Floats] = {}
    pending = []
    for piece in pieces:
        host, mesh = hosts.get(piece.name[1:]), piece.content
        if host and isinstance(mesh, Mesh) and _corresponds(mesh, host):
            direct[piece.name] = mesh.vertices
        elif not isinstance(mesh, Mesh) or (host and mesh.faces.size):
            pending.append(piece)
        elif host:
            problems.append(
                f"{piece.name.subject} has {len(mesh.vertices)} points, and the study's have "
                f"{host.vertices.shape[1]}."
            )
    return direct, pending


def _registered(
    study: Study,
    assembly: Assembly,
    names: dict[str, str],
    pending: list[Piece],
    spec: ImportSpec,
    problems: list[str],
) -> dict[Place, Floats]:
    """As an import would register strangers among a few of the study's own subjects."""
    structures = {names[name]: found for name, found in assembly.structures.items()}
    structures |= {
        s.structure: replace(next(iter(structures.values())), role=s.role, body=s.body)
        for s in study.shapes
    }
    few = tuple(
        replace(s, ids=tuple(_HOST_MARK + i for i in s.ids[:_HOSTS]), vertices=s.vertices[:_HOSTS])
        for s in study.shapes
        if s.phase in {piece.name.phase for piece in pending}
    )
    among = replace(assembly, structures=structures, sets=few, pending=tuple(pending))
    done = complete(among, spec, Runner(local=True))
    problems += [inspection.detail for inspection in done.inspections if inspection.detail]
    return {
        (subject, shapes.structure, shapes.phase): vertices
        for shapes in done.sets
        for subject, vertices in zip(shapes.ids, shapes.vertices, strict=True)
        if not subject.startswith(_HOST_MARK)
    }


def _screened(
    study: Study, direct: dict[Place, Floats], fitted: dict[Place, Floats], problems: list[str]
) -> list[ShapeSet]:
    sets = []
    for host in study.shapes:
        sound = {}
        for place, vertices in (direct | fitted).items():
            if place[1:] != (host.structure, host.phase):
                continue
            if fault := _fault(host, vertices, place in direct):
                problems.append(f"{host.name} of {place[0]} {fault}")
            else:
                sound[place[0]] = vertices
        if sound:
            sets.append(
                replace(host, ids=tuple(sound), vertices=np.stack(list(sound.values())), digest="")
            )
    sets, impossible = without_impossible(sets, ())
    problems += [inspection.detail for inspection in impossible]
    return sets


def _visit_and_phase(study: Study, name: FileName) -> tuple[str, str]:
    """What a file's name has beyond the study's phases, such as "baseline", names a visit."""
    if name.phase in study.phases:
        return name.subject, name.phase
    parts = list(filter(None, name.phase.split("_")))
    known = [part for part in parts if part in (*study.phases, END_DIASTOLE, END_SYSTOLE)]
    visit = "_".join([name.subject, *(part for part in parts if part not in known)])
    phase = known[0] if known else study.phases[0] if len(study.phases) == 1 else ""
    # A study without phases is measured as at ED.
    return visit, "" if phase == END_DIASTOLE and not study.phases else phase


def _fault(host: ShapeSet, vertices: Floats, is_direct: bool) -> str | None:
    """What an import would have held against this shape, had it come with the cohort."""
    others = host.vertices[:: -(-len(host.ids) // (3 * _HOSTS))]
    is_flat = np.ptp(vertices[:, 2]) == 0
    if is_flat != (np.ptp(others[0][:, 2]) == 0):
        return f"is in {3 - is_flat}-D, unlike the study's."
    doubt = doubts_about([Mesh(own, host.faces) for own in (*others, vertices)])[-1]
    if doubt and (is_direct or doubt[0] != "poor fit"):
        return doubt[1]
    if host.faces.size:
        closure = close_surface(others[0], host.faces)
        if scale := wrong_areas(volumes_and_areas(np.stack([*others, vertices]), closure)[1])[-1]:
            return scale[1]
    return None


def _counterpart(study: Study, name: str, role: str, count: int) -> str:
    """The study's structure of the same name or role; or its only one, for a file of one."""
    for shapes in study.shapes:
        if words(shapes.structure) == words(name) or (role in VENTRICULAR and role == shapes.role):
            return shapes.structure
    return study.structures[0] if count == len(study.structures) == 1 else name


def _corresponds(mesh: Mesh, host: ShapeSet) -> bool:
    same_count = len(mesh.vertices) == host.vertices.shape[1]
    return mesh.ordered and same_count and np.array_equal(mesh.faces, host.faces)


def read_patient(
    study: Study, sources: Location | Iterable[Location], table: Location | None = None
) -> Study:
    """Read a new patient's meshes or label maps, and register them to a study."""
    paths = [sources] if isinstance(sources, str | PathLike) else sources
    return bring_in(study, read_draft(paths, table, newcomer_spec(study)))

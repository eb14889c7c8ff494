"""Bringing a new patient's files into a study's correspondence, without changing the study."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike

import numpy as np

from analysis.data.names import words
from analysis.data.roles import VENTRICULAR
from analysis.data.shapes import Mesh, ShapeSet
from analysis.data.study import Study
from analysis.errors import InputError
from analysis.intake.completion import complete
from analysis.intake.draft import Draft, Location, read_draft
from analysis.intake.hearts import without_impossible
from analysis.intake.naming import FileName
from analysis.intake.parallel import Runner
from analysis.intake.pieces import Piece
from analysis.intake.spec import ImportSpec

# A mean of this many subjects is template enough.
_HOSTS = 30
_HOST_MARK = "\0"


def newcomer_spec(study: Study) -> ImportSpec:
    return ImportSpec(labels=study.labels, register=True)


def bring_in(study: Study, draft: Draft) -> Study:
    """The draft's shapes under the study's names and on its vertices. Each subject is one visit.

    The draft should have been read with `newcomer_spec`.
    """
    assembly = draft.assembly
    names = {
        name: _counterpart(study, name, found.role, len(assembly.structures))
        for name, found in assembly.structures.items()
    }
    lone_phase = study.phases[0] if len(study.phases) == 1 else ""
    hosts = {(shapes.structure, shapes.phase): shapes for shapes in study.shapes}
    landmarks = [
        Piece(FileName(subject, own.structure, own.phase), own.name, Mesh(points, own.faces))
        for own in assembly.sets
        for subject, points in zip(own.ids, own.vertices, strict=True)
    ]
    ready: dict[tuple[str, str], dict[str, np.ndarray]] = {}
    pending = []
    for piece in (*assembly.pending, *landmarks):
        phase = (piece.name.phase or lone_phase) if study.phases else ""
        piece = replace(
            piece, name=piece.name._replace(structure=names[piece.name.structure], phase=phase)
        )
        host, mesh = hosts.get(piece.name[1:]), piece.content
        if host and isinstance(mesh, Mesh) and _corresponds(mesh, host):
            ready.setdefault(piece.name[1:], {})[piece.name.subject] = mesh.vertices
        elif not isinstance(mesh, Mesh) or (host and mesh.faces.size):
            pending.append(piece)

    problems = [exclusion.reason for exclusion in draft.excluded]
    if pending:
        structures = {names[name]: found for name, found in assembly.structures.items()}
        structures |= {
            s.structure: replace(next(iter(structures.values())), role=s.role, body=s.body)
            for s in study.shapes
        }
        few = tuple(
            replace(
                s, ids=tuple(_HOST_MARK + i for i in s.ids[:_HOSTS]), vertices=s.vertices[:_HOSTS]
            )
            for s in study.shapes
            if s.phase in {piece.name.phase for piece in pending}
        )
        done = complete(
            replace(assembly, structures=structures, sets=few, pending=tuple(pending)),
            draft.spec,
            Runner(),
        )
        problems += [inspection.detail for inspection in done.inspections if inspection.detail]
        for shapes in done.sets:
            for subject, vertices in zip(shapes.ids, shapes.vertices, strict=True):
                if (shapes.structure, shapes.phase) in hosts and not subject.startswith(_HOST_MARK):
                    ready.setdefault((shapes.structure, shapes.phase), {})[subject] = vertices
    sets = [
        replace(hosts[key], ids=tuple(own), vertices=np.stack(list(own.values())), digest="")
        for key, own in ready.items()
    ]
    sets, impossible = without_impossible(sets, ())
    problems += [inspection.detail for inspection in impossible]
    if not sets:
        found = ", ".join(
            dict.fromkeys(" ".join(filter(None, piece.name[1:])) for piece in draft.pieces)
        )
        wanted = ", ".join(shapes.name for shapes in study.select((), ()))
        refusal = f"The files hold {found}, but the study needs {wanted}."
        raise InputError(" ".join([refusal, *dict.fromkeys(problems)]))
    return Study(draft.table[0], tuple(sets), notes=tuple(dict.fromkeys(problems)))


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

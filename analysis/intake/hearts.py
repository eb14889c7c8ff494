"""What only a heart's geometry can settle: which epicardium it has, and its ED and ES frames."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from analysis.data.inspection import Inspection
from analysis.data.names import natural_order
from analysis.data.roles import END_DIASTOLE, END_SYSTOLE, Role
from analysis.data.shapes import Mesh, ShapeSet
from analysis.errors import InputError
from analysis.intake.pieces import Piece
from analysis.methods.geometry.closure import close_surface, share_inside, with_cap_centres
from analysis.methods.geometry.surface import volumes_and_areas

_FRAME = re.compile(r"(?i)(frame|fr|phase|time|t)?\d+")


def epicardium_role(epicardia: list[Piece], by_role: Mapping[Role | None, list[Piece]]) -> Role:
    """Whether an epicardium that is only called that encloses the LV or both ventricles."""
    outers = {(p.name.subject, p.name.phase): p.content for p in epicardia}
    for role in ("rv", "lv_endo"):
        for cavity in by_role.get(role, []):
            outer, inner = outers.get((cavity.name.subject, cavity.name.phase)), cavity.content
            if not (isinstance(outer, Mesh) and isinstance(inner, Mesh) and outer.faces.size):
                continue
            if role == "rv":
                closure = close_surface(outer.vertices, outer.faces)
                capped = with_cap_centres(outer.vertices.astype(float), closure.rims)
                encloses_rv = share_inside(inner.vertices, capped, closure.all_faces) > 0.6
            else:
                # Around an RV, the epicardium is several walls' thickness from the LV cavity.
                near, far = np.quantile(KDTree(inner.vertices).query(outer.vertices)[0], [0.3, 0.9])
                encloses_rv = bool(far > 3 * near)
            return "biventricular_epi" if encloses_rv else "lv_epi"
    return "lv_epi"


def is_a_wall(mesh: Mesh) -> bool:
    """Whether a surface that is only called the LV is its wall: a cavity is far more compact."""
    closure = close_surface(mesh.vertices, mesh.faces)
    (volume,), (area,) = volumes_and_areas(mesh.vertices[None], closure)
    return bool(36 * np.pi * volume**2 < 0.2 * area**3)


def without_impossible(
    sets: Sequence[ShapeSet], trusted: Collection[str]
) -> tuple[list[ShapeSet], list[Inspection]]:
    left_out = impossible_in(sets, trusted)
    places, kept = {own.place for own in left_out}, []
    for shapes in sets:
        ids = tuple(i for i in shapes.ids if (i, shapes.structure, shapes.phase) not in places)
        if ids == shapes.ids:
            kept.append(shapes)
        elif ids:
            kept.append(replace(shapes, ids=ids, vertices=shapes.of(ids), digest=""))
    return kept, left_out


def impossible_in(sets: Sequence[ShapeSet], trusted: Collection[str]) -> list[Inspection]:
    """The hearts that no anatomy allows, whose files were most likely mixed up."""
    volumes: dict[tuple[str, str], dict[str, float]] = {}
    for shapes in sets:
        if (
            shapes.role in ("lv_endo", "lv_epi")
            and shapes.faces.size
            and not _FRAME.fullmatch(shapes.phase)
        ):
            closure = close_surface(shapes.vertices[0], shapes.faces)
            own = np.abs(volumes_and_areas(shapes.vertices, closure)[0])
            volumes[shapes.role, shapes.phase] = dict(zip(shapes.ids, own, strict=True))
    orders = [
        (("lv_epi", phase), (role, phase), 1.0, "has its epicardium inside its endocardium")
        for role, phase in volumes
        if role == "lv_endo"
    ]
    orders.append(
        (("lv_endo", END_DIASTOLE), ("lv_endo", END_SYSTOLE), 1.05, "is larger at ES than at ED")
    )
    faults = {
        subject: f"The LV of {subject} {fault}. Check the files' names and units."
        for outer, inner, slack, fault in orders
        for subject, volume in volumes.get(inner, {}).items()
        if volume > slack * volumes.get(outer, {}).get(subject, np.inf) and subject not in trusted
    }
    return [
        Inspection(subject, shapes.structure, shapes.phase, "impossible", faults[subject])
        for shapes in sets
        for subject in shapes.ids
        if subject in faults and shapes.body == "heart"
    ]


def end_phases(sets: Sequence[ShapeSet]) -> list[ShapeSet]:
    """ED and ES of a series of frames: each subject's frames of largest and smallest LV volume."""
    frames = [shapes for shapes in sets if _FRAME.fullmatch(shapes.phase)]
    cavities = [shapes for shapes in frames if shapes.role == "lv_endo" and shapes.faces.size]
    # Two numbered scans are more likely two visits than a heartbeat.
    fewest = 2 if cavities and cavities[0].phase.lower().startswith(("fr", "phase")) else 3
    if len(cavities) < fewest or any(s.phase in (END_DIASTOLE, END_SYSTOLE) for s in sets):
        return []
    for shapes in frames:
        first = next(other for other in frames if other.structure == shapes.structure)
        if first.vertices.shape[1] != shapes.vertices.shape[1]:
            raise InputError(
                f"{shapes.name} has other vertices than {first.name}, so ED and ES can't be "
                "taken from these frames. Register all frames to one template."
            )
    closure = close_surface(cavities[0].vertices[0], cavities[0].faces)
    volumes: dict[str, dict[str, float]] = defaultdict(dict)
    for shapes in cavities:
        for subject, volume in zip(
            shapes.ids, volumes_and_areas(shapes.vertices, closure)[0], strict=True
        ):
            volumes[subject][shapes.phase] = abs(volume)
    derived = []
    for phase, pick in ((END_DIASTOLE, max), (END_SYSTOLE, min)):
        frame_of = {i: pick(own, key=own.__getitem__) for i, own in volumes.items() if len(own) > 1}
        for structure in dict.fromkeys(shapes.structure for shapes in frames):
            series = [shapes for shapes in frames if shapes.structure == structure]
            chosen = {
                subject: vertices
                for shapes in series
                for subject, vertices in zip(shapes.ids, shapes.vertices, strict=True)
                if frame_of.get(subject) == shapes.phase
            }
            if ids := tuple(sorted(chosen, key=natural_order)):
                stack = np.stack([chosen[subject] for subject in ids])
                derived.append(replace(series[0], phase=phase, ids=ids, vertices=stack, digest=""))
    return derived

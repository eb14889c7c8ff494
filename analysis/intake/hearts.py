"""What only a heart's geometry can settle: which epicardium it has, and its ED and ES frames."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from analysis.data.names import natural_order
from analysis.data.roles import END_DIASTOLE, END_SYSTOLE, Role
from analysis.data.shapes import ShapeSet
from analysis.errors import InputError
from analysis.methods.geometry.closure import close_surface, share_inside, with_cap_centres
from analysis.methods.geometry.surface import volumes_and_areas

_FRAME = re.compile(r"(?i)(frame|fr|phase|time|t)?\d+")


def epicardium_role(epicardium: ShapeSet, others: Sequence[ShapeSet]) -> Role:
    """Whether an epicardium that is only called that encloses the LV or both ventricles."""
    for role in ("rv", "lv_endo"):
        for cavity in others:
            both = [i for i in cavity.ids if i in epicardium.ids[:50]]
            if cavity.role != role or cavity.phase != epicardium.phase or not both:
                continue
            outer, inner = (s.of((both[0],))[0].astype(float) for s in (epicardium, cavity))
            if role == "rv":
                closure = close_surface(outer, epicardium.faces)
                capped = with_cap_centres(outer, closure.rims)
                encloses_rv = share_inside(inner, capped, closure.all_faces) > 0.6
            else:
                # Around an RV, the epicardium is several walls' thickness from the LV cavity.
                near, far = np.quantile(KDTree(inner).query(outer)[0], [0.3, 0.9])
                encloses_rv = bool(far > 3 * near)
            return "biventricular_epi" if encloses_rv else "lv_epi"
    return "lv_epi"


def end_phases(sets: Sequence[ShapeSet]) -> list[ShapeSet]:
    """ED and ES of a series of frames: each subject's frames of largest and smallest LV volume."""
    frames = [shapes for shapes in sets if _FRAME.fullmatch(shapes.phase)]
    cavities = [shapes for shapes in frames if shapes.role == "lv_endo"]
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

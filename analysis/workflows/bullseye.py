"""A left ventricle's wall, by segment, as linear functions of the shape."""

from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Floats
from analysis.methods.geometry.segments import SEGMENTS, across_the_wall, segment_of
from analysis.workflows.setting import Setting


@dataclass(frozen=True)
class Wall:
    """Maps (3 * n_vertices, 17) from all vertices to each segment's mean, in mm.

    `segments` are their names. `is_oriented` is false where no RV says which side the septum is on.
    """

    phase: str
    thickness: Floats
    outwards: Floats
    is_oriented: bool
    segments: tuple[str, ...]


def wall_of(setting: Setting) -> Wall | None:
    """At the first phase that has both of an LV's surfaces."""
    space = setting.space
    parts = {
        (s.role, s.phase): (span, own)
        for s, span, own in zip(setting.sets, space.spans, space.templates, strict=True)
        if s.faces.size
    }
    phase = next(
        (phase for role, phase in parts if role == "lv_endo" and ("lv_epi", phase) in parts), None
    )
    if phase is None:
        return None
    (inner_span, endo), (outer_span, epi) = parts["lv_endo", phase], parts["lv_epi", phase]
    inner, outer = setting.mean[inner_span], setting.mean[outer_span]
    on_wall = np.unique((endo.wall or endo.closure).faces)
    segment = segment_of(
        inner[on_wall], *(inner[end].mean(axis=0) for end in (endo.apex, endo.base))
    )
    opposite, across = across_the_wall(inner[on_wall], outer, (epi.wall or epi.closure).faces)
    # Where the two surfaces meet at the base there is no wall to measure.
    gaps = np.linalg.norm(opposite @ outer - inner[on_wall], axis=1)
    members = (segment[:, None] == np.arange(len(SEGMENTS))) & (gaps > 0.3 * np.median(gaps))[
        :, None
    ]
    of_inner = across[:, :, None] * (members / np.maximum(members.sum(axis=0), 1))[:, None]
    inside, outside = np.zeros((2, len(setting.mean), 3, len(SEGMENTS)))
    inside[inner_span.start + on_wall] = of_inner
    outside[outer_span] = (opposite.T @ of_inner.reshape(len(on_wall), -1)).reshape(
        len(outer), 3, -1
    )
    thickness, mid_wall = (
        own.reshape(-1, len(SEGMENTS)) for own in (outside - inside, (outside + inside) / 2)
    )
    has_rv = any(shapes.role == "rv" for shapes in setting.study.shapes)
    names = SEGMENTS if space.stage.handedness else tuple(map(_unsided, SEGMENTS))
    return Wall(phase, thickness, mid_wall, has_rv, names)


def _unsided(segment: str) -> str:
    for number, stem in enumerate(("anter", "infer"), 1):
        segment = segment.replace(f"{stem}ior", f"side {number}")
        segment = segment.replace(f"{stem}o", f"side {number} ")
    return segment

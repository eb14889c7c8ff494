"""Where a study's shapes stand when drawn. No statistic depends on it."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.shapes import Handedness, ShapeSet
from analysis.data.study import Study
from analysis.intake.handedness import handedness_of
from analysis.methods.geometry.axes import principal_axes, upright_rotation
from analysis.methods.geometry.procrustes import placed_on
from analysis.workflows.template import template_of


@dataclass(frozen=True)
class Stage:
    """The same for every analysis of a study, so that the picture never jumps.

    Shapes are centred on the origin. A heart stands base up (+z) with its RV towards -x and
    its front towards -y; a 2-D shape faces the viewer; anything else is in LPS, and so does too.

    Attributes
    ----------
    radius
        The sphere about the origin that holds the typical shape, in mm.
    axes : (3, 3)
        The long axis, the width and the depth, which set the cross-sections.
    pivot : (3,)
        The point through which the cross-sections first pass.
    handedness
        Of the hearts in the files. Mirrored ones are turned the right way round. With None, either
        of a heart's sides could be its front.
    """

    is_heart: bool
    radius: float
    axes: Floats
    pivot: Floats
    handedness: Handedness | None = None

    @property
    def views(self) -> str:
        """Which names its standard views have."""
        return "other" if not self.is_heart else "heart" if self.handedness else "unsided"

    @property
    def reflection(self) -> Floats:
        """The factors that turn the files' shapes the right way round."""
        return np.array([1, -1 if self.handedness == "mirrored" else 1, 1], np.float32)


def set_stage(study: Study, sets: tuple[ShapeSet, ...]) -> tuple[Stage, list[Floats]]:
    """The study's stage, and the place on it of each set's template, before reflection."""
    tally = Counter(subject for shapes in study.shapes for subject in shapes.ids)
    fullest = max(study.subjects, key=lambda subject: tally[subject])

    def placed(shapes: ShapeSet) -> Floats:
        # One subject's own anatomy says where separate structures lie relative to each other.
        own = shapes.of((fullest if fullest in shapes.ids else shapes.ids[0],))[0]
        return placed_on(template_of(shapes).vertices, own.astype(float))

    usual = {shapes: placed(shapes) for shapes in study.select((), ())}
    everything = np.concatenate(list(usual.values()))
    ventricle = next(
        (s for role in ("lv_endo", "lv_epi") for s in usual if s.role == role and s.faces.size),
        None,
    )
    rotation: Floats
    axes: Floats
    if ventricle is None:
        rotation, axes, pivot = np.eye(3), principal_axes(everything), everything.mean(axis=0)
        if np.ptp(everything[:, 2]) < 1e-6 * np.ptp(everything):
            rotation = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
        elif study.is_ras:
            rotation = np.diag([-1.0, -1, 1])
            axes = axes @ rotation
    else:
        template, points = template_of(ventricle), usual[ventricle]
        apex, base = points[template.apex].mean(axis=0), points[template.base].mean(axis=0)
        right = next((usual[s] for s in usual if s.role == "rv"), None)
        leftwards = np.array([-1.0, 0, 0]) if right is None else right.mean(0) - points.mean(0)
        rotation, axes = upright_rotation(base - apex, leftwards), np.eye(3)[[2, 0, 1]]
        pivot = 0.4 * apex + 0.6 * base
    upright = everything @ rotation
    centre = (upright.min(axis=0) + upright.max(axis=0)) / 2
    radius = float(np.linalg.norm(upright - centre, axis=1).max())
    handedness = handedness_of(study) if ventricle else None
    stage = Stage(ventricle is not None, radius, axes, pivot @ rotation - centre, handedness)
    stage = replace(stage, pivot=stage.pivot * stage.reflection)
    return stage, [placed(shapes) @ rotation - centre for shapes in sets]

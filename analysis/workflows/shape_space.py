"""Aligning and reducing a study once, so that every later fit runs in few dimensions, exactly.

It uses no outcome, so it may stand outside the folds.
"""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.shapes import ShapeSet
from analysis.data.stacks import Joined, slices
from analysis.data.study import Study
from analysis.errors import InputError, listing
from analysis.methods.geometry.defects import radius
from analysis.methods.geometry.procrustes import align, placed_on
from analysis.methods.geometry.stand_in import stand_in
from analysis.methods.statistics.pca import leading_components, principal_components
from analysis.workflows.measure import Sizes, cohort_sizes
from analysis.workflows.memo import memo_of
from analysis.workflows.stage import Stage, set_stage
from analysis.workflows.template import Template, template_of

EXACT_UP_TO = 1000
TRUNCATED_AXES = 250
# A browser morphs about this many vertices within a frame.
_DENSE_ABOVE, _STAND_IN_VERTICES = 6000, 3000


@dataclass(frozen=True)
class ShapeSpace:
    """The subjects who have all the chosen shape sets, with the sets' vertices end to end.

    Attributes
    ----------
    mean : (n_vertices, 3)
    axes : (n_axes, 3 * n_vertices)
        Orthonormal. Only drawing uses them, so they are float32.
    coordinates : (n_subjects, n_axes)
    templates, sizes, stand_ins
        One for each shape set. A stand-in is the coarse faces of a dense surface, or else None.
    """

    ids: tuple[str, ...]
    mean: Floats
    axes: Floats
    coordinates: Floats
    variance_kept: float
    stage: Stage
    templates: list[Template]
    sizes: list[Sizes]
    stand_ins: list[Ints | None]

    def displacements(self, directions: Floats) -> Floats:
        """Turn directions (k, n_axes) into vertex displacements (k, n_vertices, 3), in mm."""
        return (directions.astype(np.float32) @ self.axes).reshape(len(directions), -1, 3)

    @property
    def notes(self) -> list[str]:
        if self.variance_kept >= 1 - 1e-4:
            return []
        return [
            f"The cohort is so large that it was reduced to {len(self.axes)} axes, which "
            f"hold {min(self.variance_kept, 0.999):.1%} of the variance."
        ]

    @property
    def spans(self) -> list[slice]:
        return _spans(self.templates)


def shape_space(study: Study, sets: tuple[ShapeSet, ...], remove_size: bool) -> ShapeSpace:
    key = (
        f"space {[(s.name, s.digest, s.role, s.body, s.handedness) for s in sets]} "
        f"{remove_size} {_withheld(study)}"
    )
    return memo_of(study).get(key, ShapeSpace, lambda: _build(study, sets, remove_size))


def aligned_to(
    space: ShapeSpace, sets: tuple[ShapeSet, ...], parts: list[Floats], remove_size: bool
) -> Floats:
    """One more subject's vertices, given for each set and reflected, aligned to the mean."""
    aligned, spans = np.empty_like(space.mean), space.spans
    for members in _blocks(sets):
        rows = np.r_[tuple(spans[i] for i in members)]
        own = np.concatenate([parts[i] for i in members], dtype=float)
        own *= radius(space.mean[rows]) / radius(own) if remove_size else 1
        aligned[rows] = placed_on(own, space.mean[rows])
    return aligned


def _blocks(sets: tuple[ShapeSet, ...]) -> list[list[int]]:
    """The positions of the sets that are aligned together: one body at one phase."""
    keys = [(shapes.body, shapes.phase) for shapes in sets]
    return [[i for i, own in enumerate(keys) if own == key] for key in dict.fromkeys(keys)]


def _withheld(study: Study) -> list[str]:
    return sorted(out.subject for out in study.withheld)


def _spans(templates: list[Template]) -> list[slice]:
    ends = np.cumsum([0, *(len(template.vertices) for template in templates)]).tolist()
    return list(map(slice, ends[:-1], ends[1:]))


def _build(study: Study, sets: tuple[ShapeSet, ...], remove_size: bool) -> ShapeSpace:
    complete = set.intersection(*(set(shapes.ids) for shapes in sets))
    complete -= set(_withheld(study))
    ids = tuple(subject for subject in study.subjects if subject in complete)
    if len(ids) < 2:
        raise InputError(
            f"{'Only one' if ids else 'No'} subject has {listing(s.name for s in sets)}. "
            "Comparing groups takes a cohort: choose fewer structures, or import more subjects."
        )
    templates = [template_of(shapes) for shapes in sets]
    stage, places = set_stage(study, sets)
    spans = _spans(templates)
    blocks = [
        (
            np.r_[tuple(spans[i] for i in members)],
            align(
                Joined(
                    [sets[i].vertices for i in members], [sets[i].rows_of(ids) for i in members]
                ),
                remove_size=remove_size,
                place=np.concatenate([places[i] for i in members]),
            ),
        )
        for members in _blocks(sets)
    ]
    # The blocks are reduced one after the other, and the axes then put in the sets' order.
    order = np.argsort(np.concatenate([vertices for vertices, _ in blocks]))
    mean = np.concatenate([alignment.mean for _, alignment in blocks])

    def centred(rows: slice, kind: type) -> Floats:
        found = np.empty((rows.stop - rows.start, *mean.shape), kind)
        for some in slices(len(found), mean.size):
            own = slice(rows.start + some.start, rows.start + some.stop)
            parts = [alignment.apply(own) - alignment.mean for _, alignment in blocks]
            np.concatenate(parts, axis=1, out=found[some])
        return found.reshape(len(found), -1)

    coordinates: Floats
    if min(len(ids), mean.size) <= EXACT_UP_TO:
        whole = centred(slice(0, len(ids)), np.float64)
        axes, total = principal_components(whole)[0], float(np.vdot(whole, whole))
        coordinates = whole @ axes.T
    else:
        axes, coordinates, total = leading_components(
            lambda rows: centred(rows, np.float32), (len(ids), mean.size), TRUNCATED_AXES
        )
    if total < 1e-10 * len(ids) * stage.radius**2 * len(mean):
        raise InputError("All subjects have the same shape. Check that the files aren't copies.")
    axes = axes.astype(np.float32).take((3 * order[:, None] + np.arange(3)).ravel(), axis=1)
    kept = float(np.vdot(coordinates, coordinates) / total)
    sizes = [
        own.mapped(itemgetter(shapes.rows_of(ids)))
        for shapes, own in zip(sets, cohort_sizes(study, sets), strict=True)
    ]
    # A reflection keeps every distance, so the coordinates hold for the reflected axes.
    axes *= np.tile(stage.reflection, len(mean))
    templates = [template.reflected(stage.reflection) for template in templates]
    return ShapeSpace(
        ids,
        mean[order] * stage.reflection,
        axes,
        coordinates,
        kept,
        stage,
        templates,
        sizes,
        _stand_ins(sets, templates),
    )


def _stand_ins(sets: tuple[ShapeSet, ...], templates: list[Template]) -> list[Ints | None]:
    at_once = sum(s.vertices.shape[1] for s in sets if s.phase == sets[0].phase)
    return [
        stand_in(own.vertices, own.closure.faces, _STAND_IN_VERTICES / at_once)
        if at_once > _DENSE_ABOVE and len(own.closure.faces) > _STAND_IN_VERTICES / 10
        else None
        for own in templates
    ]

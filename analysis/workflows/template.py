"""A structure's typical shape, on which it is welded, oriented and capped for all subjects."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.shapes import ShapeSet
from analysis.methods.geometry.axes import apex_and_base
from analysis.methods.geometry.closure import Closure, close_surface
from analysis.methods.geometry.procrustes import generalised_procrustes
from analysis.methods.geometry.triangles import face_centres, face_vectors, unit

# Enough to average away one subject's quirks; topology doesn't need the whole cohort.
_SUBJECTS = 32


@dataclass(frozen=True)
class Template:
    """An LV also has the ends of its long axis, and its `wall`: the faces but for a basal lid."""

    vertices: Floats
    closure: Closure
    apex: Ints | None = None
    base: Ints | None = None
    wall: Closure | None = None

    def reflected(self, factors: Floats) -> "Template":
        """A mirror image's triangles are wound the other way, to face outwards still."""
        if factors.prod() > 0:
            return self

        def rewound(closure: Closure) -> Closure:
            faces, caps = (own[:, [0, 2, 1]] for own in (closure.faces, closure.caps))
            return replace(closure, faces=faces, caps=caps)

        return replace(
            self,
            vertices=self.vertices * factors,
            closure=rewound(self.closure),
            wall=self.wall and rewound(self.wall),
        )


_templates: WeakKeyDictionary[ShapeSet, Template] = WeakKeyDictionary()


def template_of(shapes: ShapeSet) -> Template:
    if shapes not in _templates:
        spaced = shapes.vertices[:: len(shapes.ids) // _SUBJECTS + 1]
        mean = generalised_procrustes(spaced).mean(axis=0)
        closure = close_surface(mean, shapes.faces)
        template = Template(mean, closure)
        is_lv = shapes.role in ("lv_endo", "lv_epi") and shapes.faces.size
        _templates[shapes] = _with_long_axis(template) if is_lv else template
    return _templates[shapes]


def _with_long_axis(template: Template) -> Template:
    mean, faces = template.vertices, template.closure.faces
    apex, base = apex_and_base(mean, template.closure)
    axis = mean[base].mean(axis=0) - mean[apex].mean(axis=0)
    height = (face_centres(mean, faces) - mean[apex].mean(axis=0)) @ axis / (axis @ axis)
    is_lid = (height > 0.8) & (unit(face_vectors(mean, faces)) @ axis > 0.7 * np.linalg.norm(axis))
    return replace(
        template, apex=apex, base=base, wall=replace(template.closure, faces=faces[~is_lid])
    )

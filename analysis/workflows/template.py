"""A structure's typical shape, on which it is welded, oriented and capped for all subjects."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from analysis.data.arrays import Floats, Ints
from analysis.data.shapes import ShapeSet
from analysis.methods.geometry.axes import apex_and_base
from analysis.methods.geometry.closure import Closure, close_surface
from analysis.methods.geometry.procrustes import generalised_procrustes

# Enough to average away one subject's quirks; topology doesn't need the whole cohort.
_SUBJECTS = 32


@dataclass(frozen=True)
class Template:
    vertices: Floats
    closure: Closure
    apex: Ints
    base: Ints


_templates: WeakKeyDictionary[ShapeSet, Template] = WeakKeyDictionary()


def template_of(shapes: ShapeSet) -> Template:
    if shapes not in _templates:
        spaced = shapes.vertices[:: len(shapes.ids) // _SUBJECTS + 1]
        mean = generalised_procrustes(spaced).mean(axis=0)
        closure = close_surface(mean, shapes.faces)
        _templates[shapes] = Template(mean, closure, *apex_and_base(mean, closure))
    return _templates[shapes]

"""How large is each subject's anatomy? Volumes and areas, and a heart's clinical measurements."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats
from analysis.data.roles import END_DIASTOLE, END_SYSTOLE, Role
from analysis.data.shapes import ShapeSet
from analysis.data.stacks import slices
from analysis.data.study import Study
from analysis.methods.geometry.surface import volumes_and_areas
from analysis.workflows.memo import memo_of
from analysis.workflows.template import Template, template_of

MYOCARDIUM_G_PER_ML = 1.05


@dataclass(frozen=True)
class Sizes:
    """What every measurement follows from, with one value for each copy of a surface.

    `length_cm` is an LV's long axis, or the centroid size of landmarks. What doesn't apply is NaN.
    """

    volume_ml: Floats
    area_cm2: Floats
    wall_cm2: Floats
    length_cm: Floats

    def mapped(self, change: Callable[[Floats], Floats]) -> "Sizes":
        return Sizes(*map(change, vars(self).values()))


@dataclass(frozen=True)
class Measurement:
    """`headline` marks the few that sentences and response curves show."""

    label: str
    unit: str
    values: Floats
    headline: bool


def sizes_of(vertices: Floats, template: Template) -> Sizes:
    none = np.full(len(vertices), np.nan)
    if not template.closure.faces.size:
        spreads = [
            vertices[rows].var(axis=1, dtype=float).sum(axis=1)
            for rows in slices(len(vertices), vertices[0].size)
        ]
        centroid_size = np.sqrt(np.concatenate(spreads) * vertices.shape[1])
        return Sizes(none, none, none, centroid_size / 10)
    volumes, areas = volumes_and_areas(vertices, template.closure)
    if template.wall is None:
        return Sizes(volumes / 1000, areas / 100, none, none)
    has_lid = len(template.wall.faces) < len(template.closure.faces)
    wall = volumes_and_areas(vertices, template.wall)[1] if has_lid else areas
    apex, base = (
        vertices[:, end].mean(axis=1, dtype=float) for end in (template.apex, template.base)
    )
    return Sizes(volumes / 1000, areas / 100, wall / 100, np.linalg.norm(base - apex, axis=1) / 10)


def cohort_sizes(study: Study, sets: tuple[ShapeSet, ...]) -> list[Sizes]:
    """Of everyone in each set. Those of a whole study are kept, since several pages need them."""

    def compute() -> list[Sizes]:
        return [sizes_of(shapes.vertices, template_of(shapes)) for shapes in sets]

    key = f"sizes {[(shapes.digest, shapes.role) for shapes in sets]}"
    return memo_of(study).get(key, list[Sizes], compute) if sets == study.shapes else compute()


class _Heart:
    """A heart's sizes by role and phase. Asking for one that it lacks raises KeyError."""

    def __init__(self, study: Study, sets: Sequence[ShapeSet], sizes: Sequence[Sizes]) -> None:
        lone_phase = len(study.phases) <= 1 and END_SYSTOLE not in study.phases
        keys = [
            (s.role if s.faces.size else "", END_DIASTOLE if lone_phase else s.phase) for s in sets
        ]
        # Two surfaces that claim one role leave it open which is meant.
        self._sizes = {k: size for k, size in zip(keys, sizes, strict=True) if keys.count(k) == 1}

    def at(self, role: Role, phase: str = END_DIASTOLE) -> Sizes:
        return self._sizes[role, phase]

    def volume(self, role: Role, phase: str = END_DIASTOLE) -> Floats:
        return self.at(role, phase).volume_ml

    def ejection_fraction(self, role: Role) -> Floats:
        return 100 * (1 - self.volume(role, END_SYSTOLE) / self.volume(role))

    def lv_wall_volume(self) -> Floats:
        if ("lv_myocardium", END_DIASTOLE) in self._sizes:
            return self.volume("lv_myocardium")
        return self.volume("lv_epi") - self.volume("lv_endo")

    def both_walls_volume(self) -> Floats:
        return self.volume("biventricular_epi") - self.volume("lv_endo") - self.volume("rv")

    def lv_wall_mm(self) -> Floats:
        mid_wall_area = (self.at("lv_epi").wall_cm2 + self.at("lv_endo").wall_cm2) / 2
        return 10 * self.lv_wall_volume() / mid_wall_area

    def lv_sphericity(self) -> Floats:
        return self.volume("lv_endo") / (np.pi / 6 * self.at("lv_endo").length_cm ** 3)


_CLINICAL: dict[str, tuple[str, str, Callable[[_Heart], Floats]]] = {
    "lv_edv_ml": ("LV EDV", "mL", lambda heart: heart.volume("lv_endo")),
    "lv_esv_ml": ("LV ESV", "mL", lambda heart: heart.volume("lv_endo", END_SYSTOLE)),
    "lv_mass_g": ("LV mass", "g", lambda heart: MYOCARDIUM_G_PER_ML * heart.lv_wall_volume()),
    "ventricular_mass_g": (
        "Ventricular mass",
        "g",
        lambda heart: MYOCARDIUM_G_PER_ML * heart.both_walls_volume(),
    ),
    "rv_edv_ml": ("RV EDV", "mL", lambda heart: heart.volume("rv")),
    "rv_esv_ml": ("RV ESV", "mL", lambda heart: heart.volume("rv", END_SYSTOLE)),
    "lv_ef_percent": ("LV EF", "%", lambda heart: heart.ejection_fraction("lv_endo")),
    "rv_ef_percent": ("RV EF", "%", lambda heart: heart.ejection_fraction("rv")),
    "lv_wall_mm": ("LV wall thickness", "mm", _Heart.lv_wall_mm),
    "lv_sphericity": ("LV sphericity", "", _Heart.lv_sphericity),
}


def measurements(
    study: Study, sets: Sequence[ShapeSet], sizes: Sequence[Sizes]
) -> dict[str, Measurement]:
    """Every measurement that these surfaces allow, clinical ones first."""
    heart = _Heart(study, sets, sizes)
    found = {}
    for name, (label, unit, formula) in _CLINICAL.items():
        try:
            with np.errstate(divide="ignore", invalid="ignore"):
                found[name] = Measurement(label, unit, formula(heart), unit in ("mL", "g"))
        except KeyError:
            continue
    has_clinical = bool(found)
    for shapes, size in zip(sets, sizes, strict=True):
        structure = study.label_of(shapes.structure) if len(study.structures) > 1 else ""
        prefix = "".join(f"{word} " for word in (structure, shapes.phase) if word)
        headline = shapes.role == "other" or not has_clinical
        volume = Measurement(
            f"{prefix}volume" if prefix else "Volume", "mL", size.volume_ml, headline
        )
        area = Measurement(f"{prefix}area" if prefix else "Area", "cm²", size.area_cm2, headline)
        spread = Measurement(
            f"{prefix}centroid size" if prefix else "Centroid size", "mm", 10 * size.length_cm, True
        )
        own = (
            {"volume_ml": volume, "area_cm2": area}
            if shapes.faces.size
            else {"centroid_size_mm": spread}
        )
        found |= {f"{shapes.name}_{kind}": measurement for kind, measurement in own.items()}
    return found


def impossibility(values: Mapping[str, float], kinds: Mapping[str, Measurement]) -> str:
    """What no anatomy allows among one shape's measurements, or nothing."""
    for name, own in kinds.items():
        # A surface that isn't closed may have no volume to begin with.
        if own.unit in ("mL", "g") and values[name] <= 0 < np.median(own.values):
            return f"{own.label} is not above zero"
    for side in ("lv", "rv"):
        if values.get(f"{side}_esv_ml", 0) > values.get(f"{side}_edv_ml", np.inf):
            return f"{side.upper()} ESV exceeds EDV"
    return ""


def _of_everyone(study: Study) -> dict[str, Measurement]:
    sizes = zip(study.shapes, cohort_sizes(study, study.shapes), strict=True)
    return measurements(study, study.shapes, [_by_subject(study, *pair) for pair in sizes])


def measurement_titles(study: Study) -> dict[str, str]:
    """The columns of `measure` as people write them, but for structures that have no shape."""
    return {
        name: f"{own.label} ({own.unit})" if own.unit else own.label
        for name, own in _of_everyone(study).items()
    }


def measurement_table(study: Study) -> pd.DataFrame:
    """`measure` for a reader: if anyone is excluded, a last column gives the reasons."""
    table, reasons = measure(study), {out.subject: out.reason for out in study.withheld}
    return table.assign(excluded=[reasons.get(i, "") for i in table.index]) if reasons else table


def measure(study: Study) -> pd.DataFrame:
    """One row a subject and one column a measurement; NaN where a subject lacks the surface."""
    found = _of_everyone(study)
    table = pd.DataFrame({name: m.values for name, m in found.items()}, index=study.table.index)
    unshaped: dict[str, dict[str, float | None]] = defaultdict(dict)
    for own in study.inspections:
        if own.measured_only and own.status == "complete":
            name = "_".join(filter(None, own.place[1:]))
            unshaped[f"{name}_volume_ml"][own.subject] = own.volume_ml
            unshaped[f"{name}_area_cm2"][own.subject] = own.area_cm2
    return table.join(pd.DataFrame(unshaped, dtype=float))


def _by_subject(study: Study, shapes: ShapeSet, sizes: Sizes) -> Sizes:
    rows = pd.Index(shapes.ids).get_indexer(study.table.index)
    return sizes.mapped(lambda values: np.where(rows < 0, np.nan, values[rows]))

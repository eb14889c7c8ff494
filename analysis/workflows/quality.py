"""Can this cohort be trusted? Each surface's status, the worst fits, and the shape model."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from analysis.data.inspection import Inspection, Place
from analysis.data.shapes import Mesh, ShapeSet
from analysis.data.stacks import slices
from analysis.data.study import Study
from analysis.errors import InputError
from analysis.methods.geometry.procrustes import align, placed_on
from analysis.methods.statistics.shape_model import ModelQuality, model_quality
from analysis.methods.threads import threads_for
from analysis.workflows.memo import memo_of
from analysis.workflows.shape_space import shape_space
from analysis.workflows.template import template_of


@dataclass(frozen=True, repr=False)
class Quality:
    """
    Attributes
    ----------
    surfaces
        A row for each subject, structure and phase, worst first. `fit_mm` is the distance from the
        original surface, where it was registered; `from_mean_mm` that from the cohort's mean shape.
    model
        A row for each number of modes; empty where too few subjects allow no model.
    """

    surfaces: pd.DataFrame
    model: pd.DataFrame

    def to_dict(self) -> dict[str, Any]:
        return {
            "statuses": self.surfaces["status"].value_counts().to_dict(),
            "surfaces": self.surfaces.to_dict("records"),
            "model": self.model.reset_index().to_dict("records"),
        }

    def __repr__(self) -> str:
        return f"<Quality {self.surfaces['status'].value_counts().to_dict()}>"


def quality(study: Study, seed: int = 0) -> Quality:
    return Quality(surface_table(study), model_table(study, seed))


_surface_tables: WeakKeyDictionary[Study, pd.DataFrame] = WeakKeyDictionary()


def surface_table(study: Study) -> pd.DataFrame:
    if study not in _surface_tables:
        _surface_tables[study] = _surface_table(study)
    return _surface_tables[study].copy(deep=False)


def _surface_table(study: Study) -> pd.DataFrame:
    key = f"from the mean {[shapes.digest for shapes in study.shapes]}"
    distances = memo_of(study).get(
        key, list[list[float]], lambda: list(map(_from_mean, study.shapes))
    )
    from_mean = {
        (subject, shapes.structure, shapes.phase): distance
        for shapes, own in zip(study.shapes, distances, strict=True)
        for subject, distance in zip(shapes.ids, own, strict=True)
    }
    inspected = {inspection.place: vars(inspection) for inspection in study.inspections}
    columns = dict.fromkeys(place[1:] for place in (*from_mean, *inspected))
    subjects = dict.fromkeys([*study.subjects, *(place[0] for place in inspected)])
    places = [(subject, *column) for subject in subjects for column in columns]
    usual = vars(Inspection("", "", "", "complete"))
    rest = list(usual.values())[4:]
    rows = [
        inspected[place].values()
        if place in inspected
        else (*place, "complete" if place in from_mean else "missing", *rest)
        for place in places
    ]
    figures = ["volume_ml", "area_cm2", "cleaned_ml", "fit_mm", "folded_percent", "from_mean_mm"]
    table = (
        pd.DataFrame(map(tuple, rows), columns=list(usual))
        .assign(in_study=[place in from_mean for place in places])
        .assign(from_mean_mm=list(map(from_mean.get, places)))
        .astype(dict.fromkeys(figures, float))
    )
    # Each against its own structure, since a liver is allowed more millimetres than a parotid.
    distance = table["fit_mm"].fillna(table["from_mean_mm"])
    usual_distance = distance.groupby(
        [table["structure"], table["phase"], table["fit_mm"].isna()]
    ).transform("median")
    urgency = table["status"].map({"complete": 1, "missing": 0}).fillna(2)
    order = np.lexsort([-(distance / usual_distance).fillna(0), -urgency])
    return table.iloc[order].reset_index(drop=True)


def model_table(study: Study, seed: int = 0) -> pd.DataFrame:
    try:
        space = shape_space(study, study.select((), ()), remove_size=False)
    except InputError:
        space = None
    if space is None or len(space.ids) < 4:
        return pd.DataFrame(columns=list(ModelQuality.__annotations__)).rename_axis("modes")

    def judge() -> ModelQuality:
        with threads_for(space.coordinates.size):
            return model_quality(space.coordinates, len(space.mean), np.random.default_rng(seed))

    found = memo_of(study).get(f"model quality {study.version} {seed}", ModelQuality, judge)
    # The shares are of all variance, also where the space holds only most of it.
    table = pd.DataFrame(vars(found) | {"compactness": found.compactness * space.variance_kept})
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="modes"))


def overlay(study: Study, place: Place) -> tuple[Mesh | None, Mesh | None, str]:
    """A subject's shape in the study, what to compare it with, and what that is."""
    subject, structure, phase = place
    original = study.originals.get(place) if study.originals else None
    for shapes in study.shapes:
        if (shapes.structure, shapes.phase) == (structure, phase) and subject in shapes.ids:
            own, template = shapes.of((subject,))[0].astype(float), template_of(shapes)
            mean = Mesh(placed_on(template.vertices, own), template.closure.faces)
            return (
                Mesh(own, mean.faces),
                original or mean,
                "original surface" if original else "mean",
            )
    return None, original, "original surface"


def _from_mean(shapes: ShapeSet) -> list[float]:
    alignment, squares = align(shapes.vertices), np.empty(len(shapes.ids))
    for rows in slices(len(squares), alignment.mean.size):
        offsets = alignment.apply(rows) - alignment.mean
        squares[rows] = np.einsum("nij,nij->n", offsets, offsets)
    return np.sqrt(squares / len(alignment.mean)).tolist()

"""Which organs a survey takes, whose they are, and the confounders to remove from them."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.confounders import terms_of
from analysis.data.names import find_name, natural_order
from analysis.data.shapes import ShapeSet
from analysis.data.study import Study
from analysis.errors import InputError, counted, listing
from analysis.methods.statistics.anomaly import FEWEST
from analysis.workflows.organs.spec import OutlierSpec

_SUBJECTS_A_TERM = 4


@dataclass(frozen=True)
class Roster:
    """An organ is one structure at one phase.

    Attributes
    ----------
    subjects
        With those whose shapes the import left out, who are the first to need a look.
    rows
        For each organ, the position among the subjects of each of its shapes.
    design : (n_subjects, n_terms)
        Standardised confounders. A missing value stands at the mean, and so is not adjusted for.
    """

    sets: tuple[ShapeSet, ...]
    labels: list[str]
    subjects: tuple[str, ...]
    rows: list[Ints]
    design: Floats
    notes: list[str]

    def adjusted(self, values: Floats, rows: Ints) -> Floats:
        """The values (n, ...) of these subjects, as they would be at the mean confounders."""
        design = self.design[rows] - self.design[rows].mean(axis=0)
        if not 0 < _SUBJECTS_A_TERM * design.shape[1] <= len(rows):
            return values
        flat = values.reshape(len(rows), -1)
        return values - (design @ (np.linalg.pinv(design, rtol=1e-9) @ flat)).reshape(values.shape)


def roster_of(study: Study, spec: OutlierSpec) -> Roster:
    chosen = study.select(spec.structures or _structures_at(study, spec), spec.phases)
    sets = tuple(map(_in_order, chosen))
    labels = [organ_label(study, shapes.structure, shapes.phase) for shapes in sets]
    most = max(len(shapes.ids) for shapes in sets)
    if most < 3:
        raise InputError(
            f"No structure has more than {counted(most, 'subject')}. Telling the usual from the "
            f"unusual takes 3 for a picture, and {FEWEST} for the checks."
        )
    everyone = {*study.subjects, *(own.subject for own in study.inspections)}
    subjects = tuple(sorted(everyone, key=natural_order))
    row = {subject: index for index, subject in enumerate(subjects)}
    rows = [np.array([row[subject] for subject in shapes.ids]) for shapes in sets]
    design, notes = _design(study, spec, row)
    for fewest, outcome in (
        (FEWEST, "to check"),
        (_SUBJECTS_A_TERM * design.shape[1], "to remove the confounders from"),
    ):
        if few := [label for label, own in zip(labels, rows, strict=True) if len(own) < fewest]:
            notes.append(
                f"It takes {fewest} subjects {outcome} an organ. {listing(few)} had fewer."
            )
    return Roster(sets, labels, subjects, rows, design, notes)


def organ_label(study: Study, structure: str, phase: str) -> str:
    return study.label_of(structure) + (f" at {phase}" if len(study.phases) > 1 and phase else "")


def _in_order(shapes: ShapeSet) -> ShapeSet:
    """Shapes that were given as arrays keep their own order, on which nothing may depend."""
    ids = tuple(sorted(shapes.ids, key=natural_order))
    return (
        shapes
        if ids == shapes.ids
        else replace(shapes, ids=ids, vertices=shapes.of(ids), digest="")
    )


def _structures_at(study: Study, spec: OutlierSpec) -> list[str]:
    phases = {"", *(shapes.phase for shapes in study.select((), spec.phases))}
    return [shapes.structure for shapes in study.shapes if shapes.phase in phases]


def _design(study: Study, spec: OutlierSpec, row: dict[str, int]) -> tuple[Floats, list[str]]:
    design, notes = np.empty((len(row), 0)), []
    for wanted in spec.confounders:
        column = study.table[find_name(wanted, study.table.columns, "column")]
        if (known := column.dropna()).empty:
            raise InputError(f"{column.name} has no values. Remove it from the confounders.")
        for values in terms_of(known).values():
            design = np.column_stack([design, np.zeros(len(row))])
            design[[row[subject] for subject in known.index], -1] = values
        if lacking := len(column) - len(known):
            notes.append(
                f"{column.name} is taken as average for {counted(lacking, 'subject')} without it."
            )
    return design, notes

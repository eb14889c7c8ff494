"""Where does one patient stand? They are scored by a model that never saw them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats
from analysis.data.body_size import one_row
from analysis.data.confounders import encode_one, value_in
from analysis.data.groups import REST
from analysis.data.names import find_name, folded, words
from analysis.data.study import Exclusion, Study
from analysis.errors import InputError, listing
from analysis.methods.statistics.norms import Norm
from analysis.methods.statistics.validation import cross_validate, share_below
from analysis.workflows.bullseye import wall_of
from analysis.workflows.deformation import Deformation
from analysis.workflows.measure import Measurement, measurements, sizes_of
from analysis.workflows.mode_result import ModePicture
from analysis.workflows.mode_spec import PatientSpec
from analysis.workflows.modes import ModeAnalysis, beyond_anatomy
from analysis.workflows.result import Result, answers
from analysis.workflows.shape_space import aligned_to

_TIMES_THE_FARTHEST = 1.75
# Half of so many subjects give nearly the model of all, in a ninth of the time of ten folds.
_HALVES_ABOVE = 5000
_PERSON_COLUMNS = (["person"], ["patient"], ["participant"])
_VISIT_COLUMNS = (["visit"], ["date"], ["age"])
THE_PATIENT = "the patient"


@dataclass(frozen=True)
class Standing:
    """A value against the 95 % range of controls with the same confounders."""

    label: str
    unit: str
    value: float
    expected: float
    low: float
    high: float
    z: float


@dataclass(frozen=True)
class Visit:
    """`percentiles` are by group; they are None outside the cohort's confounders or shapes.

    `group` is their value of the outcome, if known, and `confounders` those they were scored at.
    """

    name: str
    score: float
    percentiles: dict[str, float | None]
    beyond: list[str]
    measurements: dict[str, Standing]
    thickness: dict[str, Standing]
    outwards: dict[str, Standing]
    group: str | None
    confounders: dict[str, str]


@dataclass(frozen=True, repr=False)
class PatientResult(Result):
    """The picture's deformations lead to the patient and to the control expected in their place.

    `scores` are the held-out scores of everyone else: the cases', then the controls'.
    """

    spec: PatientSpec
    picture: ModePicture
    visit: Visit
    visits: list[Visit]
    vertex_z: Floats
    scores: tuple[Floats, Floats]
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        rows = {name: vars(own) for name, own in self.visit.measurements.items()}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("measurement")

    def to_dict(self) -> dict[str, Any]:
        def plain(visit: Visit) -> dict[str, Any]:
            parts = {
                "measurements": visit.measurements,
                "wall_thickness": visit.thickness,
                "wall_position": visit.outwards,
            }
            return {
                "subject": visit.name,
                "group": visit.group,
                "confounders": visit.confounders,
                "score": visit.score,
                "percentile": visit.percentiles[self.picture.control],
                "percentiles": visit.percentiles,
                **{
                    key: {name: dict(vars(own)) for name, own in part.items()}
                    for key, part in parts.items()
                },
            }

        return plain(self.visit) | {"visits": list(map(plain, self.visits)), "notes": self.notes}

    def __repr__(self) -> str:
        return f"<PatientResult of {self.visit.name}: score {self.visit.score:+.2f} SD>"


@answers
def patient(
    study: Study,
    spec: PatientSpec,
    newcomer: Study | None = None,
    values: Mapping[str, object] | None = None,
) -> PatientResult:
    """Score `spec.subject` of the study, or a newcomer's visits. `values` are demographics."""
    source = newcomer or study
    if newcomer is None and spec.subject is None:
        raise InputError("Pick a subject of the study, or give a new patient's files.")
    visits = _in_order(source, list(source.subjects) if newcomer else _same_person(study, spec))
    shown = find_name(spec.subject, visits, "subject") if spec.subject else visits[-1]
    own_rows = () if newcomer else tuple(Exclusion(visit, THE_PATIENT) for visit in visits)
    analysis = ModeAnalysis(study, spec.for_model(), without=own_rows)
    scorer = _Scorer(analysis)
    found, notes = {}, list(source.notes if newcomer else ())
    for name in visits:
        row, why_not = one_row(source.table.loc[name].dropna().to_dict(), values or {})
        try:
            found[name] = scorer.visit(name, _shapes_of(source, name, analysis), row)
        except InputError as problem:
            if name == shown:
                raise InputError(" ".join([str(problem), *why_not, *notes])) from None
            notes.append(str(problem))
    visit, offset, terms = found[shown]
    shapes, vertex_z = scorer.drawn(visit, offset, terms)
    notes += _cautions(source, visit, analysis)
    if len(visits) > 1 and _visit_column(source) is None:
        notes.append("The visits are in the order of their names. A visit column would order them.")
    if visit.beyond:
        notes.append(
            f"No percentile is given, and the ranges are extrapolated: {listing(visit.beyond)}."
        )
    if scorer.in_halves:
        notes.append("In so large a cohort, the others' scores are held out in two halves.")
    if scorer.wall and not scorer.wall.is_oriented:
        notes.append(
            "The study has no RV, so the bullseye's septum is assumed to lie towards -x of "
            "the files."
        )
    if scorer.wall and not scorer.picture.stage.handedness:
        notes.append(
            "Nothing shows which wall is anterior and which inferior, so the bullseye may be "
            "upside down. If you know, set the hearts' handedness at import."
        )
    of_the_mode = beyond_anatomy(scorer.picture.deformations["mode"])
    kept = tuple(note for note in scorer.picture.notes if note not in of_the_mode)
    picture = replace(scorer.picture, deformations=shapes, notes=kept)
    return PatientResult(
        spec,
        picture,
        visit,
        [own[0] for own in found.values()],
        vertex_z,
        scorer.scores,
        [*notes, *picture.notes],
    )


def _cautions(study: Study, visit: Visit, analysis: ModeAnalysis) -> list[str]:
    """Why this comparison may not be the one that was meant."""
    subject, sample = visit.name, analysis.sample
    notes = [
        f"{subject} is excluded from the study's analyses: {out.reason}"
        for out in study.withheld
        if out.subject == subject
    ]
    compared = {folded(sample.case), folded(sample.control)}
    if visit.group and not compared & {folded(visit.group), folded(REST)}:
        notes.append(
            f"{subject} is in neither compared group: their {sample.outcome} is {visit.group}. "
            f"The index only tells {sample.case} from {sample.control}."
        )
    if subgroup := analysis.spec.subgroup:
        notes.append(f"They are compared only with subjects of {subgroup}; check that this fits.")
    return notes


def _column(table: pd.DataFrame, names: tuple[list[str], ...]) -> pd.Series | None:
    found = (
        table[c] for wanted in names for c in table if [w for w in words(c) if w != "id"] == wanted
    )
    return next(found, None)


def _same_person(study: Study, spec: PatientSpec) -> list[str]:
    subject, table = find_name(spec.subject or "", study.subjects, "subject"), study.table
    named = spec.person_column and table[find_name(spec.person_column, table.columns, "column")]
    people = named if spec.person_column else _column(table, _PERSON_COLUMNS)
    # A column such as patient = yes or no names a group, not a person.
    if not isinstance(people, pd.Series) or (not spec.person_column and people.nunique() < 3):
        return [subject]
    return list(table.index[(people == people[subject]) | (table.index == subject)])


def _visit_column(source: Study) -> pd.Series | None:
    return _column(source.table.select_dtypes(exclude="str"), _VISIT_COLUMNS)


def _in_order(source: Study, visits: list[str]) -> list[str]:
    when = _visit_column(source)
    return visits if when is None else list(when[visits].sort_values(kind="stable").index)


def _shapes_of(source: Study, subject: str, analysis: ModeAnalysis) -> list[Floats]:
    own = {(s.structure, s.phase): s for s in source.shapes if subject in s.ids}
    if lacking := [s.name for s in analysis.sets if (s.structure, s.phase) not in own]:
        raise InputError(
            f"{subject} lacks {listing(lacking)}. Add it, or choose other structures or phases."
        )
    reflection = analysis.space.stage.reflection
    return [own[s.structure, s.phase].of((subject,))[0] * reflection for s in analysis.sets]


class _Scorer:
    """The model and the controls' norms, fitted once for all visits."""

    def __init__(self, analysis: ModeAnalysis) -> None:
        self.analysis, sample, space = analysis, analysis.sample, analysis.space
        is_case, recipe = sample.groups("Placing a patient"), analysis.spec.recipe
        self.in_halves = len(is_case) > _HALVES_ABOVE
        folds = analysis.folds() % 2 if self.in_halves else analysis.folds()
        with analysis.threads():
            self.model = analysis.training().fit(recipe)
            scores = cross_validate(
                analysis.shapes, sample.design, is_case, [recipe], folds, with_baseline=False
            ).scores[0]
        self.scores, self.controls = (scores[is_case], scores[~is_case]), ~is_case
        self.picture, self.wall = analysis.picture(), wall_of(analysis)
        self.table = analysis.study.table.loc[list(sample.ids)]
        self.measured = measurements(analysis.study, analysis.sets, space.sizes)
        self.farthest = np.linalg.norm(analysis.shapes, axis=1).max()
        self.segment_maps = [
            (own, space.axes @ own)
            for own in ((self.wall.thickness, self.wall.outwards) if self.wall else ())
        ]

    def visit(
        self, name: str, parts: list[Floats], row: Mapping[str, object]
    ) -> tuple[Visit, Floats, Floats]:
        """With the aligned shape's offset from the mean, and the confounders' terms."""
        analysis, sample, space = self.analysis, self.analysis.sample, self.analysis.space
        terms, beyond = encode_one(name, row, self.table, sample.terms)
        offset = aligned_to(space, analysis.sets, parts, analysis.spec.remove_size) - space.mean
        coordinates = space.axes @ offset.ravel().astype(space.axes.dtype)
        score = float(self.model.scores(coordinates, terms))
        if (times := np.linalg.norm(offset) / self.farthest) > _TIMES_THE_FARTHEST:
            beyond.append(
                f"the shape is {times:.1f} times as far from the mean as any in the cohort, so "
                "check its files"
            )
        percentiles = {
            group: None if beyond else float(100 * share_below(np.array([score]), others)[0])
            for group, others in zip((sample.case, sample.control), self.scores, strict=True)
        }
        sizes = [
            sizes_of(own[None], template)
            for own, template in zip(parts, space.templates, strict=True)
        ]
        own = measurements(analysis.study, analysis.sets, sizes)
        standings = {key: self._standing(own[key], key, terms) for key in own}
        thickness, outwards = self._by_segment(offset, terms)
        group = value_in(row, sample.outcome) or None
        given = {column: value_in(row, column) for column in sample.confounders}
        return (
            Visit(name, score, percentiles, beyond, standings, thickness, outwards, group, given),
            offset,
            terms,
        )

    def drawn(
        self, visit: Visit, offset: Floats, terms: Floats
    ) -> tuple[dict[str, Deformation], Floats]:
        """The ways to the patient and to the expected shape, and each vertex's z."""
        analysis, space = self.analysis, self.analysis.space
        norm = self._norm(analysis.shapes, terms)
        along_normals = np.einsum(
            "kvi,vi->kv", space.axes.reshape(len(space.axes), -1, 3), self.picture.normals
        )
        vertex_z = norm.through(along_normals).z(self.picture.signed_mm(offset))
        expected = analysis.deformation(norm.expected - analysis.shapes.mean(axis=0), 1.0)
        # A read-out compares the end of a curve with its middle.
        usual, actual, ramp = {}, {}, np.linspace(-1, 1, 61)
        for key, own in visit.measurements.items():
            usual[key] = replace(self.measured[key], values=np.full_like(ramp, own.expected))
            actual[key] = replace(
                usual[key], values=own.expected + ramp * (own.value - own.expected)
            )
        to_patient = (space.mean + offset - analysis.mean).astype(np.float32)
        shapes = {
            "patient": Deformation(to_patient, 1.0, actual),
            "expected": replace(expected, curves=usual),
        }
        return shapes, vertex_z

    def _norm(self, values: Floats, terms: Floats) -> Norm:
        return Norm.of(values[self.controls], self.analysis.sample.design[self.controls], terms)

    def _by_segment(self, offset: Floats, terms: Floats) -> list[dict[str, Standing]]:
        """Thickness is given whole, and position from where it is expected."""
        found: list[dict[str, Standing]] = [{}, {}]
        names = self.wall.segments if self.wall else ()
        for number, (of_vertices, of_axes) in enumerate(self.segment_maps):
            norm, values = (
                self._norm(self.analysis.shapes @ of_axes, terms),
                offset.ravel() @ of_vertices,
            )
            shift = -norm.expected if number else self.analysis.space.mean.ravel() @ of_vertices
            figures = np.column_stack([values, norm.expected, *norm.range()]) + shift[:, None]
            for name, row, z in zip(names, figures.tolist(), norm.z(values).tolist(), strict=True):
                found[number][name] = Standing(name, "mm", row[0], row[1], row[2], row[3], z)
        return found

    def _standing(self, own: Measurement, key: str, terms: Floats) -> Standing:
        sample = self.analysis.sample
        values = self.measured[key].values[sample.rows][self.controls, None]
        # Sizes vary in proportion, so their ranges are found on a log scale.
        in_log = own.unit != "%" and values.min() > 0 and own.values[0] > 0
        there, back = (np.log, np.exp) if in_log else (np.positive, np.positive)
        norm = Norm.of(there(values), sample.design[self.controls], terms)
        expected, low, high = (float(back(figure[0])) for figure in (norm.expected, *norm.range()))
        return Standing(
            own.label,
            own.unit,
            float(own.values[0]),
            expected,
            low,
            high,
            float(norm.z(there(own.values))[0]),
        )

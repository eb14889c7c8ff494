"""The slow part of a search for outliers: descriptors, every sample space, and the checks."""

from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Flags, Ints
from analysis.data.progress import Progress, unreported
from analysis.data.study import Study
from analysis.errors import InputError, counted, listing
from analysis.intake.parallel import WORTH_WORKERS_S, Runner
from analysis.methods.threads import threads_for
from analysis.workflows.organs.checks import Finding, worklist
from analysis.workflows.organs.descriptors import SECONDS_AN_ORGAN, descriptors_of
from analysis.workflows.organs.roster import Roster, roster_of
from analysis.workflows.organs.sharing import Sharing, sharing
from analysis.workflows.organs.spaces import (
    FEWEST_PLACED,
    Coinertia,
    Space,
    Table,
    coinertia,
    concordance_scores,
    separate_spaces,
)
from analysis.workflows.organs.spec import OutlierSpec

MOST_PLACED, RESOLUTIONS = 2500, (500, 2000)


@dataclass(frozen=True)
class Organ:
    """`sites` (descriptors, 2) are the vertices that each descriptor is about."""

    structure: str
    phase: str
    label: str
    count: int
    sites: Ints

    @property
    def name(self) -> str:
        return f"{self.structure}_{self.phase}" if self.phase else self.structure


@dataclass(frozen=True, repr=False)
class Survey:
    """`spaces` are by method, and `sharing` by the number of vertices, where 0 is the study's."""

    subjects: tuple[str, ...]
    organs: list[Organ]
    spaces: dict[str, Space]
    coinertia: Coinertia | None
    sharing: dict[int, Sharing]
    findings: list[Finding]
    notes: list[str]


def survey(study: Study, spec: OutlierSpec, progress: Progress = unreported) -> Survey:
    roster = roster_of(study, spec)
    seconds = SECONDS_AN_ORGAN * sum(map(len, roster.rows))
    runner = Runner(progress, parallel=seconds > WORTH_WORKERS_S)

    def described(vertices: int | None = None) -> tuple[list[Table], list[Ints]]:
        found = [descriptors_of(study, own, spec.seed, runner, vertices) for own in roster.sets]
        return [
            Table(roster.adjusted(own.values, rows), rows, len(roster.subjects))
            for own, rows in zip(found, roster.rows, strict=True)
        ], [own.sites for own in found]

    def embedded(tables: list[Table]) -> tuple[dict[str, Space], Coinertia | None]:
        tables = [table.only(placed) for table in tables]
        joint = coinertia(tables, spec)
        spaces = separate_spaces(tables, spec.seed, runner)
        return ({"mcia": joint.space} if joint else {}) | spaces, joint

    tables, sites = described()
    with threads_for(max(table.values.size for table in tables)):
        progress("Checking each organ", 0, 0)
        # Excluded subjects are checked too, so that the list holds still during a review.
        findings = worklist(study, roster, concordance_scores(tables, spec), spec.alpha)
        placed = _placed(study, roster, findings, spec.seed)
        spaces, joint = embedded(tables)
        shared = {0: sharing(spaces, joint.organs)} if joint else {}
        for vertices in RESOLUTIONS if joint and spec.resolutions else ():
            other_spaces, other = embedded(described(vertices)[0])
            shared |= {vertices: sharing(other_spaces, other.organs)} if other else {}
    organs = [
        Organ(shapes.structure, shapes.phase, label, len(shapes.ids), own)
        for shapes, label, own in zip(roster.sets, roster.labels, sites, strict=True)
    ]
    notes = [*roster.notes, *_notes(study, roster, joint, placed)]
    return Survey(roster.subjects, organs, spaces, joint, shared, findings, notes)


def prepare_survey(study: Study, spec: OutlierSpec) -> None:
    _placed(study, roster_of(study, spec), [], spec.seed)


def _placed(study: Study, roster: Roster, findings: list[Finding], seed: int) -> Flags:
    """Who is drawn: all but the excluded, or of too many the worst and a random sample."""
    placed = np.isin(np.arange(len(roster.subjects)), np.concatenate(roster.rows))
    placed &= ~np.isin(roster.subjects, [out.subject for out in study.withheld])
    if max(placed[rows].sum() for rows in roster.rows) < FEWEST_PLACED:
        raise InputError(f"Fewer than {FEWEST_PLACED} subjects are left. Undo some exclusions.")
    worst = np.isin(roster.subjects, [own.subject for own in findings[: MOST_PLACED // 10]])
    luck = np.random.default_rng(seed).random(len(placed)) - worst + 2 * ~placed
    placed[np.argsort(luck)[MOST_PLACED:]] = False
    return placed


def _notes(study: Study, roster: Roster, joint: Coinertia | None, placed: Flags) -> list[str]:
    notes = []
    if placed.sum() == MOST_PLACED:
        notes.append(f"The plots hold {MOST_PLACED:,} subjects: the worst, and a random sample.")
    if joint is None:
        notes.append("MCIA takes two organs that vary among the same subjects, so this is PCA.")
    elif rare := [own for k, own in enumerate(roster.labels) if k not in joint.organs]:
        notes.append(f"MCIA leaves out {listing(rare)}: too few subjects have all organs.")
    kept = {(subject, own.structure, own.phase) for own in roster.sets for subject in own.ids}
    organs = {place[1:] for place in kept}
    cut = [own.place for own in study.inspections if own.status == "cut off"]
    if lost := [place for place in cut if place[1:] in organs and place not in kept]:
        notes.append(
            f"Not checked: {counted(len(lost), 'organ')} cut off by the edge of the scan, in "
            f"{listing(dict.fromkeys(place[0] for place in lost))}."
        )
    if routine := [place for place in cut if place in kept]:
        names = dict.fromkeys(study.label_of(place[1]) for place in routine)
        notes.append(f"Checked although cut off: {len(routine):,} of {listing(names)}.")
    return notes

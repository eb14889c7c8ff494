"""Giving one id to a subject whom shapes, masks and feature tables each name in their own way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from analysis.data.features import FeatureSet, Slices
from analysis.data.names import folded, natural_order
from analysis.data.study import Exclusion
from analysis.errors import counted, listing
from analysis.intake.features.gathering import FeatureRoster
from analysis.intake.join import match_ids
from analysis.intake.roster import Roster


@dataclass(frozen=True)
class Merged:
    """
    Attributes
    ----------
    ids
        For each roster, a subject as its results name them -> their id in the study.
    cells
        All that the tables say about the subjects.
    rowless, row_only
        Subjects without a row in the subject table, and rows without a subject.
    """

    ids: dict[Roster, dict[str, str]]
    cells: pd.DataFrame
    matched: int
    rowless: tuple[str, ...]
    row_only: tuple[str, ...]
    refused: tuple[Exclusion, ...]
    notes: tuple[str, ...]

    def renamed(self, roster: Roster, sets: Iterable[FeatureSet]) -> tuple[FeatureSet, ...]:
        ids, renamed = self.ids[roster], []
        for own in sets:
            if rows := [row for row, subject in enumerate(own.ids) if subject in ids]:
                kept = tuple(ids[own.ids[row]] for row in rows)
                renamed.append(replace(own, ids=kept, values=own.values[rows], digest=""))
        return tuple(renamed)

    def renamed_slices(self, roster: Roster, slices: Slices) -> Slices:
        ids = self.ids[roster]
        return replace(slices, places=tuple((ids[who], region) for who, region in slices.places))

    def exclusions(self, roster: Roster, excluded: Iterable[Exclusion]) -> list[Exclusion]:
        ids = self.ids[roster]
        return [replace(out, subject=ids.get(out.subject, out.subject)) for out in excluded]


def merge(rosters: Sequence[Roster]) -> Merged:
    """The first roster's ids stand. Others are the same subject by their row, or by their id."""
    ids, frames, notes = {}, [], []
    known: dict[str, None] = {}
    of_line: dict[int, str] = {}
    for roster in rosters:
        joined = roster.join
        subjects = dict.fromkeys(name.subject for name in roster.accepted.values())
        same = {subject: of_line[line] for subject, line in joined.lines.items() if line in of_line}
        free = known.keys() - same.values()
        same |= match_ids([s for s in subjects if s not in same], {s: s for s in free})[0]
        own = {subject: same.get(subject, subject) for subject in subjects}
        if lacking := sorted(known.keys() - own.values(), key=natural_order):
            who = counted(len(lacking), "subject")
            notes.append(f"There is no {roster.noun} for {who}: {listing(lacking)}.")
        known |= dict.fromkeys(own.values())
        of_line = {line: own[s] for s, line in joined.lines.items() if s in own} | of_line
        frames.append(joined.cells.rename(index=own))
        if isinstance(roster, FeatureRoster):
            own = {written: own[name.subject] for written, name in roster.accepted.items()}
        ids[roster] = own
    cells = pd.concat(frames)[frames[0].columns]
    cells = cells[~cells.index.duplicated()]
    with_rows = set(cells.index)
    if isinstance(last := rosters[-1], FeatureRoster):
        cells = _with_own_columns(cells, last, ids[last])
    joins = [roster.join for roster in rosters]
    unclaimed = set.intersection(*(set(own.row_only) for own in joins))
    return Merged(
        ids,
        cells.fillna(""),
        len(with_rows),
        tuple(subject for subject in known if subject not in with_rows),
        tuple(row for row in joins[0].row_only if row in unclaimed),
        tuple(dict.fromkeys(out for own in joins for out in own.refused)),
        tuple(dict.fromkeys([*notes, *(note for own in joins for note in own.notes)])),
    )


def _with_own_columns(
    cells: pd.DataFrame, roster: FeatureRoster, ids: dict[str, str]
) -> pd.DataFrame:
    """Add what only the feature tables say about their subjects."""
    own = roster.tables.subjects[0].cells
    own = own.set_index(own.columns[0]).loc[list(ids)].rename(index=ids)
    taken = set(map(folded, cells.columns))
    return cells.join(own[[name for name in own if folded(name) not in taken]], how="outer")

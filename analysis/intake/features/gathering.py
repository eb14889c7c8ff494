"""From feature tables to feature sets, and to what those tables say about their subjects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.data.columns import is_missing
from analysis.data.features import FeatureSet
from analysis.data.names import find_name, natural_order
from analysis.data.study import Exclusion
from analysis.errors import InputError, counted, listing
from analysis.intake.features.cells import FeatureTable
from analysis.intake.features.column_names import (
    id_rank,
    is_diagnostic,
    is_personal,
    is_radiomic,
    names_a_reading,
)
from analysis.intake.features.layout import Layout, key_columns, lay_out, spelling
from analysis.intake.naming import UNNAMED, FileName
from analysis.intake.pairing import Names
from analysis.intake.roster import Roster
from analysis.intake.spec import ImportSpec
from analysis.intake.tables import Sheet

# A row that failed may still hold a few numbers that were given, not computed.
_FAILED_BELOW = 0.05


@dataclass(frozen=True)
class Gathered:
    sets: tuple[FeatureSet, ...]
    excluded: tuple[Exclusion, ...]
    notes: tuple[str, ...]


class FeatureTables:
    """Each step is computed when first asked for, and can raise an InputError."""

    def __init__(
        self, tables: Sequence[FeatureTable], spec: ImportSpec, stands_alone: bool
    ) -> None:
        self.tables, self.spec, self._stands_alone = tables, spec, stands_alone
        self.title = listing(table.sheet.title for table in tables)
        self.columns = list(dict.fromkeys(name for table in tables for name in table.texts))

    @cached_property
    def layout(self) -> Layout:
        return lay_out(self.tables, self.spec, self._stands_alone)

    @cached_property
    def key_columns(self) -> list[str]:
        return list(dict.fromkeys(name for table in self.tables for name in key_columns(table)))

    @cached_property
    def subject_columns(self) -> list[str]:
        return [find_name(name, self.columns, "column") for name in self.spec.subject_columns]

    @cached_property
    def _unused(self) -> list[str]:
        """The columns that are neither features nor about the subject, but for the keys."""
        named = (n for n in self.key_columns if id_rank(n) is not None or names_a_reading(n))
        others = {*named, *filter(is_diagnostic, self.columns)} - set(self.subject_columns)
        return [name for name in self.columns if name in others and name not in self._keys]

    @cached_property
    def _keys(self) -> set[str]:
        layout = self.layout
        return {*layout.id_columns, *layout.region_columns, layout.reading_column}

    @cached_property
    def values(self) -> pd.DataFrame:
        """The features, with a row for each of the layout's. Infinities are still there."""
        others = {*self._keys, *self._unused, *self.subject_columns}
        frames = [
            pd.DataFrame({n: own.values for n, own in table.numbers.items() if n not in others})
            for table in self.tables
        ]
        for table, frame in zip(self.tables, frames, strict=True):
            if all(map(is_personal, frame.columns)):
                raise InputError(f"{table.sheet.title} has no columns of features. Check the file.")
        return pd.concat(dict(enumerate(frames))).loc[self.layout.rows.index]

    @cached_property
    def _personal(self) -> list[str]:
        """The features that could as well be an outcome or a confounder."""
        others = self.values[[name for name in self.values if not is_radiomic(name)]]
        low, high, values = others.min(), others.max(), others.to_numpy()
        at_ends = (values == low.to_numpy()) | (values == high.to_numpy()) | np.isnan(values)
        two_valued = at_ends.all(axis=0) & (low < high)
        return [name for name in others if two_valued[name] or is_personal(name)]

    @cached_property
    def subjects(self) -> tuple[Sheet, list[str]]:
        """A table with a row a subject and the ids first, and notes on what wouldn't fit it."""
        rows = self.layout.rows
        others = {*self._keys, *self._unused, *self.values.columns} - set(self._personal)
        names = [name for name in self.columns if name not in others]
        frames = [
            pd.DataFrame({n: own.texts[n] for n in names if n in own.texts}, dtype=object)
            for own in self.tables
        ]
        cells = pd.concat(dict(enumerate(frames))).reindex(rows.index).fillna("")
        subjects, notes = rows["subject"], []
        table = pd.DataFrame(index=subjects.unique())
        for name, column in cells.items():
            given = column.mask(column.map(is_missing))
            differs = (
                given.fillna("").map(spelling).where(given.notna()).groupby(subjects).nunique() > 1
            )
            # What differs for most subjects describes the row, as a mask's path does.
            if differs.sum() > max(1, subjects[subjects.duplicated()].nunique() / 2):
                if name in self.subject_columns or is_personal(name):
                    notes.append(f"{name} differs between a subject's rows, so it can't be used.")
                continue
            first = column.groupby(subjects).first()
            table[name] = given.groupby(subjects).first().fillna(first).mask(differs, "")
            if differs.any():
                who = listing(differs.index[differs])
                notes.append(f"{name} differs between the rows of {who}, and counts as missing.")
        table.insert(0, self.layout.id_columns[0] or "subject", table.index)
        return Sheet(self.title, "", table.astype(object).reset_index(drop=True)), notes

    @cached_property
    def gathered(self) -> Gathered:
        rows, values = self.layout.rows, self.values.where(np.isfinite(self.values))
        computed = values.drop(columns=self._personal).notna().sum(axis=1)
        failed = computed <= _FAILED_BELOW * computed.groupby(level=0).transform("max")
        if failed.all():
            raise InputError(f"No row of {self.title} holds features. Check their extraction.")
        excluded = [
            Exclusion(rows.at[row, "subject"], f"{self._place(row)} has no features: it failed.")
            for row in rows.index[failed]
        ]
        kept = rows[~failed]
        for _, same in kept[kept.duplicated(keep=False)].groupby(list(kept.columns)):
            first, *copies = same.index
            if all(values.loc[first].equals(values.loc[copy]) for copy in copies):
                kept = kept.drop(copies)
            else:
                kept = kept.drop(same.index)
                why = f"{listing(map(self._place, same.index))} differ but are one reading."
                excluded.append(Exclusion(same["subject"].iloc[0], f"{why} Keep one."))
        # Where the main reading was lost, the next stands in.
        earliest = kept.groupby(["subject", "region"])["reading"].transform("min")
        kept = kept.assign(reading=kept["reading"].mask(kept["reading"] == earliest, 1))
        sets, empty = [], set(values.columns)
        for region in sorted(kept["region"].unique(), key=natural_order):
            readings = kept[kept["region"] == region].groupby("reading")
            names = None
            for reading, own in readings:
                own = own.loc[sorted(own.index, key=lambda n: natural_order(rows.at[n, "subject"]))]
                block = values.loc[own.index]
                names = block.columns[block.notna().any()] if names is None else names
                if block[names.difference(self._personal)].isna().all(axis=None):
                    raise InputError(
                        f"{self._place(own.index[0])} repeats a subject with other features. Each "
                        "file is a reading of the same features; say so if each is a region."
                    )
                numbers = np.ascontiguousarray(block[names], float)
                ids = tuple(own["subject"])
                sets.append(FeatureSet(region, int(reading), ids, tuple(names), numbers))
                empty -= set(names)
        notes = [*self.layout.notes, *self._cell_notes(kept.index, empty), *self.subjects[1]]
        return Gathered(tuple(sets), tuple(excluded), tuple(notes))

    def _place(self, row: tuple[int, int]) -> str:
        sheet = self.tables[row[0]].sheet
        region = self.layout.rows.at[row, "region"]
        place = f"Row {sheet.cells.index[row[1]]} of {sheet.title}"
        return f"{place} ({region})" if region else place

    def _cell_notes(self, kept: pd.Index, empty: set[str]) -> list[str]:
        values, rows = self.values.loc[kept], set(kept)
        infinite = np.isinf(values).sum()
        found: dict[str, list[str]] = {
            "Infinite, and so missing": list(infinite.index.repeat(infinite)),
            "Complex, and read as their real part": [],
            "Complex beyond rounding, and so missing": [],
            "Not numbers, and so missing": [],
        }
        _, real, unreal, unread = found.values()
        for number, table in enumerate(self.tables):
            for name, own in table.numbers.items():
                if name in values:
                    unread += [name for row in own.unread_rows if (number, row) in rows]
                    for row in (row for row in own.complex_rows if (number, row) in rows):
                        (unreal if np.isnan(own.values[row]) else real).append(name)
        notes = [
            f"{what}: {counted(len(names), 'feature cell')}, in {listing(dict.fromkeys(names), 3)}."
            for what, names in found.items()
            if names
        ]
        if nameless := sum(len(own.sheet.cells) for own in self.tables) - len(self.layout.rows):
            notes.append(
                f"Passed over {counted(nameless, 'row')} of features with no id, or of totals."
            )
        if empty:
            names = listing(sorted(empty), 3)
            notes.append(f"Passed over {counted(len(empty), 'column')} without a value: {names}.")
        if self._unused:
            notes.append(
                f"Never used as features: {counted(len(self._unused), 'column')} of diagnostics "
                f"or ids, such as {listing(self._unused[:2])}."
            )
        if personal := list(filter(is_personal, self._personal)):
            notes.append(
                "Still features, unless an analysis takes them as its outcome or confounders: "
                f"{listing(personal, 12)}. Name them as subject columns to keep them out."
            )
        return notes


class FeatureRoster(Roster):
    noun = "row of features"

    def __init__(self, tables: FeatureTables, sheets: Sequence[Sheet], spec: ImportSpec) -> None:
        super().__init__(sheets, spec)
        self.tables = tables

    @cached_property
    def namings(self) -> list[Names]:
        subjects = self.tables.layout.rows["subject"].unique()
        return [{subject: FileName(subject, UNNAMED, "") for subject in subjects}]

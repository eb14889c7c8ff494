"""Working out whose each row of the feature tables is, and of which region and reading."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.data.columns import MOST_LEVELS, is_missing
from analysis.data.names import find_name, folded
from analysis.errors import InputError, listing
from analysis.intake.features.cells import FeatureTable
from analysis.intake.features.column_names import (
    id_rank,
    is_diagnostic,
    is_personal,
    is_radiomic,
    names_a_reading,
    names_a_region,
)
from analysis.intake.formats import SUFFIX
from analysis.intake.join import is_row_counter, match_ids
from analysis.intake.naming import UNNAMED, FileName, candidate_names
from analysis.intake.repeats import reading_numbers, subjects_and_scans, without_reader
from analysis.intake.spec import FILE_COLUMN, NO_COLUMN, ImportSpec

# What spreadsheets add below the subjects. "SD" could be somebody's initials.
_SUMMARY = r"(?i)((grand )?totals?|sum|mean|average|median|std|st ?dev|standard deviation):?"


@dataclass(frozen=True)
class Layout:
    """`rows` has each row's subject, region and reading, by table and position in that table.

    A row without an id is not among them.
    """

    rows: pd.DataFrame
    id_columns: tuple[str, ...]
    region_columns: tuple[str, ...]
    reading_column: str
    notes: tuple[str, ...]


def spelling(cell: str) -> str:
    """The form under which two typings of one label are equal."""
    return folded(cell).rstrip(".")


def key_columns(table: FeatureTable) -> list[str]:
    """The columns that could tell rows apart: those of text or of whole numbers."""
    return [
        name
        for name, cells in table.texts.items()
        if not is_radiomic(name)
        and any(cells)
        and (name not in table.numbers or not (table.numbers[name].values % 1 > 0).any())
    ]


def lay_out(tables: Sequence[FeatureTable], spec: ImportSpec, stands_alone: bool) -> Layout:
    """If the features stand alone, nothing is joined to them and their rows need no ids."""
    id_columns = [_id_column(own, spec, stands_alone and len(tables) == 1) for own in tables]
    keys, written = _keys_and_ids(tables, id_columns)
    subjects, regions, scans, notes = _taken_apart(written, id_columns[0], spec)
    subjects = _one_spelling(subjects)
    reading = _chosen(spec.reading_column, keys)
    by_file = pd.Series(keys.index.get_level_values(0), keys.index).astype(str)
    free = [name for name in keys if name not in (*id_columns, reading, FILE_COLUMN)]

    def separates(column: pd.Series, *known: pd.Series) -> bool:
        before = set(zip(subjects, *known, strict=True))
        return len(set(zip(subjects, *known, column.map(folded), strict=True))) > len(before)

    region_columns = []
    if spec.region_column is None:
        for name in filter(names_a_region, free):
            own = _region_names(keys[name])
            # A label that differs for a stray subject is a mistyped outcome, not a region.
            is_usual = own.groupby(subjects).nunique().gt(1).mean() > 0.1 or not is_personal(name)
            if is_usual and separates(own, regions):
                regions = _joined(regions, own)
                region_columns.append(name)
    elif name := _chosen(spec.region_column, keys):
        regions = _region_names(keys[name])
        region_columns.append(name)
    if spec.reading_column is None:
        named = (name for name in filter(names_a_reading, free) if name not in region_columns)
        reading = next((n for n in named if separates(keys[n], regions, by_file, scans)), "")
    labels = keys[reading].map(folded) if reading else _joined(by_file, scans)
    if reading and not scans.eq("").all():
        labels = _joined(labels, scans)

    regions = regions.groupby(regions.map(spelling)).transform("min")
    rows = pd.DataFrame({"subject": subjects, "region": regions})
    rows["reading"] = reading_numbers(list(zip(subjects, regions, strict=True)), labels.tolist())
    if rows.duplicated(keep=False).mean() > 0.5:
        apart = [
            n for n in free if keys[n].nunique() <= MOST_LEVELS and separates(keys[n], regions)
        ]
        raise InputError(
            f"{tables[0].sheet.title} has several rows for {rows[rows.duplicated()].iloc[0, 0]} "
            "and for others. Name the column of regions or of readings that tells them apart"
            f"{f', such as {listing(apart, 3)}' if apart else ''}, or another column of ids."
        )
    if region_columns:
        notes.append(f"The regions are named by {listing(region_columns)}.")
    if reading:
        main = listing(keys.loc[rows["reading"] == 1, reading].unique(), 3)
        notes.append(f"The readings are named by {reading}; the main one is {main}.")
    elif len(tables) > 1 and rows["reading"].max() > 1:
        titles = listing(own.sheet.title for own in tables)
        notes.append(f"A subject's rows in {titles} are repeat readings, in that order.")
    return Layout(rows, tuple(id_columns), tuple(region_columns), reading, tuple(notes))


def _id_column(table: FeatureTable, spec: ImportSpec, may_lack: bool) -> str:
    if spec.feature_id_column:
        return find_name(spec.feature_id_column, table.texts, "column")
    if spec.id_column in table.texts:
        return str(spec.id_column)
    others = {folded(name or "") for name in (spec.region_column, spec.reading_column)}
    cells, columns = table.sheet.cells, key_columns(table)
    varied = [name for name in columns if cells[name].nunique() > min(1, len(cells) - 1)]
    ranked = [
        (folded(name) in others, rank, is_row_counter(cells[name]), position, name)
        for position, name in enumerate(varied)
        if (rank := id_rank(name)) is not None
    ]
    if ranked:
        return min(ranked)[-1]
    # With no telling name, it is the column of text, or the first, that most rows differ in.
    unnamed = [
        name
        for name in varied
        if name == cells.columns[0] or not (name in table.numbers or is_diagnostic(name))
        if folded(name) not in others and not is_personal(name) and not is_row_counter(cells[name])
        if cells[name].nunique() > (0.9 if name in table.numbers else 0.1) * len(cells)
    ]
    if not unnamed and not may_lack:
        raise InputError(
            f"{table.sheet.title} has no column of ids, and rows are never matched by position. "
            "Add one, or name the column."
        )
    return max(unnamed, key=lambda name: cells[name].nunique(), default="")


def _keys_and_ids(
    tables: Sequence[FeatureTable], id_columns: list[str]
) -> tuple[pd.DataFrame, pd.Series]:
    keys, ids = {}, {}
    for number, (table, name) in enumerate(zip(tables, id_columns, strict=True)):
        cells = table.sheet.cells
        written = pd.Series(table.texts[name] if name else [f"row{n}" for n in cells.index])
        ids[number] = written[~written.map(is_missing) & ~written.str.fullmatch(_SUMMARY)]
        own = cells[key_columns(table)].reset_index(drop=True).loc[ids[number].index]
        stem = table.sheet.name or table.sheet.file.rpartition("/")[2].partition(".")[0]
        keys[number] = own if FILE_COLUMN in own else own.assign(**{FILE_COLUMN: stem})
        if ids[number].empty:
            raise InputError(f"{name} in {table.sheet.title} is empty. Choose the column of ids.")
    return pd.concat(keys).fillna(""), pd.concat(ids)


def _taken_apart(
    written: pd.Series, column: str, spec: ImportSpec
) -> tuple[pd.Series, pd.Series, pd.Series, list[str]]:
    """The subject, the region and the scan that each id holds, and a note if it held more."""
    parts = pd.DataFrame({"subject": written, "region": "", "scan": ""})
    notes = []
    if not column:
        notes.append("There is no column of ids, so each row is taken as a subject.")
    elif names := _names_in_paths(written):
        parts[:] = [(name.subject, _region_of(name), reader) for name, reader in names]
        # What all paths end in, such as "ct", is no region.
        parts["region"] = parts["region"] if parts["region"].nunique() > 1 else ""
        notes.append(f"Subjects are named after the paths in {column}, such as {parts.iloc[0, 0]}.")
    elif spec.reading_column != NO_COLUMN and (scans := subjects_and_scans(written.tolist())):
        parts[["subject", "scan"]] = scans
        row = next(row for row, (_, scan) in enumerate(scans) if scan)
        notes.append(
            f"In {column}, {written.iloc[row]} is read as a scan of {scans[row][0]}. "
            "A subject's first scan is the main reading, and later ones are repeats."
        )
    elif id_rank(column) is None and not (spec.feature_id_column or spec.id_column):
        notes.append(f"{column} is taken to name the subjects. If not, choose the column of ids.")
    return parts["subject"], parts["region"], parts["scan"], notes


def _one_spelling(subjects: pd.Series) -> pd.Series:
    """Each subject as the first table that has them spells them."""
    spelled: list[pd.Series] = []
    for _, own in subjects.groupby(level=0):
        own = own.groupby(own.map(folded)).transform("min")
        known = {subject: subject for earlier in spelled for subject in earlier}
        spelled.append(own.map(dict(zip(own, own, strict=True)) | match_ids(own, known)[0]))
    return pd.concat(spelled)


def _names_in_paths(column: pd.Series) -> list[tuple[FileName, str]] | None:
    """If a column holds the paths of images or masks, what each names, and its reader."""
    if not all(SUFFIX.search(cell) or cell.lower().endswith(".dcm") for cell in column):
        return None
    split = [without_reader(cell.replace("\\", "/").removesuffix(".dcm")) for cell in column]
    paths = list(dict.fromkeys(path for path, _ in split))
    names = dict(zip(paths, candidate_names(paths)[0], strict=True))
    return [(names[path], reader) for path, reader in split]


def _region_of(name: FileName) -> str:
    return "_".join(part for part in name[1:] if part not in ("", UNNAMED))


def _region_names(column: pd.Series) -> pd.Series:
    if names := _names_in_paths(column):
        return pd.Series([_region_of(name) for name, _ in names], column.index)
    return column.map(
        lambda cell: f"{folded(str(column.name))}_{cell}" if cell.isdecimal() else cell
    )


def _joined(one: pd.Series, other: pd.Series) -> pd.Series:
    return (one.astype(str) + "_" + other.astype(str)).str.strip("_")


def _chosen(wanted: str | None, keys: pd.DataFrame) -> str:
    return "" if wanted in (None, "", NO_COLUMN) else find_name(str(wanted), keys, "column")

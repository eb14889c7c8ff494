"""Reading CSV files and workbooks as they are really saved, into cells of text."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.data.columns import cell_text
from analysis.data.logs import RelayedError
from analysis.data.names import folded
from analysis.data.numbers import is_number
from analysis.errors import InputError
from analysis.intake.formats.workbooks import read_workbook
from analysis.intake.isolation import isolated
from analysis.intake.limits import MOST_CELLS, MOST_COLUMNS, MOST_TABLE_BYTES, check_count
from analysis.intake.sources import SourceFile

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
MOST_BYTES = MOST_TABLE_BYTES
# Offered more, the detector mistakes a table with a few accents for Chinese or Central European.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_HEADER_WITHIN = 30
_IMPERIAL = {"lb", "lbs", "in", "inch", "inches"}

Rows = list[list[str]]


@dataclass(frozen=True)
class Sheet:
    """One table's cells, indexed by their row numbers in the file."""

    file: str
    name: str
    cells: pd.DataFrame

    @property
    def title(self) -> str:
        return f"{self.file} (sheet {self.name})" if self.name else self.file

    @property
    def may_be_prose(self) -> bool:
        return self.file.lower().endswith(".txt")


def sheets_among(files: Sequence[SourceFile]) -> list[Sheet]:
    """The tables among a cohort's files. One that can't be read matters only if no other can."""
    sheets: list[Sheet] = []
    problems = []
    for file in files:
        if file.suffix in TABLE_SUFFIXES:
            try:
                sheets += read_sheets(file)
            except InputError as problem:
                # A text file that is no table is most likely a README.
                problems += [problem] if file.suffix != ".txt" else []
    if problems and all(sheet.may_be_prose for sheet in sheets):
        raise problems[0]
    return sheets


def read_sheets(file: SourceFile) -> list[Sheet]:
    if not file.path.is_file():
        raise InputError(f"There is no table file at {file.path}. Check the path.")
    if file.path.stat().st_size > MOST_BYTES:
        raise InputError(
            f"{file.name} is over {MOST_BYTES // 10**6} MB. Keep the columns you need."
        )
    workbook = file.suffix in WORKBOOK_SUFFIXES
    grids = _workbook_rows(file) if workbook else {"": _text_rows(file)}
    tables = {name: _cells(rows, file.name) for name, rows in grids.items()}
    sheets = [Sheet(file.name, name, cells) for name, cells in tables.items() if len(cells)]
    if not sheets:
        raise InputError(f"{file.name} has no rows of data. It needs a header and a row a subject.")
    return sheets


def _workbook_rows(file: SourceFile) -> dict[str, Rows]:
    try:
        grids = isolated(read_workbook, file.path)
    except InputError as problem:
        raise InputError(
            f"{file.name} {problem}. Copy the cells you need to a new workbook, or save it as .csv."
        ) from problem
    except (RelayedError, MemoryError, OSError) as problem:
        raise InputError(
            f"{file.name} is damaged, locked with a password, or no workbook. "
            "Open it and save it again as .xlsx or .csv."
        ) from problem
    return {name: [list(map(cell_text, row)) for row in rows] for name, rows in grids.items()}


def _text_rows(file: SourceFile) -> Rows:
    import chardet
    from clevercsv import Sniffer

    data = file.path.read_bytes()
    try:
        found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
        text = io.TextIOWrapper(io.BytesIO(data), found["encoding"] or "utf-8").read()
        text = text.replace("\0", "")  # Fixed-width exports pad with these.
        # The last lines are rows of data, whatever stands above the header.
        sample = "\n".join(text.rstrip().split("\n")[-50:])[-50_000:]
        dialect = Sniffer().sniff(sample, delimiters=",;\t|") if sample else None
        delimiter = (dialect and dialect.delimiter) or ","
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        return [list(map(cell_text, row)) for row in rows]
    except (UnicodeError, csv.Error) as problem:
        raise InputError(
            f"{file.name} can't be read as a table. Save it as CSV UTF-8, or as .xlsx."
        ) from problem


def _cells(rows: Rows, file: str) -> pd.DataFrame:
    width = max(map(len, rows), default=0)
    check_count(width, MOST_COLUMNS, "columns", file, "Keep the columns you need.")
    check_count(width * len(rows), MOST_CELLS, "cells", file, "Keep the columns you need.")
    padded = [row + [""] * (width - len(row)) for row in rows]
    grid = pd.DataFrame(padded, index=range(1, len(rows) + 1), dtype=object)
    grid = grid[(grid != "").any(axis=1)]
    if len(grid) < 2:
        return pd.DataFrame()
    line = _header_line(grid)
    header, body = grid.loc[line].tolist(), grid.loc[line + 1 :]
    if body.empty:
        return pd.DataFrame()
    overflow = body.iloc[:, len(rows[line - 1]) :] != ""
    if overflow.all(axis=None) and overflow.shape[1] == 1:
        # R writes no header over its row names.
        header = ["", *header[:-1]]
    elif overflow.any(axis=None):
        raise InputError(
            f"Row {overflow.any(axis=1).idxmax()} of {file} has more cells than the header, so its "
            "values may be in the wrong columns. Put quotes around values that hold a separator."
        )
    in_use = [bool(name) or any(body[position]) for position, name in enumerate(header)]
    return body.set_axis(_column_names(header, body.iloc[0].tolist()), axis=1).loc[:, in_use]


def _column_names(header: list[str], first_row: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for position, (name, below) in enumerate(zip(header, first_row, strict=True), 1):
        name = name or f"column {position}"
        # A row of units is passed over for having no id, but these change what numbers mean.
        if (unit := folded(below).strip("[]()")) in _IMPERIAL and not all(first_row):
            name = f"{name} ({unit})"
        seen[name] += 1
        names.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    return names


def _header_line(grid: pd.DataFrame) -> int:
    """The row that names the columns, below any titles, export details or group headings."""
    share_filled = (grid != "").mean()
    usual = grid.loc[:, share_filled >= min(0.5, share_filled.max())]
    top: dict[int, list[str]] = usual.head(_HEADER_WITHIN).T.to_dict("list")

    def reads_as_names(line: int) -> bool:
        # Values are numbers, or recur in their column; names do neither.
        recurring = ((usual == top[line]) & (usual != "")).sum() > 1
        return not recurring.any() and not any(map(is_number, top[line]))

    # The first column's name is often left empty.
    header, *later = [line for line in top if all(top[line][1:] or top[line])] or list(top)
    above = [line for line in top if line < header and top[line].count("") < usual.shape[1] / 2]
    if above and not reads_as_names(header) and reads_as_names(above[-1]):
        # A column without a name made the first row of data look like the first full row.
        return above[-1]
    for line in later:
        holds_groups = len(set(filter(None, top[header]))) < usual.shape[1] and line == header + 1
        after_gap = line - 1 not in top and line - header < 8
        if (holds_groups or after_gap) and all(top[line]) and reads_as_names(line):
            header = line
    return header

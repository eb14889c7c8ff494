"""Reading CSV files and workbooks as they are really saved, into cells of text."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.data.columns import cell_text, is_number
from analysis.data.names import find_name, folded
from analysis.errors import InputError
from analysis.intake.sources import SourceFile
from analysis.intake.spec import ImportSpec

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
MOST_BYTES = 500_000_000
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


def candidate_sheets(files: Sequence[SourceFile], spec: ImportSpec) -> list[Sheet]:
    """The tables among the files that could hold the subjects."""
    sheets: list[Sheet] = []
    problems = []
    for file in files:
        if file.name == spec.table or (not spec.table and file.suffix in TABLE_SUFFIXES):
            try:
                sheets += read_sheets(file)
            except InputError as problem:
                # A text file that nobody chose is most likely a README.
                problems += [problem] if spec.table or file.suffix != ".txt" else []
    if problems and all(sheet.may_be_prose for sheet in sheets):
        raise problems[0]
    if spec.sheet:
        chosen = find_name(spec.sheet, [sheet.name for sheet in sheets if sheet.name], "sheet")
        sheets = [sheet for sheet in sheets if sheet.name == chosen]
    return sheets


def read_sheets(file: SourceFile) -> list[Sheet]:
    if not file.path.is_file():
        raise InputError(f"The table {file.name} doesn't exist. Check the path.")
    if file.path.stat().st_size > MOST_BYTES:
        raise InputError(f"{file.name} is over {MOST_BYTES // 10**6} MB. Keep the columns you need.")
    workbook = file.suffix in WORKBOOK_SUFFIXES
    grids = _workbook_rows(file) if workbook else {"": _text_rows(file)}
    tables = {name: _cells(rows, file.name) for name, rows in grids.items()}
    sheets = [Sheet(file.name, name, cells) for name, cells in tables.items() if len(cells)]
    if not sheets:
        raise InputError(f"{file.name} has no rows of data. It needs a header and a row a subject.")
    return sheets


def _workbook_rows(file: SourceFile) -> dict[str, Rows]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(file.path) as workbook:
            sheets = {name: workbook.get_sheet_by_name(name) for name in workbook.sheet_names}
            return {
                name: [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
                for name, sheet in sheets.items()
            }
    except CalamineError as problem:
        raise InputError(
            f"{file.name} is damaged, locked with a password, or no workbook. "
            "Open it and save it again as .xlsx or .csv."
        ) from problem


def _text_rows(file: SourceFile) -> Rows:
    import chardet
    from clevercsv import Sniffer

    data = file.path.read_bytes()
    try:
        found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
        text = io.TextIOWrapper(io.BytesIO(data), found["encoding"] or "utf-8").read()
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
    grid = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object).fillna("")
    grid = grid[(grid != "").any(axis=1)]
    if len(grid) < 2:
        return pd.DataFrame()
    line = _header_line(grid)
    header, body = grid.loc[line].tolist(), grid.loc[line + 1 :]
    overflow = body.iloc[:, len(rows[line - 1]) :] != ""
    if overflow.all(axis=None) and overflow.shape[1] == 1:
        # R writes no header over its row names.
        header = ["", *header[:-1]]
    elif overflow.any(axis=None):
        raise InputError(
            f"Row {overflow.any(axis=1).idxmax()} of {file} has more cells than the header, so its "
            "values may be in the wrong columns. Put quotes around values that hold a separator."
        )
    # A row of units under the header is dropped with the rows that have no id; these must survive.
    units = [folded(cell).strip("[]()") for cell in body.iloc[0]] if len(body) else header
    header = [f"{h} ({unit})" if unit in _IMPERIAL else h for h, unit in zip(header, units, strict=True)]
    seen: Counter[str] = Counter()
    names = []
    for position, name in enumerate(header, 1):
        seen[name] += 1
        names.append(f"column {position}" if not name else f"{name} ({seen[name]})" if seen[name] > 1 else name)
    return body.set_axis(names, axis=1).loc[:, (body != "").any().to_numpy() | grid.loc[line].astype(bool).to_numpy()]


def _header_line(grid: pd.DataFrame) -> int:
    """The row that names the columns, below any titles, export details or group headings."""
    filled = grid != ""
    usual = filled.columns[filled.mean() >= min(0.5, filled.mean().max())]
    # The first column's name is often left empty.
    named = usual[1:] if len(usual) > 1 else usual
    top = grid.head(_HEADER_WITHIN)
    full = [line for line in top.index if filled.loc[line, named].all()] or [top.index[0]]

    def reads_as_names(line: int) -> bool:
        cells = [(column, top.at[line, column]) for column in usual if top.at[line, column]]
        return not any(is_number(cell) or (grid[at] == cell).sum() > 1 for at, cell in cells)

    header = full[0]
    if not reads_as_names(header):
        # A column without a name makes the first row of data look like the first full row.
        above = [line for line in top.index if line < header and filled.loc[line, usual].mean() > 0.5]
        if above and reads_as_names(above[-1]):
            return int(above[-1])
    for line in full[1:]:
        repeats = top.loc[header, usual].duplicated().any() or not filled.loc[header, usual].all()
        after_gap = line - 1 not in grid.index and line - 1 > header
        if reads_as_names(line) and filled.loc[line, usual].all() and (after_gap or (repeats and line == header + 1)):
            header = line
    return int(header)

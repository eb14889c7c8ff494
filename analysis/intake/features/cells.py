"""Reading a feature table's cells as numbers, thousands of columns at a time."""

import gzip
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.columns import is_missing
from analysis.data.names import find_name, folded
from analysis.data.numbers import decimal_marks, is_number, read_numbers
from analysis.errors import CUT_OFF, InputError
from analysis.intake.features.column_names import id_rank, is_diagnostic, is_personal, is_radiomic
from analysis.intake.landmark_tables import coordinate_columns
from analysis.intake.limits import MOST_TABLE_BYTES
from analysis.intake.sources import SourceFile
from analysis.intake.spec import ImportSpec
from analysis.intake.tables import Sheet, read_sheets, sheets_among

PACKED_SUFFIXES = (".csv.gz", ".tsv.gz")
_LEAST_NAMED, _LEAST_UNNAMED, _MARKS_SAMPLED = 10, 5, 2000
# An eigenvalue solver leaves an imaginary part of about this size on a real number.
_ROUNDING = 1e-6
# Spreadsheets' accounting formats write -1.5 as (1.5) or as 1.5-.
_NEGATIVE = re.compile(r"\((\d[\d.,]*)\)|(\d[\d.,]*)-")


@dataclass(frozen=True)
class Numbers:
    """A column's values, and the rows whose cells were complex or no numbers at all."""

    values: Floats
    complex_rows: tuple[int, ...] = ()
    unread_rows: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class FeatureTable:
    sheet: Sheet

    @cached_property
    def texts(self) -> dict[str, list[str]]:
        cells = self.sheet.cells
        return dict(zip(cells.columns, cells.to_numpy().T.tolist(), strict=True))

    @cached_property
    def numbers(self) -> dict[str, Numbers]:
        """The columns that hold mostly numbers, where they hold anything."""
        texts = {name: cells for name, cells in self.texts.items() if not is_diagnostic(name)}
        marks = set()
        for mark in ",.":
            holding = (cells for cells in texts.values() if mark in "".join(cells))
            marked = (cell for cells in holding for cell in cells if mark in cell)
            marks |= decimal_marks(islice(marked, _MARKS_SAMPLED))
        columns = {name: _numbers(name, cells, marks) for name, cells in texts.items()}
        return {name: column for name, column in columns.items() if column}


def read_feature_table(file: SourceFile, sheet_name: str | None = None) -> FeatureTable:
    """Of a workbook, the sheet of that name or else the widest."""
    sheets = _sheets(file)
    return FeatureTable(max(sheets, key=lambda own: (own.name == sheet_name, own.cells.shape[1])))


def tables_among(files: Sequence[SourceFile]) -> list[FeatureTable]:
    """Every table, packed or not. Its cells are read as numbers only when they are asked for."""
    sheets = sheets_among(files)
    for file in filter(_is_packed, files):
        try:
            sheets += _sheets(file)
        except InputError:
            if not sheets:
                raise
    return list(map(FeatureTable, sheets))


def chosen_features(
    tables: Sequence[FeatureTable], spec: ImportSpec, beside_shapes: bool
) -> list[FeatureTable]:
    """The tables that the spec names, or else those that look like features.

    Beside shapes a wide table may well be clinical, so only its names can show otherwise.
    """
    if spec.feature_tables is not None:
        titled = {own.sheet.title: own for own in tables}
        return [titled[find_name(title, titled, "table")] for title in spec.feature_tables]
    named = [own for own in tables if sum(map(is_radiomic, own.texts)) >= _LEAST_NAMED]
    if beside_shapes:
        return [own for own in named if any(id_rank(name) is not None for name in own.texts)]
    widths = {
        own: sum(not is_personal(name) and id_rank(name) is None for name in own.numbers)
        for own in tables
        if sum(map(len, coordinate_columns(own.texts))) < len(own.texts) / 10
    }
    enough = max(_LEAST_UNNAMED, max(widths.values(), default=0) / 2)
    return named or [own for own, width in widths.items() if width >= enough]


def could_hold_features(table: FeatureTable) -> bool:
    """Whether a table beside shapes is wide enough to be offered as one of features."""
    return table.sheet.cells.shape[1] > 2 * _LEAST_NAMED


def _is_packed(file: SourceFile) -> bool:
    return file.path.name.lower().endswith(PACKED_SUFFIXES)


def _sheets(file: SourceFile) -> list[Sheet]:
    if not _is_packed(file) or not file.path.is_file():
        return read_sheets(file)
    with TemporaryDirectory(prefix="cohortshape-") as scratch:
        plain = Path(scratch, file.path.stem)
        try:
            with gzip.open(file.path) as packed:
                plain.write_bytes(packed.read(MOST_TABLE_BYTES + 1))
        except (gzip.BadGzipFile, EOFError, zlib.error) as problem:
            raise InputError(f"{file.name} {CUT_OFF}. Export it again.") from problem
        return read_sheets(SourceFile(file.name, plain))


def _numbers(name: str, cells: list[str], marks: set[str]) -> Numbers | None:
    whole = "\n".join(cells)
    # Python reads 1_2 as 12, and a point among decimal commas may mark thousands.
    is_plain = "_" not in whole and not ("," in marks and "." in whole)
    plain = whole.replace(",", ".").split("\n") if marks == {","} else cells
    if is_plain:
        with suppress(ValueError):
            return Numbers(np.array(plain, float))
    values, odd = np.full(len(cells), np.nan), []
    for row, cell in enumerate(plain):
        try:
            values[row] = float(cell if is_plain else "")
        except ValueError:
            odd.append(row)
    odd = [row for row in odd if not is_missing(cells[row]) and folded(cells[row]) != "na"]
    if not odd:
        return Numbers(values)
    if is_radiomic(name) or len(odd) < len(cells):
        cells = [_with_minus_first(cell) for cell in cells]
    typed = {}
    if any(is_number(cells[row]) for row in odd):
        try:
            typed = read_numbers(name, list(filter(is_number, cells)), marks)
        except InputError:
            if is_radiomic(name):
                raise
    complex_rows, unread_rows = [], []
    for row in odd:
        if cells[row] in typed:
            values[row] = typed[cells[row]]
        elif (number := _complex(cells[row])) is None:
            unread_rows.append(row)
        elif np.isinf(number.real):
            values[row] = number.real
        else:
            complex_rows.append(row)
            if abs(number.imag) <= _ROUNDING * max(abs(number.real), 1):
                values[row] = number.real
    numbers = np.count_nonzero(~np.isnan(values))
    if len(unread_rows) > numbers and not (numbers and is_radiomic(name)):
        return None
    return Numbers(values, tuple(complex_rows), tuple(unread_rows))


def _with_minus_first(cell: str) -> str:
    return f"-{found[1] or found[2]}" if (found := _NEGATIVE.fullmatch(cell)) else cell


def _complex(cell: str) -> complex | None:
    """An infinity, or a complex number as Python, R or MATLAB writes it."""
    text = cell.replace(" ", "").replace(",", ".")
    with suppress(ValueError):
        number = complex(text[:-1] + "j" if text.endswith("i") else text)
        if np.isinf(number.real) or text.rstrip(")").endswith(("i", "j")):
            return number
    return None

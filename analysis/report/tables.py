"""Writing tables for spreadsheets, in which no text can act as a formula."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from analysis.data.names import find_name
from analysis.errors import InputError

Rows = Sequence[Sequence[str]]
TableFormat = Literal["csv", "xlsx"]
TABLE_FORMATS: tuple[TableFormat, ...] = get_args(TableFormat)

# Text that already has an apostrophe before its sign gets another, so that one can be taken off.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
# Neither 007 nor more digits than a spreadsheet keeps.
_FIGURE = re.compile(
    r"([-+\u2212]?)(0|[1-9][0-9]{0,14}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4})(\.[0-9]+)?"
)
# Such as "+16.1 mL" and "+9.0 to +23.2": a word straight after a number makes no formula.
_QUANTITY = re.compile(r"[-+][0-9.,]+( ?%| [^\W\d_][\w/]*( [-+\u2212]?[0-9.,]+)?)+")
_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_WIDEST_COLUMN_PX = 420


def table_bytes(table: pd.DataFrame, format: TableFormat) -> bytes:
    """A table as a file. Its index comes first, unless that only counts the rows."""
    if find_name(format, TABLE_FORMATS, "table format") == "xlsx":
        return workbook_bytes({"table": table})
    inert = _with_index(table).map(_inert).rename(columns=_inert)
    # Excel takes a file for UTF-8 only if it has the byte-order mark.
    return inert.to_csv(index=False).encode("utf-8-sig")


def rows_bytes(rows: Rows, format: TableFormat) -> bytes:
    """A panel's table, header first. Past the first column, a cell such as +3.2 is a number."""
    if not rows:
        raise InputError("This table is empty, so there is nothing to export.")
    if find_name(format, TABLE_FORMATS, "table format") == "xlsx":
        return workbook_bytes({"table": rows})
    text = io.StringIO()
    csv.writer(text).writerows(map(_csv_cell, row) for row in _cells(rows))
    return text.getvalue().encode("utf-8-sig")


def workbook_bytes(tables: Mapping[str, pd.DataFrame | Rows]) -> bytes:
    """A sheet for each table."""
    from xlsxwriter import Workbook

    stream = io.BytesIO()
    with Workbook(stream, {"in_memory": True}) as book:
        for number, (name, table) in enumerate(tables.items(), 1):
            # A sheet's name has at most 31 characters, lacks some signs, and is unique.
            title = re.sub(r"\W+", "_", name)
            _fill(book, title if len(title) <= 31 else f"{title[:27]}_{number}", _cells(table))
    return stream.getvalue()


def _with_index(table: pd.DataFrame) -> pd.DataFrame:
    counts_rows = isinstance(table.index, pd.RangeIndex) and not any(table.index.names)
    return table if counts_rows else table.reset_index(allow_duplicates=True)


def _cells(table: pd.DataFrame | Rows) -> list[Sequence[Any]]:
    if not isinstance(table, pd.DataFrame):
        body = (
            [*row[:1], *(_FIGURE.fullmatch(own) or own for own in row[1:])] for row in table[1:]
        )
        return [table[0], *body]
    table = _with_index(table)
    header = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in table.columns]
    return [header, *table.astype(object).to_numpy().tolist()]


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _csv_cell(cell: str | re.Match[str]) -> object:
    if isinstance(cell, re.Match):
        return _plain_figure(cell)
    return cell if _QUANTITY.fullmatch(cell) else _inert(cell)


def _plain_figure(figure: re.Match[str]) -> str:
    return figure[0].replace("\u2212", "-").replace(",", "")


def _number_format(figure: re.Match[str]) -> str:
    """The format that shows a number with the sign and decimals that it had on the page."""
    sign, whole, decimals = figure.groups("")
    digits = ("#,##0" if "," in whole else "0") + re.sub("[0-9]", "0", decimals)
    return f"+{digits};-{digits}" if sign == "+" else digits


def _fill(book: Any, title: str, rows: Sequence[Sequence[object]]) -> None:
    # XlsxWriter would drop, without a word, what doesn't fit.
    if len(rows) > _MOST_ROWS or len(rows[0]) > _MOST_COLUMNS:
        raise InputError(
            f"The table has {len(rows) - 1:,} rows and {len(rows[0]):,} columns, but a workbook "
            f"holds {_MOST_ROWS - 1:,} and {_MOST_COLUMNS:,}. Export it as CSV."
        )
    sheet, heading = book.add_worksheet(title), book.add_format({"bold": True, "bottom": 1})
    for line, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if isinstance(cell, re.Match):
                shown = book.add_format({"num_format": _number_format(cell)})
                sheet.write_number(line, column, float(_plain_figure(cell)), shown)
            elif isinstance(cell, bool | np.bool_):
                sheet.write_boolean(line, column, bool(cell))
            elif isinstance(cell, Real) and math.isfinite(cell):
                sheet.write_number(line, column, cell)
            elif pd.isna(cell) is not True:
                _write_text(sheet, line, column, str(cell), None if line else heading)
    sheet.freeze_panes(1, 1)
    sheet.autofit(_WIDEST_COLUMN_PX)


def _write_text(sheet: Any, line: int, column: int, text: str, style: Any) -> None:
    if len(text) > _MOST_CHARACTERS:
        raise InputError(
            f"Row {line + 1} has a cell of {len(text):,} characters, but a workbook's cell holds "
            f"{_MOST_CHARACTERS:,}. Export the table as CSV."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such text for its own markup, and would not escape it.
        sheet.write_rich_string(line, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(line, column, text, style)

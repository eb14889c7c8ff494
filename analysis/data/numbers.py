"""Reading numbers as people type them: with decimal commas, thousands marks or a unit."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from analysis.data.names import folded
from analysis.errors import InputError, listing

_DIGITS = r"[+-]?(?:\d{1,3}(?:[ ']\d{3})+)?[\d.,]*(?<=[\d.])(?:e[+-]?\d+)?"
# Metric only: a pound or an inch that was dropped from its number would be taken as metric.
_UNITS = "cm|m|mm|kg|g|ml|l|%|y|yr|yrs|years|months|days|m2|kg/m2|ml/m2|g/m2|mmhg|bpm|ms|s"
_NUMBER = re.compile(f"({_DIGITS}) ?({_UNITS})?")
_GROUPED = {
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


def is_number(cell: str) -> bool:
    return _digits_and_unit(cell) is not None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that must be decimal marks in some cell: the comma of 1,5, but not of 1,500."""
    marks = set()
    for cell in cells:
        if ("," in cell or "." in cell) and (parts := _digits_and_unit(cell)):
            digits = parts[0]
            last = max(",.", key=digits.rfind)
            if digits.count(last) == 1 and not _GROUPED[last].fullmatch(digits):
                marks.add(last)
    return marks


def read_numbers(column: str, cells: list[str], table_marks: set[str]) -> dict[str, float]:
    """The value of each cell that has one. `table_marks` are the whole table's decimal marks."""
    split = {cell: parts for cell in cells if (parts := _digits_and_unit(cell))}
    units = sorted({unit for _, unit in split.values() if unit})
    if len(units) > 1 and units != ["cm", "m"]:
        raise InputError(f"The column {column} mixes the units {listing(units)}. Use one unit.")
    decimal = decimal_marks(cells) or _implied_mark(column, list(split), table_marks)
    numbers = {}
    for cell, (digits, unit) in split.items():
        for mark, grouped in _GROUPED.items():
            if mark not in decimal and grouped.fullmatch(digits):
                digits = digits.replace(mark, "")
        with suppress(ValueError):
            value = float(digits.replace(",", "."))
            numbers[cell] = value * (100 if len(units) > 1 and unit == "m" else 1)
    if len(numbers) < len(split) / 2:
        raise InputError(f"The column {column} holds values such as '{cells[0]}', not numbers.")
    return {cell: value for cell, value in numbers.items() if math.isfinite(value)}


def _implied_mark(column: str, cells: list[str], table_marks: set[str]) -> set[str]:
    """The decimal mark of a column whose every mark has three digits after it."""
    for mark, other in (",.", ".,"):
        if any(cell.count(mark) > 1 for cell in cells):
            return {other}
    with_comma, with_point = ([cell for cell in cells if mark in cell] for mark in ",.")
    if with_comma and not with_point and len(table_marks) == 1:
        return table_marks
    if with_comma or (with_point and "," in table_marks):
        raise InputError(
            f"In the column {column}, the mark in '{(with_comma or with_point)[0]}' could "
            "stand for "
            "decimals or for thousands. Save the table with decimal points and no thousands marks."
        )
    return {"."}


@lru_cache(maxsize=2**16)
def _digits_and_unit(cell: str) -> tuple[str, str] | None:
    match = _NUMBER.fullmatch(folded(cell).replace("\u2212", "-").replace("\u2019", "'"))
    if not match or not re.search(r"\d", match[1]):
        return None
    return re.sub("[ ']", "", match[1]), match[2] or ""

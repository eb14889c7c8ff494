"""Turning a column of typed-in cells into numbers, categories or plain text."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal, get_args

import numpy as np
import pandas as pd

from analysis.data.names import find_name, folded, natural_order, tidy, words
from analysis.data.numbers import decimal_marks, is_number, read_numbers
from analysis.errors import InputError, listing

ColumnType = Literal["number", "category", "text"]
COLUMN_TYPES: tuple[ColumnType, ...] = get_args(ColumnType)

_MISSING = {"", "-", "--", "\u2013", "\u2014", ".", "?", "n/a", "n.a.", "nan", "null", "<na>"}
_SPREADSHEET_ERROR = re.compile(r"#(n/a|[a-z/0]+[!?])")
_CODE_COLUMNS = {"site", "centre", "center", "scanner", "vendor", "group", "grp", "class", "arm"}
_CODE_COLUMNS |= {"ethnicity", "race", "diagnosis", "cohort", "batch", "hospital", "sex", "gender"}
_SYNONYMS = {"sex": {"male": "m", "man": "m", "female": "f", "woman": "f"}}
_SYNONYMS["gender"] = _SYNONYMS["sex"]
_UNKNOWN = {"unknown", "missing", "not known", "not recorded", "not available"}
_PLACEHOLDERS = {99, 999, 9999}
MOST_LEVELS = 20


def column_type(column: pd.Series) -> ColumnType:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    return "number" if pd.api.types.is_numeric_dtype(column) else "text"


def cell_text(value: object) -> str:
    """A cell as its owner sees it: a spreadsheet's 7.0 is "7"."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return "" if value is None else tidy(str(value))


def is_missing(cell: str) -> bool:
    return folded(cell) in _MISSING or bool(_SPREADSHEET_ERROR.fullmatch(folded(cell)))


def typed_table(
    cells: pd.DataFrame, types: Mapping[str, ColumnType]
) -> tuple[pd.DataFrame, list[str]]:
    """Type each column of a table of text, as `types` says or else as its cells suggest.

    Returns the table, and a note on every cell that was not taken at face value.
    """
    chosen = {find_name(name, cells.columns, "column"): kind for name, kind in types.items()}
    notes: list[str] = []
    marks = decimal_marks(set(cells.to_numpy().ravel()))
    columns = {name: _typed(cells[name], chosen.get(name), marks, notes) for name in cells.columns}
    return pd.DataFrame(columns, index=cells.index), notes


def as_categories(column: pd.Series) -> pd.Series:
    """The column's values as level names, whatever its type."""
    if column_type(column) == "category":
        return column
    return _categorical(column.map(cell_text, na_action="ignore"))


def _typed(
    cells: pd.Series, kind: ColumnType | None, marks: set[str], notes: list[str]
) -> pd.Series:
    name = str(cells.name)
    written = Counter(cells)
    # Beside "+", a "-" is a result, not a gap.
    counts = Counter(
        {c: n for c, n in written.items() if not is_missing(c) or (c == "-" and "+" in written)}
    )
    numeric = [cell for cell in counts if is_number(cell)]
    other = [cell for cell in counts if folded(cell) not in {"na", "none", *_UNKNOWN}]
    by_cells = sum(counts[cell] for cell in numeric) >= 0.8 * sum(counts[c] for c in other) > 0
    mostly_numbers = by_cells or len(numeric) >= max(5, 0.7 * len(other))
    if kind == "number" or (kind is None and mostly_numbers):
        try:
            numbers = read_numbers(name, numeric, marks)
        except InputError as problem:
            if kind == "number":
                raise
            notes.append(f"{problem} Until then it is kept as text.")
            return cells.map({cell: cell for cell in counts}).astype("str")
        if kind == "number" or not _are_codes(name, numbers.values()):
            numbers = _without_placeholders(numbers)
            unread = cells[cells.isin(set(counts) - set(numbers) - {"NA"})]
            if len(unread):
                where = listing(f"'{cell}' ({subject})" for subject, cell in unread.items())
                notes.append(f"In {name}, these are not values and count as missing: {where}.")
            return cells.map(numbers).astype(float)
        spelled = cells.map(lambda cell: cell_text(numbers.get(cell, cell)))
        return _typed(spelled, "category", marks, notes)
    many_values = len({folded(cell) for cell in counts}) > MOST_LEVELS
    if kind == "text" or (kind is None and many_values):
        return cells.map({cell: cell for cell in counts}).astype("str")
    return _categorical(cells.map(_level_names(name, counts, notes)))


def _without_placeholders(numbers: dict[str, float]) -> dict[str, float]:
    """Drop codes for "missing", such as -999, that lie far from every real value."""
    real = [abs(value) for value in numbers.values() if abs(value) not in _PLACEHOLDERS]
    far = 4 * max(real, default=np.inf)
    return {c: v for c, v in numbers.items() if abs(v) not in _PLACEHOLDERS or abs(v) < far}


def _categorical(levels: pd.Series) -> pd.Series:
    return levels.astype(pd.CategoricalDtype(sorted(set(levels.dropna()), key=natural_order)))


def _are_codes(name: str, numbers: Iterable[float]) -> bool:
    distinct = set(numbers)
    named_as_code = bool(_CODE_COLUMNS & set(words(name))) and len(distinct) <= MOST_LEVELS
    small_pair = len(distinct) == 2 and distinct <= {-1, 0, 1, 2}
    return all(value.is_integer() for value in distinct) and (named_as_code or small_pair)


def _level_names(name: str, counts: Counter[str], notes: list[str]) -> dict[str, str]:
    """Map every spelling of a level to its commonest one."""
    synonyms = {k: v for word in words(name) for k, v in _SYNONYMS.get(word, {}).items()}
    level = {cell: folded(cell).rstrip(".") for cell in counts}
    level = {cell: synonyms.get(key, key) for cell, key in level.items()}
    # R writes NA for a missing value, but beside EU and AS it is a place.
    if "NA" in level and not all(re.fullmatch("[A-Z]{2}", cell) for cell in level):
        del level["NA"]
        notes.append(f"In {name}, NA counts as missing. If it is a category, rename it.")
    for cell in [cell for cell, key in level.items() if key in _UNKNOWN]:
        del level[cell]
        notes.append(f"In {name}, {cell} counts as missing. If it is a category, rename it.")
    commonest: dict[str, str] = {}
    for cell in sorted(level, key=lambda cell: (-counts[cell], cell)):
        commonest.setdefault(level[cell], cell)
    names = {cell: commonest[key] for cell, key in level.items()}
    merged = [f"'{cell}' as '{kept}'" for cell, kept in sorted(names.items()) if cell != kept]
    if merged:
        notes.append(f"In {name}, spellings were merged: {listing(merged)}.")
    return names

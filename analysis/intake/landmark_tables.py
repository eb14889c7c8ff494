"""Landmarks in a table with one row a subject, under headers such as x1, y1, z1, x2, ..."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.data.numbers import decimal_marks, read_numbers
from analysis.data.shapes import Mesh
from analysis.errors import InputError
from analysis.intake.formats.landmarks import points
from analysis.intake.sources import SourceFile
from analysis.intake.tables import Sheet, read_sheets

_COORDINATE = re.compile(
    r"(?i)(?P<axis>[xyz])[ ._]?(?P<point>\d+)|(?P<name>.+[ ._\d])(?P<last>[xyz])"
)


def coordinate_columns(names: Iterable[str]) -> list[list[str]]:
    """Each landmark's columns; none unless there are three landmarks or more."""
    found: dict[str, dict[str, str]] = {}
    for name in names:
        if match := _COORDINATE.fullmatch(name):
            axis = (match["axis"] or match["last"]).lower()
            found.setdefault(match["point"] or match["name"], {})[axis] = name
    axes = "xyz" if any("z" in own for own in found.values()) else "xy"
    whole = [[own[axis] for axis in axes] for own in found.values() if set(own) == set(axes)]
    return whole if len(whole) >= 3 else []


def without_coordinates(sheet: Sheet) -> Sheet | None:
    """What a table says of its subjects; None if it holds only their ids and landmarks."""
    columns = [name for landmark in coordinate_columns(sheet.cells.columns) for name in landmark]
    rest = sheet.cells.drop(columns=columns)
    return None if columns and rest.shape[1] < 2 else replace(sheet, cells=rest)


def holds_landmarks(file: SourceFile) -> bool:
    with suppress(InputError):
        return any(coordinate_columns(sheet.cells.columns) for sheet in read_sheets(file))
    return False


def read_landmark_table(path: Path) -> dict[str, Mesh]:
    """A cell that is no number becomes NaN, which leaves out that subject alone."""
    sheets = read_sheets(SourceFile(path.name, path))
    cells = next(sheet.cells for sheet in sheets if coordinate_columns(sheet.cells.columns))
    columns = np.array(coordinate_columns(cells.columns))
    others = cells.drop(columns=columns.ravel())
    ids = next((own for _, own in others.items() if own.is_unique and all(own)), None)
    if ids is None:
        raise InputError("has no column with a different id in each row")
    texts = cells[columns.ravel()].to_numpy().ravel().tolist()
    distinct = list(set(texts))
    numbers = read_numbers("of coordinates", distinct, decimal_marks(distinct))
    values = np.reshape([numbers.get(text, np.nan) for text in texts], (len(cells), *columns.shape))
    return dict(zip(ids, map(points, values), strict=True))

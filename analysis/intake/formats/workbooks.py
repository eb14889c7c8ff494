"""The cells of a workbook, as calamine reads them."""

import zipfile
from pathlib import Path
from typing import Any

from analysis.errors import CUT_OFF, InputError
from analysis.intake.limits import MOST_CELLS, check_count


def read_workbook(path: Path) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineWorkbook

    # calamine stops reading a sheet before its checksum, and so takes damaged cells as they come.
    with path.open("rb") as stream:
        if stream.read(2) == b"PK" and zipfile.ZipFile(stream).testzip():
            raise InputError(CUT_OFF)
    grids = {}
    with CalamineWorkbook.from_path(path) as workbook:
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            last_row, last_column = sheet.end or (0, 0)
            check_count((last_row + 1) * (last_column + 1), MOST_CELLS, "cells")
            grids[name] = sheet.to_python(skip_empty_area=False)
    return grids

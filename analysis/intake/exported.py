"""Reading back an exported cohort, whose manifest says what an import would have to infer."""

import json
import re
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.shapes import ShapeSet
from analysis.data.study import Exclusion, Study
from analysis.errors import CUT_OFF, InputError
from analysis.intake.formats import read_shapes
from analysis.intake.sources import list_files

MANIFEST, TABLE, VERSION = "cohortshape.json", "subjects.csv", 1
_APOSTROPHE_BEFORE_FORMULA = re.compile(r"^'(?='*[=+\-@\t\r])")


def checksums(archive: zipfile.ZipFile) -> dict[str, int]:
    return {own.filename: own.CRC for own in archive.infolist() if own.filename != MANIFEST}


def read_exported(path: Path) -> Study | None:
    """The study in an exported ZIP; None for anything else, or if a file in it was changed."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            if (manifest["version"], manifest["checksums"]) != (VERSION, checksums(archive)):
                return None
    except (OSError, KeyError, TypeError, ValueError, zipfile.BadZipFile):
        return None
    with TemporaryDirectory(prefix="cohortshape-") as scratch:
        files = {own.name.partition("/")[2]: own.path for own in list_files([path], Path(scratch))}
        try:
            return Study(
                _table(files[TABLE], manifest),
                tuple(_shape_set(entry, files) for entry in manifest["shapes"]),
                tuple(Exclusion(**entry) for entry in manifest["left_out"]),
            )
        except (KeyError, TypeError, ValueError) as problem:
            raise InputError(f"{path.name} {CUT_OFF}. Export the cohort again.") from problem


def _table(path: Path, manifest: dict[str, Any]) -> pd.DataFrame:
    cells = pd.read_csv(path, dtype=object, na_filter=False, encoding="utf-8-sig")
    cells = cells.map(lambda cell: _APOSTROPHE_BEFORE_FORMULA.sub("", cell))
    cells = cells.set_index(cells.columns[0])
    # By position, from the right: a column of stand-in ids may come before them.
    skipped = cells.shape[1] - len(manifest["columns"])
    columns = {}
    for position, entry in enumerate(manifest["columns"], skipped):
        own = cells.iloc[:, position]
        kind = {"number": float, "text": "str"}.get(entry["type"])
        columns[entry["name"]] = own.where(own != "").astype(
            kind or pd.CategoricalDtype(entry["levels"])
        )
    return pd.DataFrame(columns, index=cells.index)


def _shape_set(entry: dict[str, Any], files: dict[str, Path]) -> ShapeSet:
    vertices = []
    for name in entry["files"].values():
        mesh: Any = read_shapes(files[name])[None]
        vertices.append(mesh.vertices)
    arrays = np.stack(vertices), mesh.faces
    names = entry["structure"], entry["phase"], tuple(entry["files"])
    return ShapeSet(*names, *arrays, entry["role"], entry["body"])

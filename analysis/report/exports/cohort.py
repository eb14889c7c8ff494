"""A study's corresponded shapes and its table, as a ZIP of ordinary files."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import BinaryIO, Literal, get_args

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats
from analysis.data.names import find_name
from analysis.data.progress import Progress, unreported
from analysis.data.shapes import ShapeSet
from analysis.data.study import Study
from analysis.errors import InputError
from analysis.report.meshes import Space, ply_bytes, vtp_bytes
from analysis.report.tables import table_bytes
from analysis.workspace.files import exporting

CohortFormat = Literal["vtp", "ply"]
COHORT_FORMATS: tuple[CohortFormat, ...] = get_args(CohortFormat)

# What every file system takes. Windows keeps a few names for devices.
_FILE_NAME = re.compile(r"(?ai)(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][\w-]{0,59}")


def cohort_zip(
    study: Study, stream: BinaryIO, format: CohortFormat = "vtp", progress: Progress = unreported
) -> None:
    """Write a file for each subject, structure and phase, and subjects.csv, less the excluded."""
    if format.lower() == "stl":
        raise InputError("STL loses the order of vertices, and so correspondence. Use VTP or PLY.")
    format = find_name(format, COHORT_FORMATS, "cohort format")
    kept = {i for shapes in study.shapes for i in shapes.ids} - {e.subject for e in study.withheld}
    if not kept:
        raise InputError("The study has no shapes to export, or every subject is excluded.")
    table = study.table[study.table.index.isin(kept)]
    subjects = _file_names(list(table.index), "subject")
    structures, phases = (
        _file_names(study.structures, "structure"),
        _file_names(study.phases, "phase"),
    )
    total = sum(len(kept.intersection(shapes.ids)) for shapes in study.shapes)
    space: Space = "RAS" if study.is_ras else "LPS"
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for shapes in study.shapes:
            stem = "_".join(filter(None, [structures[shapes.structure], phases.get(shapes.phase)]))
            suffix = format if shapes.faces.size else "particles"
            for subject, vertices in zip(shapes.ids, shapes.vertices, strict=True):
                if subject in kept:
                    name = f"shapes/{subjects[subject]}/{stem}.{suffix}"
                    archive.writestr(name, _content(shapes, vertices, suffix, space))
                    progress("Writing meshes", len(archive.filelist), total)
        archive.writestr("subjects.csv", table_bytes(_with_folders(table, subjects), "csv"))


def _file_names(names: Sequence[str], kind: str) -> dict[str, str]:
    """The names themselves, or numbers for all if one can't be a file's or two differ by case."""
    most_alike = max(Counter(map(str.casefold, names)).values(), default=1)
    if most_alike == 1 and all(map(_FILE_NAME.fullmatch, names)):
        return {name: name for name in names}
    digits = len(str(len(names)))
    return {name: f"{kind}{number:0{digits}}" for number, name in enumerate(names, 1)}


def _with_folders(table: pd.DataFrame, folders: dict[str, str]) -> pd.DataFrame:
    table = table.copy()
    if list(folders) != list(folders.values()):
        table.insert(0, "folder_id", table.index.map(folders), allow_duplicates=True)
    return table


def _content(shapes: ShapeSet, vertices: Floats, suffix: str, space: Space) -> bytes:
    if suffix == "particles":
        text = io.BytesIO()
        np.savetxt(text, vertices, "%.9g")
        return text.getvalue()
    # VTK can't hold every text, and the file's name says which it is.
    return (vtp_bytes if suffix == "vtp" else ply_bytes)(
        {"shape": (vertices, shapes.faces)}, {}, space
    )


def write_shapes(study: Study, file: str | PathLike[str], format: CohortFormat = "vtp") -> None:
    """Write the corresponded cohort as a ZIP, which an import reads back."""
    with exporting(Path(file)) as stream:
        cohort_zip(study, stream, format)

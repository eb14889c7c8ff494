"""A study on disk: one manifest, and arrays named by their content.

The manifest is written last and in one step, so a folder holds a whole study or none.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

from analysis.data.columns import column_type
from analysis.data.inspection import Inspection, Originals
from analysis.data.shapes import ShapeSet
from analysis.data.study import Exclusion, Study
from analysis.errors import InputError
from analysis.workspace.files import replacing, write_whole

FORMAT_VERSION = 1
MANIFEST = "study.json"
_ARRAYS = ("vertices", "faces")
_DESCRIPTION = ("structure", "phase", "role", "body", "digest")


@dataclass(frozen=True)
class StudyEntry:
    """What a list of studies shows. `problem` says why a study can't be opened."""

    name: str
    subjects: int = 0
    structures: tuple[str, ...] = ()
    phases: tuple[str, ...] = ()
    saved: str = ""
    problem: str = ""


def write_study(study: Study, name: str, folder: Path, *, reuse_arrays: bool) -> None:
    arrays = folder / "shapes"
    arrays.mkdir(parents=True, exist_ok=True)
    holders: list[ShapeSet | Originals] = [*study.shapes, *filter(None, [study.originals])]
    for holder, kind in product(holders, _ARRAYS):
        if not (reuse_arrays and _array_path(folder, holder.digest, kind).exists()):
            with replacing(_array_path(folder, holder.digest, kind)) as stream:
                np.save(stream, getattr(holder, kind))
    originals = study.originals and {
        key: getattr(study.originals, key) for key in ("places", "ends", "digest")
    }
    manifest = {
        "format": FORMAT_VERSION,
        "name": name,
        "saved": datetime.now(UTC).isoformat(timespec="seconds"),
        "subjects": study.subjects,
        "columns": [_column_entry(study.table[column]) for column in study.table.columns],
        "shapes": [
            {"ids": shapes.ids} | {key: getattr(shapes, key) for key in _DESCRIPTION}
            for shapes in study.shapes
        ],
        "excluded": [vars(exclusion) for exclusion in study.excluded],
        "withheld": [vars(exclusion) for exclusion in study.withheld],
        "labels": list(study.labels.items()),
        "notes": study.notes,
        "inspections": [vars(inspection) for inspection in study.inspections],
        "originals": originals,
    }
    write_whole(folder / MANIFEST, orjson.dumps(manifest, option=orjson.OPT_SERIALIZE_NUMPY))
    in_use = {holder.digest for holder in holders}
    for file in arrays.iterdir():
        if file.name.partition(".")[0] not in in_use:
            file.unlink()


def read_stored_study(folder: Path) -> Study:
    """Open a study. Its vertices are memory-mapped, not read."""
    manifest = _manifest(folder)
    try:
        sets = tuple(
            ShapeSet(
                ids=tuple(entry["ids"]),
                vertices=np.load(_array_path(folder, entry["digest"], "vertices"), "r"),
                faces=np.load(_array_path(folder, entry["digest"], "faces")),
                **{key: entry[key] for key in _DESCRIPTION},
            )
            for entry in manifest["shapes"]
        )
        index = pd.Index(manifest["subjects"])
        columns = {entry["name"]: _column(entry, index) for entry in manifest["columns"]}
        return Study(
            table=pd.DataFrame(columns, index),
            shapes=sets,
            excluded=tuple(Exclusion(**entry) for entry in manifest["excluded"]),
            labels=dict(manifest["labels"]),
            notes=tuple(manifest["notes"]),
            inspections=tuple(Inspection(**entry) for entry in manifest["inspections"]),
            originals=manifest["originals"] and _originals(folder, manifest["originals"]),
            withheld=tuple(Exclusion(**entry) for entry in manifest["withheld"]),
        )
    except (OSError, ValueError, KeyError, EOFError) as problem:
        raise _damaged(folder) from problem


def read_entry(folder: Path) -> StudyEntry:
    try:
        manifest = _manifest(folder)
    except InputError as problem:
        return StudyEntry(folder.name, problem=str(problem))
    structures, phases = (
        tuple(dict.fromkeys(entry[key] for entry in manifest["shapes"] if entry[key]))
        for key in ("structure", "phase")
    )
    subjects = len(manifest["subjects"])
    return StudyEntry(manifest["name"], subjects, structures, phases, manifest["saved"])


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = orjson.loads((folder / MANIFEST).read_bytes())
        newer = manifest["format"] > FORMAT_VERSION
    except (OSError, ValueError, KeyError, TypeError) as problem:
        raise _damaged(folder) from problem
    if newer:
        raise InputError(
            f"The study in {folder} was stored by a newer CohortShape (format "
            f"{manifest['format']}; this one reads {FORMAT_VERSION}). Upgrade to open it."
        )
    return manifest


def _array_path(folder: Path, digest: str, kind: str) -> Path:
    return folder / "shapes" / f"{digest}.{kind}.npy"


def _originals(folder: Path, entry: dict[str, Any]) -> Originals:
    vertices, faces = (np.load(_array_path(folder, entry["digest"], kind), "r") for kind in _ARRAYS)
    places, ends = (tuple(map(tuple, entry[key])) for key in ("places", "ends"))
    return Originals(places, ends, vertices, faces, entry["digest"])


def _damaged(folder: Path) -> InputError:
    return InputError(f"The study in {folder} is damaged. Restore that folder, or import it again.")


def _column_entry(column: pd.Series) -> dict[str, Any]:
    kind = column_type(column)
    values = column.astype(object).where(column.notna(), None).tolist()
    levels = {"levels": column.cat.categories.tolist()} if kind == "category" else {}
    return {"name": column.name, "type": kind, "values": values, **levels}


def _column(entry: dict[str, Any], index: pd.Index) -> pd.Series:
    if entry["type"] == "category":
        return pd.Series(entry["values"], index, pd.CategoricalDtype(entry["levels"]))
    return pd.Series(entry["values"], index, float if entry["type"] == "number" else "str")

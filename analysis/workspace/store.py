"""A study on disk: one manifest, and arrays named by their content.

The manifest is written last and in one step, so a folder holds a whole study or none.
"""

from dataclasses import dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_origin

import numpy as np
import orjson
import pandas as pd

from analysis.data.columns import column_type
from analysis.data.features import FeatureSet, Slices
from analysis.data.inspection import Inspection, Masks, Originals
from analysis.data.shapes import ShapeSet
from analysis.data.study import Exclusion, Study, Verdict
from analysis.errors import InputError
from analysis.workspace.files import replacing, write_whole

FORMAT_VERSION = 2
MANIFEST = "study.json"
Holder = ShapeSet | Originals | Masks | FeatureSet | Slices
"""A part of a study whose arrays are files, named by its digest."""
_ADDED_IN_FORMAT_2: dict[str, Any] = {"masks": None, "verdicts": [], "features": [], "slices": None}


@dataclass(frozen=True)
class StudyEntry:
    """What a list of studies shows. `problem` says why a study can't be opened."""

    name: str
    subjects: int = 0
    structures: tuple[str, ...] = ()
    phases: tuple[str, ...] = ()
    saved: str = ""
    problem: str = ""
    features: int = 0


def write_study(study: Study, name: str, folder: Path, *, reuse_arrays: bool) -> None:
    arrays = folder / "shapes"
    arrays.mkdir(parents=True, exist_ok=True)
    in_use = set()

    def stored(holder: Holder | None) -> dict[str, Any] | None:
        if holder is None:
            return None
        entry = {field.name: getattr(holder, field.name) for field in fields(holder)}
        for kind in _array_names(type(holder)):
            path, array = _array_path(folder, holder.digest, kind), entry.pop(kind)
            in_use.add(path)
            if not (reuse_arrays and path.exists()):
                with replacing(path) as stream:
                    np.save(stream, array)
        return entry

    manifest = {
        "format": FORMAT_VERSION,
        "name": name,
        "saved": datetime.now(UTC).isoformat(timespec="seconds"),
        "subjects": study.subjects,
        "columns": [_column_entry(study.table[column]) for column in study.table.columns],
        "shapes": list(map(stored, study.shapes)),
        "excluded": [vars(exclusion) for exclusion in study.excluded],
        "withheld": [vars(exclusion) for exclusion in study.withheld],
        "labels": list(study.labels.items()),
        "notes": study.notes,
        "inspections": [vars(inspection) for inspection in study.inspections],
        "originals": stored(study.originals),
        "masks": stored(study.masks),
        "verdicts": [vars(verdict) for verdict in study.verdicts],
        "features": list(map(stored, study.features)),
        "slices": stored(study.slices),
    }
    write_whole(folder / MANIFEST, orjson.dumps(manifest, option=orjson.OPT_SERIALIZE_NUMPY))
    for file in set(arrays.iterdir()) - in_use:
        file.unlink()


def read_stored_study(folder: Path) -> Study:
    """Open a study. Its arrays are memory-mapped, not read."""
    manifest = _manifest(folder)

    def restored(kind: Any, entry: dict[str, Any]) -> Any:
        plain = {key: _as_tuples(value) for key, value in entry.items()}
        paths = {name: _array_path(folder, entry["digest"], name) for name in _array_names(kind)}
        arrays = {name: np.asarray(np.load(path, "r")) for name, path in paths.items()}
        return kind(**plain, **arrays)

    try:
        index = pd.Index(manifest["subjects"])
        columns = {entry["name"]: _column(entry, index) for entry in manifest["columns"]}
        return Study(
            table=pd.DataFrame(columns, index),
            shapes=tuple(restored(ShapeSet, entry) for entry in manifest["shapes"]),
            excluded=tuple(Exclusion(**entry) for entry in manifest["excluded"]),
            labels=dict(manifest["labels"]),
            notes=tuple(manifest["notes"]),
            inspections=tuple(Inspection(**entry) for entry in manifest["inspections"]),
            originals=manifest["originals"] and restored(Originals, manifest["originals"]),
            withheld=tuple(Exclusion(**entry) for entry in manifest["withheld"]),
            masks=manifest["masks"] and restored(Masks, manifest["masks"]),
            verdicts=tuple(Verdict(**entry) for entry in manifest["verdicts"]),
            features=tuple(restored(FeatureSet, entry) for entry in manifest["features"]),
            slices=manifest["slices"] and restored(Slices, manifest["slices"]),
        )
    except (OSError, ValueError, KeyError, TypeError, EOFError) as problem:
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
    features = sum(len(own["names"]) for own in manifest["features"] if own["reading"] == 1)
    return StudyEntry(
        manifest["name"], subjects, structures, phases, manifest["saved"], features=features
    )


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
    return _ADDED_IN_FORMAT_2 | manifest


def _array_path(folder: Path, digest: str, kind: str) -> Path:
    return folder / "shapes" / f"{digest}.{kind}.npy"


def _array_names(kind: type[Holder]) -> list[str]:
    return [own.name for own in fields(kind) if (get_origin(own.type) or own.type) is np.ndarray]


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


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

"""A study on disk: one manifest, and arrays named by their content.

The manifest is written last and in one step, so a folder holds a whole study or none.
"""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast, get_origin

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
_DOOMED = ".doomed"
"""Marks a folder that is to go unless it has a manifest: its first save or its deletion began."""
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
    """The caller holds the workspace's lock. A failure leaves the folder as it was."""
    sweep(folder.parent)
    arrays, is_new = folder / "shapes", not (folder / MANIFEST).exists()
    arrays.mkdir(parents=True, exist_ok=True)
    before = set(arrays.iterdir())
    manifest = b"" if is_new else (folder / MANIFEST).read_bytes()
    try:
        if is_new:
            (folder / _DOOMED).touch()
        in_use = _write(study, name, folder, reuse_arrays)
    except OSError as problem:
        # A network drive can report a failure for a step that it took.
        if not is_new and (folder / MANIFEST).read_bytes() == manifest:
            _drop(set(arrays.iterdir()) - before)
        sweep(folder.parent)
        raise OSError(
            f"'{name}' couldn't be stored: {problem.strerror or problem}. What was there is kept."
        ) from problem
    _drop([folder / _DOOMED, *(set(arrays.iterdir()) - in_use)])


def remove_study(folder: Path) -> None:
    """The study is gone in one step. Its files follow, now or at the next sweep."""
    (folder / MANIFEST).replace(folder / _DOOMED)
    sweep(folder.parent)


def sweep(studies: Path) -> None:
    """Clear away what a killed save or deletion left. The caller holds the workspace's lock."""
    for mark in list(studies.glob(f"*/{_DOOMED}")):
        if (mark.parent / MANIFEST).exists():
            mark.unlink()
            continue
        # Windows deletes no file that is memory-mapped. The mark goes last, so it is tried again.
        with suppress(OSError):
            mark.write_bytes(b"")
            for own in sorted(set(mark.parent.iterdir()) - {mark}, key=Path.is_dir):
                shutil.rmtree(own) if own.is_dir() else own.unlink()
            shutil.rmtree(mark.parent)


def _drop(files: Iterable[Path]) -> None:
    for file in files:
        with suppress(OSError):  # On Windows, one that is mapped goes at a later save.
            file.unlink()


def _write(study: Study, name: str, folder: Path, reuse_arrays: bool) -> set[Path]:
    """Returns the arrays that the new manifest names."""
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
                    # Given a real file, NumPy writes past Python, and can miss a full disk.
                    np.save(cast(Any, SimpleNamespace(write=stream.write)), array)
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
    return in_use


def read_stored_study(folder: Path) -> Study:
    """Open a study. Its arrays are memory-mapped, not read."""
    manifest = _manifest(folder)
    while True:
        try:
            return _study(manifest, folder)
        except InputError:
            # Another process may have replaced the study, and dropped the arrays just named.
            if manifest == (manifest := _manifest(folder)):
                raise


def _study(manifest: dict[str, Any], folder: Path) -> Study:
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
    except Exception as problem:  # A wrong manifest or array header can raise anything.
        raise _damaged(folder) from problem


def read_entry(folder: Path) -> StudyEntry:
    try:
        return _entry(_manifest(folder))
    except InputError as problem:
        return StudyEntry(folder.name, problem=str(problem))
    except (KeyError, TypeError):
        return StudyEntry(folder.name, problem=str(_damaged(folder)))


def _entry(manifest: dict[str, Any]) -> StudyEntry:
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
    # A restored manifest is somebody else's, and must name nothing outside its folder.
    if not digest.isalnum():
        raise _damaged(folder)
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

"""A result as files: its report, its tables, its plots and its shapes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import orjson
import pandas as pd

from analysis.data.choices import ExportFormat
from analysis.data.names import find_name
from analysis.errors import InputError
from analysis.figures.present import present, question_of
from analysis.report.page import report_html
from analysis.report.tables import rows_bytes, table_bytes, workbook_bytes
from analysis.workflows.certainty import Certainty
from analysis.workflows.mode_result import ModeResult
from analysis.workflows.record import Record
from analysis.workflows.result import Result

Files = dict[str, bytes]
_TABLES = (
    "table",
    "scores",
    "difference",
    "correlations",
    "by_family",
    "chosen",
    "comparisons",
    "deviance",
)
Location = str | PathLike[str]


def write_report(
    result: Result,
    folder: Location,
    certainty: Certainty | None = None,
    *,
    values: Sequence[float] = (),
) -> Path:
    """Write report.html, spec.json, tables and any meshes, and return the page's path.

    With `certainty`, a mode's meshes also hold each vertex's p-value.
    """
    write_files(report_files(result, certainty, values), folder)
    return Path(folder) / "report.html"


def export(
    result: Result,
    folder: Location,
    formats: ExportFormat | Iterable[ExportFormat],
    *,
    along: Sequence[str] = (),
    steps: Sequence[float] = (),
) -> list[Path]:
    """Write a result's tables, plots, meshes, montages or videos, and return their paths.

    Parameters
    ----------
    formats
        csv, xlsx; svg, png; vtp, ply, stl; montage; mp4, gif.
    along
        Deformations, such as mode or difference. Defaults to all.
    steps
        Where along them meshes are taken, in the slider's units. Defaults to -2, 0 and 2, or as
        far as the slider goes.
    """
    files: Files = {}
    for format in [formats] if isinstance(formats, str) else formats:
        files |= exported_files(result, format, along, steps)
    return write_files(files, folder)


def report_files(
    result: Result, certainty: Certainty | None = None, values: Sequence[float] = ()
) -> Files:
    extras = {"certainty": bool(certainty), "value": list(values)}
    record = record_of(result, {name: own for name, own in extras.items() if own})
    files = {f"{name}.csv": table_bytes(own, "csv") for name, own in tables_of(result).items()}
    if isinstance(result, ModeResult):
        from analysis.report.shapes import mean_meshes

        files |= mean_meshes(result.picture, certainty)
    else:
        layout = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY
        files["result.json"] = orjson.dumps(result.to_dict(), option=layout)
    return files | {
        "spec.json": record.to_json().encode(),
        "report.html": report_html(result, record),
    }


def record_of(result: Result, extras: dict[str, Any] | None = None) -> Record:
    return Record(question_of(result), result.spec, result.study.version, extras or {})


def tables_of(result: Result) -> dict[str, pd.DataFrame]:
    """The result's own tables, at full precision."""
    found = {name: getattr(result, name, None) for name in _TABLES}
    found["response"] = getattr(result, "curves", None)
    return {
        name: own
        for name, own in found.items()
        if isinstance(own, pd.DataFrame) and own.columns.size
    }


def exported_files(
    result: Result,
    format: str,
    along: Sequence[str] = (),
    steps: Sequence[float] = (),
    phases: Sequence[str] = (),
) -> Files:
    format = find_name(format, get_args(ExportFormat), "format")
    if format == "csv" or format == "xlsx":
        exact = tables_of(result)
        shown = {
            f"{name}_as_shown": panel.table
            for name, panel in present(result).panels.items()
            if panel.table and len(panel.table) > 1
        }
        if format == "xlsx":
            files = {"tables.xlsx": workbook_bytes(exact | shown)} if exact or shown else {}
        else:
            files = {f"{name}.csv": table_bytes(own, format) for name, own in exact.items()}
            files |= {f"{name}.csv": rows_bytes(own, format) for name, own in shown.items()}
    elif format == "svg" or format == "png":
        from analysis.figures.gallery import figures
        from analysis.report.exports.plots import plot_images

        files = {
            f"{name}.{format}": own for name, own in plot_images(figures(result), format).items()
        }
    elif picture := getattr(result, "picture", None):
        from analysis.report.shapes import shape_files

        files = shape_files(picture, format, along, steps, phases)
    else:
        files = {}
    if not files:
        raise InputError(f"This analysis has nothing to export as {format}.")
    return with_plain_names(files)


def with_plain_names(files: Mapping[str, bytes]) -> Files:
    """Names hold users' columns and phases, which a file system may refuse or confuse."""
    renamed: Files = {}
    for number, (name, content) in enumerate(files.items(), 1):
        plain = re.sub(r"[^\w.+-]+", "_", name)[-120:].lstrip(".")
        if plain.casefold() in map(str.casefold, renamed):
            plain = f"{number}_{plain}"
        renamed[plain] = content
    return renamed


def write_files(files: Mapping[str, bytes], folder: Location) -> list[Path]:
    """All are written aside first, so that a failure leaves none of them."""
    out = Path(folder)
    try:
        out.mkdir(parents=True, exist_ok=True)
        if taken := [name for name in files if (out / name).is_dir()]:
            raise InputError(f"{out / taken[0]} is a folder. Move it, or export to another place.")
        with TemporaryDirectory(prefix=".partial-", dir=out) as aside:
            for name, content in files.items():
                Path(aside, name).write_bytes(content)
            return [Path(aside, name).replace(out / name) for name in files]
    except OSError as problem:
        raise InputError(f"Can't write to {out}: {problem.strerror or problem}.") from problem

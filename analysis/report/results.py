"""Writing any result to a folder."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import orjson

from analysis.figures.present import PanelResult, present, title_of
from analysis.report.modes import write_modes
from analysis.report.page import write_page
from analysis.report.tables import write_table
from analysis.workflows.certainty import Certainty
from analysis.workflows.mode_result import ModeResult


def write_report(
    result: ModeResult | PanelResult,
    folder: str | PathLike[str],
    certainty: Certainty | None = None,
) -> Path:
    """Write report.html, spec.json, tables and any meshes, and return the page's path.

    Only a mode analysis's scores.csv and a patient's page name subjects.
    With `certainty`, its meshes also hold each
    vertex's p-value.
    """
    out = Path(folder)
    out.mkdir(parents=True, exist_ok=True)
    if isinstance(result, ModeResult):
        return write_modes(result, out, certainty)
    (out / "result.json").write_bytes(
        orjson.dumps(result.to_dict(), option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY)
    )
    if (table := getattr(result, "table", None)) is not None:
        write_table(table, out / "table.csv")
    return write_page(out, title_of(result), replace(present(result), left_out=[]), result.spec)

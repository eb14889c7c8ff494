"""What assets/history.js and assets/export.js ask of a study: its history, and files to save."""

import io
import zipfile
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from urllib.parse import parse_qs

from dash import Dash
from flask import Response, jsonify, request, send_file

from analysis.data.history import Tried, tries
from analysis.data.study import Study
from analysis.errors import InputError
from analysis.figures.history import described
from analysis.report.tables import rows_bytes, table_bytes
from analysis.workflows.measure import measurement_table
from analysis.workflows.record import as_tried
from analysis.workspace.workspace import Workspace
from components.navigation import address_of
from components.panel_page import finished_result
from components.settings import question_of
from components.widgets import required


def add_study_routes(app: Dash, workspace: Workspace) -> None:
    def route(path: str) -> Callable[[Callable[..., Response]], Any]:
        """A handler takes the request's JSON. A user's problem is a reply in plain text."""

        def register(handle: Callable[..., Response]) -> Any:
            @wraps(handle)
            def handled(**parts: str) -> Response:
                try:
                    return handle(request.get_json(), **parts)
                except (InputError, OSError) as problem:
                    return Response(str(problem), mimetype="text/plain")

            return app.server.post(app.config.routes_pathname_prefix + path)(handled)

        return register

    @route("history")
    def history(asked: dict[str, Any]) -> Response:
        """Make the change that is asked for, if any, and reply with every entry."""
        name = required(parse_qs(asked["settings"]), "study")
        study, kept, current = workspace.open(name), workspace.history(name), None
        if asked["showing"]:
            _, question, spec = question_of(asked["settings"])
            shown = question, as_tried(study, spec), study.version
            current = next((n for n, own in enumerate(kept.entries, 1) if own.is_of(*shown)), None)
        if "name" in asked:
            kept.name(asked["entry"], asked["name"], asked.get("look"))
        if "primary" in asked:
            kept.make_primary(asked["primary"])
        rows = [_row(name, study, number, own) for number, own in enumerate(kept.entries, 1)]
        return jsonify(entries=rows, current=current, tries=tries(kept.entries))

    @route("table.<format>")
    def table(rows: list[list[str]], format: Any) -> Response:
        return _attachment(rows_bytes(rows, format), f"table.{format}")

    @route("worklist.<format>")
    def worklist(asked: dict[str, Any], format: Any) -> Response:
        found = workspace.ask(*question_of(asked["settings"]))
        return _attachment(table_bytes(found.table, format), f"worklist.{format}")

    @route("study.<kind>")
    def whole_study(asked: dict[str, Any], kind: Any) -> Response:
        from analysis.report.exports.cohort import cohort_zip

        name = required(parse_qs(asked["settings"]), "study")
        if kind in ("csv", "xlsx"):
            return _attachment(
                table_bytes(measurement_table(workspace.open(name)), kind), f"measurements.{kind}"
            )
        # It can be gigabytes. The reply closes it, which deletes it.
        stream = TemporaryFile(dir=workspace.folder / "uploads")  # noqa: SIM115
        if kind == "cohortshape":
            workspace.export_to(name, stream)
        else:
            cohort_zip(workspace.open(name), stream, kind)
        stream.seek(0)
        return send_file(stream, "application/zip")

    @route("result.<format>")
    def result(asked: dict[str, Any], format: str) -> Response:
        from analysis.report.page import report_html
        from analysis.report.results import exported_files, record_of

        found = finished_result(workspace, asked["settings"], asked.get("given", {}))
        if found is None:
            raise InputError("This analysis is still running. Export it once it is done.")
        if format == "html":
            return _attachment(report_html(found, record_of(found)), "report.html")
        if format == "json":
            return _attachment(record_of(found).to_json().encode(), "spec.json")
        files = exported_files(
            found, format, *(asked.get(key, ()) for key in ("along", "steps", "phases"))
        )
        if len(files) == 1:
            return _attachment(*reversed(files.popitem()))
        with zipfile.ZipFile(bundle := io.BytesIO(), "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return _attachment(bundle.getvalue(), f"{format}.zip")


def _attachment(content: Any, name: Any) -> Response:
    reply = send_file(io.BytesIO(content), "application/octet-stream")
    # Only its ending: the script names the file, so no user's text is ever in a header.
    reply.headers["X-Suffix"] = Path(name).suffix if Path(name).suffix[1:].isalnum() else ""
    return reply


def _row(name: str, study: Study, number: int, tried: Tried) -> dict[str, Any]:
    analysis, words = described(tried)
    if tried.withheld != study.withheld:
        words += ". The exclusions have changed since, and it opens with today's."
    return {
        "number": number,
        "name": tried.name,
        "primary": tried.primary,
        "analysis": analysis,
        "settings": words,
        "address": address_of(name, tried),
    }

"""Who is in a study: each subject's values and measurements, and what the import left out."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, dcc, html

from analysis.errors import counted, listing
from analysis.report.tables import csv_bytes
from analysis.workflows.measure import measure
from analysis.workspace.workspace import Workspace
from components.widgets import Query, bullets, card, grid, required


def layout(workspace: Workspace, query: Query) -> html.Main:
    name = required(query, "study")
    study = workspace.open(name)
    table = study.table.join(measure(study), lsuffix=" (table)")
    # Fields are numbered, since the grid reads a dot in a field's name as a path.
    columns: list[dict[str, Any]] = [
        {"field": "id", "headerName": "Subject", "pinned": "left", "width": 150, "flex": 0}
    ]
    for position, column in enumerate(table.columns):
        numeric = {
            "type": "numericColumn",
            "valueFormatter": {"function": "significant(params.value)"},
        }
        heading = {
            "field": str(position),
            "headerName": column,
            "minWidth": 44 + 8 * max(len(column), 6),
        }
        columns.append(heading | (numeric if table[column].dtype == float else {}))
    numbered = table.set_axis(list(map(str, range(table.shape[1]))), axis=1).astype(object)
    rows = numbered.where(numbered.notna(), None).rename_axis("id").reset_index().to_dict("records")
    at_phases = f", at {listing(study.phases, 3)}" if study.phases else ""
    summary = (
        f"{counted(len(study.subjects), 'subject')}: "
        f"{listing(map(study.label_of, study.structures))}{at_phases}."
    )
    sections = [
        html.Div(
            [
                html.P(summary, className="finding"),
                dmc.Button("Download measurements", id="download-measurements", variant="default"),
            ],
            className="row spread",
        ),
        grid("subjects", columns, rows, height=f"min(70vh, {56 + 34 * len(rows)}px)"),
    ]
    if study.excluded:
        reasons = (f"{out.subject}: {out.reason}" for out in study.excluded)
        sections.append(
            card(
                "Left out at import",
                "Mend these and import again to include them.",
                bullets(reasons),
            )
        )
    if study.notes:
        sections.append(
            card("Notes from the import", "What was assumed or derived.", bullets(study.notes))
        )
    return html.Main(
        [*sections, dcc.Store(id="cohort-study", data=name), dcc.Download(id="measurements-file")],
        className="sheet",
    )


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("measurements-file", "data"),
        Input("download-measurements", "n_clicks"),
        State("cohort-study", "data"),
        prevent_initial_call=True,
    )
    def download(clicks: int, name: str) -> dict[str, Any]:
        return dcc.send_bytes(csv_bytes(measure(workspace.open(name))), "measurements.csv")

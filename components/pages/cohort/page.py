"""The Cohort page's layout and callbacks."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update, set_props
from dash.exceptions import PreventUpdate

from analysis.data.study import Study
from analysis.errors import InputError
from analysis.figures.quality import bland_altman, overlay_figure
from analysis.report.tables import table_bytes
from analysis.workflows.agreement import agreement
from analysis.workflows.measure import measure, measurement_table, measurement_titles
from analysis.workflows.quality import model_table, overlay, surface_table
from analysis.workspace.workspace import Workspace
from components.pages.cohort import sections
from components.pages.cohort.paging import serve_rows
from components.widgets import Query, bullets, card, named, problem_box, required, script

_MOST_LISTED = 300
_STATUSES_IN_HALF_A_PAGE = 3


def layout(workspace: Workspace, query: Query) -> html.Main:
    name = required(query, "study")
    study = workspace.open(name)
    surfaces, measured = surface_table(study), measure(study)
    titles = measurement_titles(study)
    pages = -(-len(sections.drawable(study, surfaces)) // sections.GALLERY_SIZE)
    gallery = card(
        "Worst first",
        "Sections of each shape (orange) over its original surface or, "
        "if it came in correspondence, the mean (grey).",
        html.Div(sections.gallery(study, surfaces, 1), id="gallery", className="gallery"),
        dmc.Pagination(id="gallery-page", total=pages, value=1, size="sm", withControls=False),
    )
    inspection = [sections.status_grid(study, surfaces), gallery]
    is_narrow = surfaces.groupby(["structure", "phase"]).ngroups <= _STATUSES_IN_HALF_A_PAGE
    exclusion = [
        dmc.TextInput(id="reason", placeholder="The reason", flex=1, **named("Reason")),
        dmc.Button("Exclude this subject", id="exclude", color="red", variant="light"),
    ]
    detail = [
        html.P(id="detail-text", className="help"),
        html.Div(id="detail-plot", className="detail-plot"),
        html.Div(exclusion, className="row"),
    ]
    left_out = [f"{out.subject}: {out.reason}" for out in study.excluded[:_MOST_LISTED]]
    return html.Main(
        [
            html.P(sections.summary(study, surfaces), className="finding"),
            *([html.Div(inspection, className="below")] if is_narrow else inspection),
            html.Div(sections.withheld_list(study), id="withheld"),
            sections.measurement_grid(study, measured, titles),
            sections.agreement_card(study, measured, titles),
            html.Div(html.P("Judging the shape model…", className="help"), id="model"),
            card(
                "Left out at import",
                "Mend these, or keep them, and import again.",
                bullets(left_out),
                classes="warning",
            )
            if left_out
            else None,
            card("Notes from the import", "What was assumed or derived.", bullets(study.notes))
            if study.notes
            else None,
            dmc.Modal(detail, id="detail", size="xl", centered=True, keepMounted=True),
            dcc.Store(id="cohort-study", data=name),
            dcc.Store(id="inspected"),
            dcc.Download(id="measurements-file"),
        ],
        className="sheet wide",
    )


def register(app: Dash, workspace: Workspace) -> None:
    name_of_study = State("cohort-study", "data")

    def statuses(study: Study) -> pd.DataFrame:
        return sections.statuses(surface_table(study))

    def measurements(study: Study) -> pd.DataFrame:
        return sections.beside_the_table(study, measure(study))

    serve_rows(app, "statuses", workspace, name_of_study, statuses)
    serve_rows(app, "subjects", workspace, name_of_study, measurements)
    app.clientside_callback(
        script("cohort", "refreshGrids"), Input("withheld", "children"), prevent_initial_call=True
    )

    # The model needs the aligned cohort, which a large one's page shouldn't wait for.
    @app.callback(Output("model", "children"), Input("withheld", "children"), name_of_study)
    def judge_model(withheld: Any, name: str) -> Any:
        return sections.model_card(model_table(workspace.open(name)))

    @app.callback(
        Output("gallery", "children"),
        Input("gallery-page", "value"),
        name_of_study,
        prevent_initial_call=True,
    )
    def turn_page(page: int, name: str) -> list[html.Button]:
        study = workspace.open(name)
        return sections.gallery(study, surface_table(study), page)

    @app.callback(
        Output("inspected", "data"),
        Input({"subject": ALL, "structure": ALL, "phase": ALL}, "n_clicks"),
        Input("statuses", "cellClicked"),
        State("status-sets", "data"),
        name_of_study,
        prevent_initial_call=True,
    )
    def inspect(clicks: list[int], cell: dict[str, Any], sets: list[list[str]], name: str) -> Any:
        if not ctx.triggered[0]["value"]:
            raise PreventUpdate
        if ctx.triggered_id == "statuses":
            structure, phase = sets[int(cell["colId"]) if cell["colId"] != "id" else 0]
            place = cell["rowId"], structure, phase
        else:
            place = (
                ctx.triggered_id["subject"],
                ctx.triggered_id["structure"],
                ctx.triggered_id["phase"],
            )
        study = workspace.open(name)
        shape, backdrop, against = overlay(study, place)
        found = next((own.detail for own in study.inspections if own.place == place), "")
        legend = f"Orange is the shape in the study; grey is the {against}." if shape else ""
        set_props("detail", {"opened": True, "title": sections.title_of(study, place)})
        set_props(
            "detail-text",
            {"children": f"{found} {legend}".strip() or "It is not among the shapes."},
        )
        set_props("reason", {"value": "", "error": None})
        return {"subject": place[0], "figure": overlay_figure(shape, backdrop)}

    app.clientside_callback(
        script("cohort", "drawDetail"), Input("inspected", "data"), prevent_initial_call=True
    )

    @app.callback(
        Output("withheld", "children"),
        Input("exclude", "n_clicks"),
        Input({"include": ALL}, "n_clicks"),
        State("inspected", "data"),
        State("reason", "value"),
        name_of_study,
        prevent_initial_call=True,
    )
    def exclude_or_undo(
        clicks: int, undos: list[int], inspected: Any, reason: str, name: str
    ) -> Any:
        if not (ctx.triggered and ctx.triggered[0]["value"]):
            raise PreventUpdate
        try:
            if ctx.triggered_id == "exclude":
                study = workspace.edit(name, lambda s: s.excluding(inspected["subject"], reason))
            else:
                study = workspace.edit(name, lambda s: s.including(ctx.triggered_id["include"]))
        except InputError as problem:
            set_props("reason", {"error": str(problem)})
            return no_update
        set_props("detail", {"opened": False})
        return sections.withheld_list(study)

    @app.callback(
        Output("agreement", "children"),
        Input("agree-measurement", "value"),
        Input("agree-column", "value"),
        Input("withheld", "children"),
        name_of_study,
        prevent_initial_call=True,
    )
    def compare(measurement: str, column: str | None, withheld: Any, name: str) -> Any:
        if column is None:
            raise PreventUpdate
        try:
            return sections.plot(
                bland_altman(agreement(workspace.open(name), measurement, column)), 300
            )
        except InputError as problem:
            return problem_box(str(problem))

    @app.callback(
        Output("measurements-file", "data"),
        Input("download-measurements", "n_clicks"),
        name_of_study,
        prevent_initial_call=True,
    )
    def download(clicks: int, name: str) -> dict[str, Any]:
        return dcc.send_bytes(
            table_bytes(measurement_table(workspace.open(name)), "csv"), "measurements.csv"
        )

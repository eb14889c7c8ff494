"""The first screen: a demo, a drop zone, and the stored studies."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, set_props
from dash.exceptions import PreventUpdate

from analysis.demo.abdomen import SimulatedAbdomens
from analysis.demo.catalogue import DEMOS
from analysis.errors import counted, listing
from analysis.workspace.store import StudyEntry
from analysis.workspace.workspace import Workspace
from components.navigation import first_page
from components.server import importable, may_read_disk
from components.tour import tour
from components.widgets import Query, address, drop_zone, go_to, link, script

_OPENING = {"radiomics": ("radiomics", ["age", "bmi", "bsa", "hypertension"])}


def layout(workspace: Workspace, query: Query) -> html.Main:
    others = [
        dmc.Button(
            f"{name.capitalize()} demo", id={"demo": name}, size="compact-sm", variant="subtle"
        )
        for name in DEMOS
        if name != "athletes"
    ]
    demo = html.Section(
        [
            html.Div(className="demo-art"),
            html.H2("See it on a simulated cohort"),
            html.P(
                "Do athletes have heavier ventricles? It depends on whether you "
                "allow for body size.",
                className="help",
            ),
            html.Div(
                [
                    dmc.Button("Athletes demo", id={"demo": "athletes"}, size="md"),
                    dmc.Button("Take the tour", id={"demo": "tour"}, size="md", variant="default"),
                    html.Div(others, className="row"),
                ],
                id="demos",
                className="row",
            ),
        ],
        className="card demo",
    )
    own = drop_zone(
        "Drop your own cohort here",
        "A folder, a ZIP or files of label maps, meshes, landmarks, images with masks or radiomic "
        "features, and a CSV or Excel table. They stay on this machine.",
        more=html.Button("Restore an exported study", className="pick-files as-link"),
    )
    from_disk = [
        dmc.TextInput(
            id="disk-path",
            label="Or import a folder where it lies, without uploading it",
            placeholder="The folder's path",
            flex=1,
        ),
        dmc.Button("Import folder", id="from-disk", variant="default"),
    ]
    confirmation = dmc.Modal(
        [
            html.P(id="doomed-text"),
            dmc.Group(dmc.Button("Delete", id="confirm-delete", color="red"), justify="flex-end"),
        ],
        id="deletion",
        title="Delete this study?",
        centered=True,
    )
    return html.Main(
        [
            html.H1("How does shape differ between your groups?"),
            html.P(
                "Statistical shape analysis of organs that allows for age, sex, "
                "body size or any other confounder.",
                className="lead",
            ),
            html.Div([demo, own], className="doors"),
            html.Div(from_disk, className="row from-disk") if may_read_disk() else None,
            html.Div(_stored(workspace), id="stored"),
            confirmation,
            dcc.Store(id="doomed"),
            dcc.Store(id="tour"),
        ],
        className="home",
    )


def _stored(workspace: Workspace) -> list[Any]:
    rows = [_study_row(entry) for entry in workspace.studies()]
    rows += [
        html.Li(
            [
                link(upload.suggested_name, address("import", upload=upload.id)),
                html.Span("Not yet a study", className="help"),
            ]
        )
        for upload in workspace.uploads()
    ]
    return [html.H2("Your studies"), html.Ul(rows, className="card studies")] if rows else []


def _study_row(entry: StudyEntry) -> html.Li:
    facts = [
        counted(entry.subjects, "subject"),
        listing(entry.structures, 4),
        listing(entry.phases, 2),
        counted(entry.features, "feature") if entry.features else "",
        entry.saved[:10],
    ]
    return html.Li(
        [
            link(entry.name, address("open", study=entry.name)),
            html.Span(entry.problem or " · ".join(filter(None, facts)), className="help"),
            dmc.Button(
                "Delete",
                id={"delete": entry.name},
                variant="subtle",
                color="gray",
                size="compact-sm",
            ),
        ]
    )


def _import_demo(workspace: Workspace, cohort: SimulatedAbdomens, name: str) -> None:
    """Label maps take a while to register, so they come in as a user's would."""
    from analysis.report.cohort import write_cohort

    upload = workspace.new_upload()
    write_cohort(cohort, upload.received)
    workspace.start_import(upload, name)
    go_to(address("import", upload=upload.id))


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Input({"demo": ALL}, "n_clicks"),
        running=[(Output("demos", "className"), "row busy", "row")],
        prevent_initial_call=True,
    )
    def open_demo(clicks: list[int | None]) -> None:
        chosen = ctx.triggered_id["demo"]
        demo = "athletes" if chosen == "tour" else chosen
        name = f"{demo.capitalize()} (simulated)"
        if name not in workspace:
            cohort = DEMOS[demo](0)
            if isinstance(cohort, SimulatedAbdomens):
                return _import_demo(workspace, cohort, name)
            workspace.save(cohort.study(), name, replace=True)
        if chosen == "tour":
            return set_props("tour", {"data": tour(name)})
        if demo == "abdomen":
            return go_to(first_page(workspace, name))
        page, confounders = _OPENING.get(demo, ("explore", ["age", "bsa", "sex"]))
        return go_to(address(page, study=name, outcome="group", confounders=confounders) + "#play")

    app.clientside_callback(
        script("present", "tour"), Input("tour", "data"), prevent_initial_call=True
    )

    @app.callback(
        Input("from-disk", "n_clicks"),
        Input("disk-path", "n_submit"),
        State("disk-path", "value"),
        prevent_initial_call=True,
    )
    def import_from_disk(clicks: int, submits: int, path: str | None) -> None:
        upload = workspace.new_upload()
        upload.link(*importable(path or ""))
        go_to(address("import", upload=upload.id))

    @app.callback(
        Output("deletion", "opened"),
        Output("doomed", "data"),
        Output("doomed-text", "children"),
        Input({"delete": ALL}, "n_clicks"),
        prevent_initial_call=True,
    )
    def ask_first(clicks: list[int | None]) -> tuple[bool, str, str]:
        if not ctx.triggered[0]["value"]:
            raise PreventUpdate
        name = ctx.triggered_id["delete"]
        return (
            True,
            name,
            f"'{name}' will be gone, with its results, its history and its new patients' uploads. "
            "The files that you imported it from stay.",
        )

    @app.callback(
        Output("stored", "children"),
        Output("deletion", "opened", allow_duplicate=True),
        Input("confirm-delete", "n_clicks"),
        State("doomed", "data"),
        prevent_initial_call=True,
    )
    def delete(clicks: int, name: str) -> tuple[list[Any], bool]:
        workspace.delete(name)
        return _stored(workspace), False

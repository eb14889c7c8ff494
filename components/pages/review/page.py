"""The import page's layout and callbacks."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update, set_props

from analysis.errors import InputError
from analysis.workspace.uploads import Upload
from analysis.workspace.workspace import Workspace
from components.job_panel import job_panel, register_job_panel
from components.navigation import first_page
from components.pages import restore
from components.pages.review.corrections import corrected
from components.pages.review.fields import fix
from components.pages.review.sections import filled_in, form
from components.widgets import (
    Query,
    address,
    drop_zone,
    empty_page,
    go_to,
    link,
    required,
    show_anew,
)

_GRIDS = ("files", "structures", "columns")
_FIELDS = (
    "pattern",
    "sheet",
    "id-column",
    "unit",
    "parts",
    "keep",
    "labels",
    "vertices",
    "matching",
    "register",
    "handedness",
    "use",
    "slice",
    "phase",
    "feature-tables",
    "feature-id-column",
    "region-column",
    "reading-column",
    "subject-columns",
)


def layout(workspace: Workspace, query: Query) -> html.Main:
    upload = workspace.upload(required(query, "upload"))
    if not upload.sources:
        raise InputError(
            "This upload holds no files. It may have become a study, or been discarded."
        )
    if upload.importing_job().state().status == "done":
        # The job ended while nobody was watching.
        name = _hand_over(upload)
        return empty_page(f"'{name}' is ready.", link("Explore it", first_page(workspace, name)))
    content: list[Any]
    if restore.holds_a_study(upload):
        content = restore.form(workspace, upload)
    elif upload.importing_job().state().status != "new":
        back = dmc.Button("Back to the corrections", id="back-to-review", variant="subtle")
        hint = html.P(
            "You can leave this page. After a cancel, it resumes where it stopped.",
            className="help",
        )
        content = [
            html.H1(f"Importing {upload.study_name}"),
            hint,
            job_panel("importing"),
            html.Div(back),
        ]
    elif upload.reading_job().state().status == "done":
        content = [*form(upload), dcc.Store(id="shown")]
    else:
        if upload.reading_job().state().status == "new":
            upload.start_reading()
        content = [
            html.H1("Reading your files"),
            job_panel("reading"),
            drop_zone("Add or replace files", "What you have uploaded so far is kept.", upload.id),
        ]
    discard = dmc.Button("Discard this upload", id="discard", variant="subtle", c="var(--alarm)")
    return html.Main(
        [*content, html.Div(discard), dcc.Store(id="upload", data=upload.id)], className="sheet"
    )


def register(app: Dash, workspace: Workspace) -> None:
    register_job_panel(
        app,
        "reading",
        State("upload", "data"),
        job=lambda upload_id: workspace.upload(upload_id).reading_job(),
        start=lambda upload_id: workspace.upload(upload_id).start_reading(),
        done=lambda upload_id: show_anew(),
    )
    register_job_panel(
        app,
        "importing",
        State("upload", "data"),
        job=lambda upload_id: workspace.upload(upload_id).importing_job(),
        start=lambda upload_id: workspace.start_import(
            upload := workspace.upload(upload_id), upload.suggested_name
        ),
        done=lambda upload_id: go_to(
            first_page(workspace, _hand_over(workspace.upload(upload_id)))
        ),
    )

    @app.callback(
        Input("back-to-review", "n_clicks"), State("upload", "data"), prevent_initial_call=True
    )
    def back_to_review(clicks: int, upload_id: str) -> None:
        workspace.upload(upload_id).return_to_review()
        show_anew()

    @app.callback(
        Output("shown", "data"),
        Input({"fix": ALL}, "value"),
        *(Input(name, "cellValueChanged") for name in _GRIDS),
        Input("reset", "n_clicks"),
        State("upload", "data"),
        State("shown", "data"),
        running=[(Output("create", "loading"), True, False)],
    )
    def correct(*values: Any) -> Any:
        upload, shown = workspace.upload(values[-2]), values[-1]
        if shown is not None and not _apply_edits(upload, shown):
            return no_update
        props = filled_in(upload)
        for name, own in props.items():
            set_props(fix(name) if name in _FIELDS else name, own)
        return (shown or {}) | {name: props[name]["value"] for name in _FIELDS if name in props}

    @app.callback(
        Input("create", "n_clicks"),
        State("study-name", "value"),
        State("upload", "data"),
        running=[(Output("create", "loading"), True, False)],
        prevent_initial_call=True,
    )
    def create(clicks: int, name: str, upload_id: str) -> None:
        upload = workspace.upload(upload_id)
        try:
            if upload.draft().is_slow:
                workspace.start_import(upload, name)
                return show_anew()
            workspace.save(upload.draft().finish(), name)
        except InputError as problem:
            set_props("study-name", {"error": str(problem)})
            return None
        upload.discard()
        return go_to(first_page(workspace, name.strip()))

    @app.callback(Input("discard", "n_clicks"), State("upload", "data"), prevent_initial_call=True)
    def discard(clicks: int, upload_id: str) -> None:
        workspace.upload(upload_id).discard()
        go_to(address(""))


def _hand_over(upload: Upload) -> str:
    """Drop an upload that has become a study, and return that study's name."""
    name = upload.suggested_name
    upload.discard()
    return name


def _apply_edits(upload: Upload, shown: dict[str, Any]) -> bool:
    """Store what the user changed. Filling in a field triggers the callback too, but is no edit."""
    spec, edited = upload.spec, False
    for trigger, component in zip(ctx.triggered, ctx.triggered_prop_ids.values(), strict=False):
        control = component if isinstance(component, str) else component["fix"]
        if trigger["value"] is not None and trigger["value"] != shown.get(control):
            spec, edited = corrected(spec, control, trigger["value"]), True
    upload.correct(spec)
    return edited

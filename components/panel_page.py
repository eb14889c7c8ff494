"""The pages whose results are a finding and panels: the lab, Compare and Patient.

Each has a "view" setting that names its question. Slow questions run as jobs.
"""

import time
from typing import Any
from urllib.parse import parse_qs

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, html, set_props
from dash.exceptions import PreventUpdate

from analysis.data.study import Study
from analysis.errors import InputError
from analysis.figures.present import PanelResult, present
from analysis.workflows.mode_spec import ModeSpec, PatientSpec
from analysis.workflows.questions import QUESTIONS, SLOW_QUESTIONS
from analysis.workspace.workspace import Workspace
from components.controls import setting
from components.job_panel import job_panel, register_job_panel
from components.settings import analysis_page, asked
from components.widgets import Query, required, script


def panel_page(
    study: Study, query: Query, views: dict[str, str], first: str, above: list[Any]
) -> html.Main:
    view = next((view for view in query.get("view", []) if view in views), first)
    tabs: list[Any] = [{"value": value, "label": label} for value, label in views.items()]
    choice = dmc.SegmentedControl(
        id=setting("view"), data=tabs, value=view, color="brand", transitionDuration=0
    )
    results = [
        html.P("Working…", id="finding", className="finding", role="status"),
        html.Ul(id="remarks", className="notes"),
        html.Div(id="viewer"),
        html.Div(id="panels", className="panels"),
    ]
    above = [html.Div(choice, hidden=len(views) == 1), *above, job_panel("question", waiting=True)]
    return analysis_page(study, query, results, above, ["answer", "ask-again", "awaited"])


def register_panel_pages(app: Dash, workspace: Workspace) -> None:
    def slow(settings: str) -> tuple[str, str, Any]:
        """The study, the question and the spec of a job."""
        view = required(parse_qs(settings), "view")
        name, spec = asked(settings, SLOW_QUESTIONS[view].spec)
        return name, view, spec

    def result_of(settings: str, view: str, given: dict[str, Any]) -> PanelResult | None:
        if view == "patient":
            upload = next(iter(parse_qs(settings).get("upload", [])), None)
            name, spec = asked(settings, PatientSpec)
            return workspace.patient(
                name, spec, workspace.upload(upload) if upload else None, given
            )
        if view in QUESTIONS:
            name, plain = asked(settings, ModeSpec)
            return workspace.answer(name, QUESTIONS[view], plain)
        if workspace.job(*slow(settings)).state().status == "done":
            return workspace.slow_answer(*slow(settings))
        workspace.start_job(*slow(settings))
        set_props("awaited", {"data": settings})
        set_props("question-clock", {"disabled": False})
        return None

    @app.callback(
        Output("answer", "data"),
        Input("settings", "data"),
        Input("ask-again", "data"),
        Input({"given": ALL}, "value"),
        State("awaited", "data"),
        prevent_initial_call=True,
    )
    def answer(
        settings: str | None, again: float, values: list[Any], awaited: str | None
    ) -> dict[str, Any]:
        if settings is None:
            raise PreventUpdate
        if awaited and awaited != settings:
            workspace.job(*slow(awaited)).cancel()
        view = required(parse_qs(settings), "view")
        given = {
            own["id"]["given"]: own["value"]
            for own in ctx.inputs_list[2]
            if own.get("value") not in (None, "")
        }
        try:
            result = result_of(settings, view, given)
        except InputError as problem:
            return {"settings": settings, "refusal": str(problem)}
        return {"settings": settings, "view": view} | (
            present(result).to_dict() if result else {"running": True}
        )

    app.clientside_callback(
        script("panel_page", "draw"), Input("answer", "data"), prevent_initial_call=True
    )
    register_job_panel(
        app,
        "question",
        State("awaited", "data"),
        job=lambda settings: workspace.job(*slow(settings)),
        start=lambda settings: workspace.start_job(*slow(settings)),
        done=lambda settings: set_props("ask-again", {"data": time.time()}),
    )

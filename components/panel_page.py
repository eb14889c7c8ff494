"""The pages whose results are a finding and panels.

Each has a "view" setting that names its question, and after a dot perhaps a section of the
panels. Slow questions run as jobs.
"""

import time
from typing import Any
from urllib.parse import parse_qs

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, set_props
from dash.exceptions import PreventUpdate

from analysis.data.study import Study
from analysis.errors import InputError
from analysis.figures.present import present
from analysis.workflows.questions import QUESTIONS
from analysis.workflows.result import Result
from analysis.workspace.jobs import Job
from analysis.workspace.workspace import Workspace
from components.controls import options, setting
from components.job_panel import job_panel, register_job_panel
from components.settings import analysis_page, question_of, settings_page
from components.widgets import Query, required, script

_STORES = ["answer", "ask-again", "awaited"]


def panel_page(
    study: Study, query: Query, views: dict[str, str], first: str, above: list[Any]
) -> html.Main:
    """Under Explore's settings."""
    above = [view_tabs(query, views, first), *above, job_panel("question", waiting=True)]
    return analysis_page(study, query, _results([]), above, _STORES)


def own_panel_page(
    column: html.Aside, facts: dict[str, Any], above: list[Any], between: list[Any]
) -> html.Main:
    """Under settings of its own, and with more `between` the finding and the panels."""
    clock = dcc.Interval(id="partial-clock", interval=5000, disabled=True)
    above = [*above, job_panel("question", waiting=True), clock]
    return settings_page(column, facts, _results(between), above, _STORES)


def view_tabs(query: Query, views: dict[str, str], first: str) -> html.Div:
    # A question's name alone stands for its first section.
    wanted = query.get("view", [first])[0]
    view = next((own for own in views if wanted in (own, own.partition(".")[0])), first)
    choice = dmc.SegmentedControl(
        id=setting("view"), data=options(views), value=view, color="brand", transitionDuration=0
    )
    return html.Div(choice, className="tabs", hidden=len(views) == 1)


def _results(between: list[Any]) -> list[Any]:
    return [
        html.P("Working…", id="finding", className="finding", role="status"),
        html.Ul(id="remarks", className="notes"),
        *between,
        html.Div(id="viewer"),
        html.Div(id="panels", className="panels"),
    ]


def finished_result(workspace: Workspace, settings: str, given: dict[str, Any]) -> Result | None:
    """The result of a page's settings, or None if that takes a job which isn't done."""
    name, question, spec = question_of(settings)
    if upload := parse_qs(settings).get("upload"):
        return workspace.patient(name, spec, workspace.upload(upload[0]), given)
    if not workspace.is_answered(name, question, spec):
        return None
    result: Result = workspace.ask(name, question, spec)
    return result


def register_panel_pages(app: Dash, workspace: Workspace) -> None:
    def result_of(settings: str, given: dict[str, Any]) -> Result | None:
        result, question = finished_result(workspace, settings, given), question_of(settings)[1]
        if QUESTIONS[question].so_far:
            set_props("partial-clock", {"disabled": result is not None})
        if result:
            return result
        workspace.start_job(*question_of(settings))
        set_props("awaited", {"data": settings})
        set_props("question-clock", {"disabled": False})
        return None

    def job(settings: str) -> Job:
        return workspace.job(*question_of(settings))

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
        view, *section = required(parse_qs(settings), "view").split(".")[:2]
        given = {
            own["id"]["given"]: own["value"]
            for own in ctx.inputs_list[2]
            if own.get("value") not in (None, "")
        }
        try:
            # New settings end the old ones' job. A look at another question leaves it running.
            is_rival = awaited and question_of(awaited)[1] == view
            if awaited and is_rival and job(awaited).folder != job(settings).folder:
                set_props("awaited", {"data": None})
                job(awaited).cancel("dropped")
            result = result_of(settings, given)
        except InputError as problem:
            return {"settings": settings, "refusal": str(problem)}
        return {"settings": settings, "view": view, "given": given} | (
            present(result, *section).to_dict() if result else {"running": True}
        )

    @app.callback(
        Output("answer", "data", allow_duplicate=True),
        Input("partial-clock", "n_intervals"),
        State("settings", "data"),
        running=[(Output("partial-clock", "max_intervals"), 0, -1)],
        prevent_initial_call=True,
    )
    def show_partial(ticks: int, settings: str) -> dict[str, Any]:
        name, question, spec = question_of(settings)
        if job(settings).state().status != "running" or not (
            found := workspace.so_far(name, question, spec)
        ):
            raise PreventUpdate
        return {"settings": settings, "view": question, "partial": True} | present(found).to_dict()

    app.clientside_callback(
        script("panel_page", "draw"), Input("answer", "data"), prevent_initial_call=True
    )
    register_job_panel(
        app,
        "question",
        State("awaited", "data"),
        job=job,
        start=lambda settings: workspace.start_job(*question_of(settings)),
        done=lambda settings: set_props("ask-again", {"data": time.time()}),
    )

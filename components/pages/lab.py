"""The confounding lab: several views of what adjustment does, under Explore's settings."""

import time
from typing import Any
from urllib.parse import parse_qs

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html, set_props
from dash.exceptions import PreventUpdate

from analysis.data.columns import column_type
from analysis.errors import InputError
from analysis.figures.lab import LabResult, present
from analysis.workflows.lab.questions import QUESTIONS
from analysis.workflows.lab.stress import prepare
from analysis.workflows.mode_spec import ModeSpec, StressSpec
from analysis.workspace.workspace import Workspace
from components.controls import setting
from components.job_panel import job_panel, register_job_panel
from components.settings import analysis_page, asked, spec_of
from components.widgets import Query, required, script

_VIEWS = {
    "balance": "Balance",
    "side_by_side": "Side by side",
    "confounders": "Confounders",
    "models": "Models",
    "stress": "Stress test",
    "embedding": "Non-linear check",
}


def layout(workspace: Workspace, query: Query) -> html.Main:
    study = workspace.open(required(query, "study"))
    view = next(
        (view for view in query.get("view", []) if view in _VIEWS),
        "side_by_side" if "confounders" in query else "balance",
    )
    spec = spec_of({"outcome": [""]} | query, StressSpec)
    columns = [name for name in study.table.columns if column_type(study.table[name]) != "text"]
    tabs: list[Any] = [{"value": value, "label": label} for value, label in _VIEWS.items()]
    imbalance = [
        dmc.Select(
            id=setting("bias_on"),
            label="Unbalance on",
            data=columns,
            value=spec.bias_on,
            placeholder="The first confounder",
            size="xs",
        ),
        dmc.Select(
            id=setting("downsample"),
            label="Thin out",
            data=[
                {"value": "controls", "label": "Controls, keeping high values"},
                {"value": "cases", "label": "Cases, keeping low values"},
            ],
            value=spec.downsample,
            allowDeselect=False,
            size="xs",
            w=220,
        ),
        dmc.NumberInput(
            id=setting("keep"),
            label="Share kept",
            value=spec.keep,
            min=0.05,
            max=0.95,
            step=0.05,
            debounce=400,
            size="xs",
            w=100,
        ),
        dmc.NumberInput(
            id=setting("repeats"),
            label="Cohorts",
            value=spec.repeats,
            min=5,
            max=1000,
            step=50,
            debounce=400,
            allowDecimal=False,
            size="xs",
            w=100,
        ),
    ]
    above = [
        html.Div(
            dmc.SegmentedControl(
                id=setting("view"), data=tabs, value=view, color="brand", transitionDuration=0
            )
        ),
        html.Div(imbalance, className="row imbalance"),
        job_panel("stress", waiting=True),
    ]
    results = [
        html.P("Working…", id="finding", className="finding", role="status"),
        html.Ul(id="remarks", className="notes"),
        html.Div(id="viewer"),
        html.Div(id="panels", className="panels"),
    ]
    return analysis_page(study, query, results, above, ["lab-reply", "lab-again", "lab-job"])


def register(app: Dash, workspace: Workspace) -> None:
    def stress_result(settings: str) -> LabResult | None:
        name, spec = asked(settings, StressSpec)
        if workspace.stress_job(name, spec).state().status == "done":
            return workspace.stress(name, spec)
        prepare(workspace.open(name), spec)
        workspace.start_stress(name, spec)
        set_props("lab-job", {"data": settings})
        set_props("stress-clock", {"disabled": False})
        return None

    @app.callback(
        Output("lab-reply", "data"),
        Input("settings", "data"),
        Input("lab-again", "data"),
        State("lab-job", "data"),
        prevent_initial_call=True,
    )
    def answer(settings: str | None, again: float, running: str | None) -> dict[str, Any]:
        if settings is None:
            raise PreventUpdate
        if running and running != settings:
            workspace.stress_job(*asked(running, StressSpec)).cancel()
        view = required(parse_qs(settings), "view")
        try:
            name, spec = asked(settings, ModeSpec)
            result = (
                stress_result(settings)
                if view == "stress"
                else workspace.answer(name, QUESTIONS[view], spec)
            )
        except InputError as problem:
            return {"settings": settings, "refusal": str(problem)}
        return {"settings": settings, "view": view} | (
            present(result).to_dict() if result else {"running": True}
        )

    app.clientside_callback(
        script("lab", "draw"), Input("lab-reply", "data"), prevent_initial_call=True
    )
    register_job_panel(
        app,
        "stress",
        State("lab-job", "data"),
        job=lambda settings: workspace.stress_job(*asked(settings, StressSpec)),
        start=lambda settings: workspace.start_stress(*asked(settings, StressSpec)),
        done=lambda settings: set_props("lab-again", {"data": time.time()}),
    )

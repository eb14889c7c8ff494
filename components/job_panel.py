"""A job's progress, with buttons to cancel it and to start it again."""

from collections.abc import Callable
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, ctx, dcc, html, set_props
from dash.exceptions import PreventUpdate

from analysis.workspace.jobs import Job, JobState
from components.widgets import named


def job_panel(name: str, *, waiting: bool = False) -> html.Div:
    """A waiting panel follows no job until its clock is enabled."""
    buttons = [
        dmc.Button("Cancel", id=f"{name}-cancel", variant="default"),
        dmc.Button("Resume", id=f"{name}-again", display="none"),
    ]
    return html.Div(
        [
            html.P(JobState("new").task, id=f"{name}-status", role="status"),
            dmc.Progress(
                id=f"{name}-bar",
                value=0,
                size="lg",
                transitionDuration=0,
                **named("Progress"),
            ),
            html.Div(buttons, className="row"),
            dcc.Interval(id=f"{name}-clock", interval=500, disabled=waiting),
        ],
        className="card job",
    )


def register_job_panel(
    app: Dash,
    name: str,
    owner: State,
    job: Callable[[Any], Job],
    start: Callable[[Any], None],
    done: Callable[[Any], None],
) -> None:
    """`job`, `start` and `done` each take the value of `owner`."""

    @app.callback(
        Input(f"{name}-cancel", "n_clicks"),
        Input(f"{name}-again", "n_clicks"),
        owner,
        prevent_initial_call=True,
    )
    def command(cancels: int, restarts: int, key: Any) -> None:
        if ctx.triggered_id == f"{name}-cancel":
            job(key).cancel()
        else:
            start(key)
        set_props(f"{name}-clock", {"disabled": False})

    @app.callback(
        Output(f"{name}-status", "children"),
        Output(f"{name}-status", "className"),
        Output(f"{name}-bar", "value"),
        Output(f"{name}-cancel", "display"),
        Output(f"{name}-again", "display"),
        Output(f"{name}-clock", "disabled"),
        Input(f"{name}-clock", "n_intervals"),
        owner,
        # Dash drops a reply once the next tick has asked again, so a slow one would never show.
        running=[(Output(f"{name}-clock", "max_intervals"), 0, -1)],
    )
    def follow(ticks: int, key: Any) -> tuple[str, str, float, str, str, bool]:
        if key is None:
            raise PreventUpdate
        followed = job(key)
        if (state := followed.state()).status == "dropped":
            start(key)
            state = followed.state()
        if state.status == "done":
            done(key)
            return "Done", "", 100, "none", "none", True
        share = 100 * state.done / (state.total or 1)
        if state.status == "running":
            count = f": {state.done:,} of {state.total:,}" if state.total else ""
            return state.task + count, "", share, "block", "none", False
        return state.message, "problem", share, "none", "block", True

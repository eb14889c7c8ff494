"""The Explore page: shape against an outcome, refitted at every change of a setting.

The picture is drawn first, and only then are the resampled figures asked for.
"""

from typing import Any

from dash import Dash, Input, Output, html, no_update

from analysis.errors import InputError
from analysis.figures import wording
from analysis.figures.scene import certainty_data, scene_data, subject_data
from analysis.figures.scores import score_plot
from analysis.workflows.certainty import certainty
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.modes import ModeAnalysis
from analysis.workspace.workspace import Workspace
from components.settings import analysis_page, asked
from components.widgets import Query, card, named, required, script


def layout(workspace: Workspace, query: Query) -> html.Main:
    evidence = card(
        "Held-out scores",
        "Each subject is scored by a model that never saw them. "
        "Click a point to see that subject's shape.",
        html.Div(id="scores", className="scores"),
        html.Div(id="performance"),
        html.P(
            "An AUC of 0.5 or an R² of 0 is chance, and 1 is perfect. A lower log-loss is better.",
            className="help",
        ),
        classes="of-evidence",
    )
    differences = card(
        "Differences",
        "From the subjects' own measurements, not from the mode.",
        html.Div(id="differences", tabIndex=0, role="region", **named("Table of differences")),
    )
    finding: list[Any] = [
        html.Span("Aligning the shapes…", id="finding"),
        " ",
        html.Span(id="verdict", className="of-evidence"),
    ]
    results = [
        html.P(finding, className="finding", role="status"),
        html.Ul(id="remarks", className="notes"),
        html.Div(id="viewer"),
        html.Div([evidence, differences], className="below"),
    ]
    stores = ["picture", "drawn", "evidence", "picked", "subject", "doubted", "certainty"]
    return analysis_page(workspace.open(required(query, "study")), query, results, [], stores)


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(Output("picture", "data"), Input("settings", "data"), prevent_initial_call=True)
    def fit(settings: str) -> dict[str, Any]:
        try:
            picture = workspace.picture(*asked(settings, ModeSpec))
        except InputError as problem:
            return {"settings": settings, "refusal": str(problem)}
        opening, changes = wording.finding_parts(picture)
        return {
            "settings": settings,
            "scene": scene_data(picture),
            "opening": opening,
            "changes": changes,
            "remarks": [*wording.left_out(picture.left_out), *picture.notes],
            "differences": wording.difference_rows(picture, distinct=True),
        }

    @app.callback(Output("evidence", "data"), Input("drawn", "data"), prevent_initial_call=True)
    def validate(settings: str) -> dict[str, Any]:
        result = workspace.run(*asked(settings, ModeSpec))
        return {
            "settings": settings,
            "verdict": wording.verdict(result.p_value, result.spec),
            "performance": wording.performance_rows(result.picture, result.evidence),
            "scores": score_plot(result.picture, result.evidence),
            "subjects": result.evidence.ids,
        }

    @app.callback(Output("subject", "data"), Input("picked", "data"), prevent_initial_call=True)
    def show_subject(picked: dict[str, str]) -> Any:
        subject, (name, spec) = picked["subject"], asked(picked["settings"], ModeSpec)
        analysis = ModeAnalysis(workspace.open(name), spec)
        if subject not in analysis.space.ids:
            return no_update
        shape = subject_data(workspace.picture(name, spec), subject, analysis.towards(subject))
        return {"settings": picked["settings"], "shape": shape}

    @app.callback(Output("certainty", "data"), Input("doubted", "data"), prevent_initial_call=True)
    def resample(doubted: dict[str, str]) -> dict[str, Any]:
        name, spec = asked(doubted["settings"], ModeSpec)
        found = certainty_data(
            workspace.picture(name, spec), workspace.answer(name, certainty, spec)
        )
        return {"settings": doubted["settings"], **found}

    app.clientside_callback(
        script("explore", "drawPicture"),
        Output("drawn", "data"),
        Input("picture", "data"),
        prevent_initial_call=True,
    )
    for store in ("evidence", "subject", "certainty"):
        draw = script("explore", f"draw{store.capitalize()}")
        app.clientside_callback(draw, Input(store, "data"), prevent_initial_call=True)

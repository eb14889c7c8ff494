"""The Explore page's layout and callbacks.

A change of a control rewrites the address. The address is fitted, the picture is drawn, and only
then are the resampled figures asked for. Each reply names the address that it answers.
"""

from dataclasses import replace
from typing import Any
from urllib.parse import parse_qs

from dash import ALL, Dash, Input, Output, State, dcc, html, no_update

from analysis.data.groups import choose_groups, groups_of, likely_control, likely_outcomes
from analysis.data.names import find_name
from analysis.data.study import Study
from analysis.errors import InputError
from analysis.figures import wording
from analysis.figures.scene import scene_data, subject_data
from analysis.figures.scores import score_plot
from analysis.workflows.mode_result import ModePicture
from analysis.workflows.mode_spec import DEFAULT_PCA_COMPONENTS, NAME_LISTS, ModeSpec
from analysis.workflows.modes import ModeAnalysis
from analysis.workspace.workspace import Workspace
from components.pages.explore.controls import (
    ADJUSTMENT_HELP,
    OTHERS,
    REDUCER_HELP,
    controls,
    setting,
)
from components.widgets import Query, address, card, empty_page, link, required, script

# These stay out of the address while they have their defaults.
_EXPERT_SETTINGS = (
    "deflation_fit",
    "remove_size",
    "folds",
    "permutations",
    "seed",
    "principal_components",
)


def layout(workspace: Workspace, query: Query) -> html.Main:
    name = required(query, "study")
    study = workspace.open(name)
    outcomes = likely_outcomes(study.table)
    if not outcomes:
        return empty_page(
            "Comparing shapes takes a subject table with a column of groups, "
            "and this study has none. Import it again with one.",
            link("See its measurements", address("cohort", study=name)),
        )
    spec = _spelled_out(study, _spec({"outcome": list(outcomes)} | query))
    outcomes.setdefault(spec.outcome, groups_of(study.table[spec.outcome]))
    facts = {
        "study": name,
        "outcomes": {
            column: {"groups": groups, "control": likely_control(groups)}
            for column, groups in outcomes.items()
        },
        "others": OTHERS,
        "unwritten": {name: str(getattr(ModeSpec, name)).lower() for name in _EXPERT_SETTINGS},
        "pcaComponents": DEFAULT_PCA_COMPONENTS,
        "help": {"adjustment": ADJUSTMENT_HELP, "reducer": REDUCER_HELP},
    }
    evidence = card(
        "Held-out scores",
        "Each subject is scored by a model that never saw them. "
        "Click a point to see that subject's shape.",
        html.Div(id="scores", className="scores"),
        html.Div(id="performance"),
        html.P(
            "An AUC of 1 is perfect, and 0.5 or less is no better than chance. "
            "A lower log-loss is better.",
            className="help",
        ),
        classes="of-evidence",
    )
    differences = card(
        "Group differences",
        "From the subjects' own measurements, not from the mode.",
        html.Div(id="differences"),
    )
    results = [
        html.P(
            [
                html.Span("Aligning the shapes…", id="finding"),
                " ",
                html.Span(id="verdict", className="of-evidence"),
            ],
            className="finding",
            role="status",
        ),
        html.Ul(id="remarks", className="notes"),
        html.Div(id="viewer"),
        html.Div([evidence, differences], className="below"),
    ]
    stores = [
        dcc.Store(id=store)
        for store in ("settings", "picture", "drawn", "evidence", "picked", "subject")
    ]
    return html.Main(
        [
            controls(study, outcomes, spec),
            html.Div(
                [
                    html.Div(id="refusal", className="problem", role="alert"),
                    html.Div(results, className="of-picture"),
                ],
                id="results",
                className="results",
            ),
            dcc.Store(id="facts", data=facts),
            *stores,
        ],
        className="explore",
    )


def _spec(query: Query) -> ModeSpec:
    return ModeSpec.from_dict(
        {
            key: values if key in NAME_LISTS else values[0]
            for key, values in query.items()
            if key != "study"
        }
    )


def _spelled_out(study: Study, spec: ModeSpec) -> ModeSpec:
    outcome, *confounders = (
        find_name(name, study.table.columns, "column") for name in (spec.outcome, *spec.confounders)
    )
    case, control, groups = spec.case, spec.control, groups_of(study.table[outcome])
    if case is None and control is None and groups:
        control = likely_control(groups)
        case = next((group for group in groups if group != control), None)
    case, control = choose_groups(study.table[outcome], case, control)
    return replace(
        spec, outcome=outcome, case=case, control=control, confounders=tuple(confounders)
    )


def _picture_reply(picture: ModePicture) -> dict[str, Any]:
    opening, changes = wording.finding_parts(picture)
    words = {"opening": opening, "changes": changes, "remarks": wording.remarks(picture)}
    return {"scene": scene_data(picture), "differences": wording.difference_rows(picture), **words}


def register(app: Dash, workspace: Workspace) -> None:
    def asked(settings: str) -> tuple[str, ModeSpec]:
        query = parse_qs(settings)
        return required(query, "study"), _spec(query)

    @app.callback(Output("picture", "data"), Input("settings", "data"), prevent_initial_call=True)
    def fit(settings: str) -> dict[str, Any]:
        try:
            return {"settings": settings, **_picture_reply(workspace.picture(*asked(settings)))}
        except InputError as problem:
            return {"settings": settings, "refusal": str(problem)}

    @app.callback(Output("evidence", "data"), Input("drawn", "data"), prevent_initial_call=True)
    def validate(settings: str) -> dict[str, Any]:
        result = workspace.run(*asked(settings))
        return {
            "settings": settings,
            "verdict": wording.verdict(result.p_value, result.spec),
            "performance": wording.performance_rows(result.picture, result.evidence),
            "scores": score_plot(result.picture, result.evidence),
            "subjects": result.evidence.ids,
        }

    @app.callback(Output("subject", "data"), Input("picked", "data"), prevent_initial_call=True)
    def show_subject(picked: dict[str, str]) -> Any:
        subject, settings = picked["subject"], picked["settings"]
        name, spec = asked(settings)
        analysis = ModeAnalysis(workspace.open(name), spec)
        if subject not in analysis.space.ids:
            return no_update
        shape = subject_data(workspace.picture(name, spec), subject, analysis.towards(subject))
        return {"settings": settings, "shape": shape}

    def in_browser(function: str, *wiring: Any, at_start: bool = False) -> None:
        app.clientside_callback(
            script("explore", function), *wiring, prevent_initial_call=not at_start
        )

    facts = State("facts", "data")
    groups = [setting("case"), setting("control")]
    in_browser(
        "chooseGroups",
        *(Output(control, prop) for prop in ("value", "data") for control in groups),
        *(Input(control, "value") for control in (setting("outcome"), *groups)),
        facts,
    )
    in_browser(
        "resetComponents",
        Output(setting("pca_components"), "value"),
        Input(setting("reducer"), "value"),
        facts,
    )
    in_browser(
        "explain",
        *(Output(setting(name), "disabled") for name in ("pca_components", "pls_components")),
        *(Output(f"{name}-help", "children") for name in ("reducer", "adjustment")),
        *(Input(setting(name), "value") for name in ("reducer", "adjustment", "confounders")),
        facts,
        at_start=True,
    )
    in_browser(
        "writeAddress",
        Output("settings", "data"),
        Input({"setting": ALL}, "value"),
        facts,
        at_start=True,
    )
    in_browser("drawPicture", Output("drawn", "data"), Input("picture", "data"))
    in_browser("drawEvidence", Input("evidence", "data"))
    in_browser("drawSubject", Input("subject", "data"))

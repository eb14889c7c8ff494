"""The Outliers page: a worklist and sample spaces, beside one organ in close-up.

assets/outliers.js draws the list and the close-up, and links them with the plots.
"""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, dcc, html

from analysis.errors import InputError
from analysis.figures.organs.close_up import descriptors_figure, pair_figure, slices_figure
from analysis.figures.organs.marks import METHODS
from analysis.figures.organs.review import marks_of
from analysis.workflows.organs.close_up import close_up, descriptors_within
from analysis.workflows.organs.spec import MOST_AXES, OutlierSpec
from analysis.workspace.workspace import Workspace
from components.controls import number, options, segments, select, setting, several, usable_columns
from components.panel_page import own_panel_page, view_tabs
from components.settings import question_of, spec_of
from components.widgets import Query, card, named, required, script

_VIEWS = {
    "outliers.spaces": "Sample space",
    "outliers.axes": "Axes",
    "outliers.bagplots": "Bagplots",
}


def layout(workspace: Workspace, query: Query) -> html.Main:
    name, spec = required(query, "study"), spec_of(query, OutlierSpec)
    study = workspace.open(name)
    alone = len(study.structures) < 2 and len(study.select((), spec.phases)) < 2
    methods = {key: label for key, label in METHODS.items() if key != "mcia" or not alone}
    views = {key: label for key, label in _VIEWS.items() if key != "outliers.axes" or not alone}
    axes, columns = [str(axis + 1) for axis in range(MOST_AXES)], usable_columns(study)
    structures = options({own: study.label_of(own) for own in study.structures})
    expert = [
        select(
            "alpha",
            "Nominal share flagged",
            list(dict.fromkeys(["0.001", "0.01", "0.05", str(spec.alpha)])),
            str(spec.alpha),
            "Of sound organs. Real contours give more.",
        ),
        select(
            "preprocessing",
            "MCIA as in",
            ["ade4", "omicade4"],
            spec.preprocessing,
            "omicade4 shifts and weights each table.",
        ),
        select(
            "resolutions",
            "Shared regions",
            options({"false": "At the study's vertices", "true": "Also at 500 and 2,000"}),
            str(spec.resolutions).lower(),
            "The second takes four times as long.",
        ),
        number("seed", "Seed", spec, "Draws the geodesics' ends, and seeds t-SNE."),
    ]
    column = [
        segments(
            "embedding",
            "Embedding",
            methods,
            spec.embedding if spec.embedding in methods else "pca",
        ),
        html.Div(
            [
                select("x_axis", "Axis across", axes, str(spec.x_axis)),
                select("y_axis", "Axis up", axes, str(spec.y_axis)),
            ],
            id="axis-choice",
            className="pair",
        ),
        dmc.Select(
            id=setting("colour"),
            label="Colour by",
            data=list(study.table.columns),
            value=spec.colour,
            placeholder="Organ",
            clearable=True,
            searchable=True,
            size="xs",
        ),
        several(
            "confounders",
            "Confounders",
            columns,
            list(spec.confounders),
            "Their effect is removed first.",
        ),
        several(
            "structures",
            "Structures",
            structures,
            list(spec.structures),
            "MCIA is fitted on those who have them all.",
            "All",
        ),
    ]
    if len(study.phases) > 1:
        column.append(
            several(
                "phases",
                "Phases",
                list(study.phases),
                list(spec.phases),
                "Each counts as an organ.",
            )
        )
    worklist = card(
        "Who to review",
        "Worst first. Click a row, or a point in any plot.",
        html.Div(id="worklist-tools", className="row worklist-tools"),
        html.Ol(id="worklist", className="worklist"),
    )
    defaults = {key: str(value).lower() for key, value in vars(OutlierSpec()).items()}
    page = own_panel_page(
        html.Aside(
            [*column, html.Details([html.Summary("Expert settings"), *expert])],
            className="controls",
        ),
        {"study": name, "unwritten": defaults},
        [],
        [worklist, view_tabs(query, views, "outliers.spaces")],
    )
    stores = [dcc.Store(id=store) for store in ("inspect", "close-up", "judge", "marks")]
    return html.Main(
        [
            *page.children,
            html.Aside(id="inspector", className="inspector", **named("Close-up")),
            *stores,
        ],
        className="analysis",
    )


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(Output("close-up", "data"), Input("inspect", "data"), prevent_initial_call=True)
    def inspect(asked: dict[str, Any]) -> dict[str, Any]:
        name, question, spec = question_of(asked["settings"])
        if box := asked.get("box"):
            chosen = descriptors_within(workspace.ask(name, question, spec), box["x"], box["y"])
            counts = [f"{label}: {len(own[2]):,}" for label, own in chosen.items()]
            return asked | {
                "counts": counts,
                "organ": descriptors_figure(dict(list(chosen.items())[:2])),
            }
        try:
            found = close_up(workspace.open(name), *asked["place"])
        except InputError as problem:
            return asked | {"refusal": str(problem)}
        return asked | {
            "label": found.label,
            "organ": pair_figure(found),
            "slices": slices_figure(found),
        }

    @app.callback(Output("marks", "data"), Input("judge", "data"), prevent_initial_call=True)
    def judge(asked: dict[str, Any]) -> dict[str, Any]:
        name, (subject, structure, phase) = asked["study"], asked["place"]
        if "verdict" in asked:
            workspace.edit(
                name, lambda own: own.judging(subject, structure, asked["verdict"], phase)
            )
        elif reason := asked.get("exclude"):
            workspace.edit(name, lambda own: own.excluding(subject, reason))
        else:
            workspace.edit(name, lambda own: own.including(subject))
        return marks_of(workspace.open(name))

    for function, store in {"drawCloseUp": "close-up", "drawMarks": "marks"}.items():
        app.clientside_callback(
            script("outliers", function), Input(store, "data"), prevent_initial_call=True
        )

"""The confounding lab: several views of what adjustment does, under Explore's settings."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from analysis.workflows.mode_spec import StressSpec
from analysis.workspace.workspace import Workspace
from components.controls import setting, usable_columns
from components.panel_page import panel_page
from components.settings import spec_of
from components.widgets import Query, required

_VIEWS = {
    "balance": "Balance",
    "side_by_side": "Side by side",
    "confounders": "Confounders",
    "models": "Models",
    "stress": "Stress test",
    "embedding": "Non-linear check",
}
_THINNED: list[Any] = [
    {"value": "controls", "label": "Controls, keeping high values"},
    {"value": "cases", "label": "Cases, keeping low values"},
]


def layout(workspace: Workspace, query: Query) -> html.Main:
    study, spec = (
        workspace.open(required(query, "study")),
        spec_of({"outcome": [""]} | query, StressSpec),
    )
    number: dict[str, Any] = {"debounce": 400, "size": "xs", "w": 100}
    imbalance = [
        dmc.Select(
            id=setting("bias_on"),
            label="Unbalance on",
            data=usable_columns(study),
            value=spec.bias_on,
            placeholder="The first confounder",
            size="xs",
        ),
        dmc.Select(
            id=setting("downsample"),
            label="Thin out",
            data=_THINNED,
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
            **number,
        ),
        dmc.NumberInput(
            id=setting("repeats"),
            label="Cohorts",
            value=spec.repeats,
            min=5,
            max=1000,
            step=50,
            allowDecimal=False,
            **number,
        ),
    ]
    first = "side_by_side" if "confounders" in query else "balance"
    return panel_page(
        study, query, _VIEWS, first, [html.Div(imbalance, className="row only-stress")]
    )

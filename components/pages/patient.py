"""The Patient page: a subject of the study, or a new patient's files."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from analysis.data.columns import column_type
from analysis.data.groups import groups_of
from analysis.workspace.workspace import Workspace
from components.controls import setting, usable_columns
from components.panel_page import panel_page
from components.widgets import Query, address, drop_zone, link, required

_MOST_FIELDS = 24


def layout(workspace: Workspace, query: Query) -> html.Main:
    name = required(query, "study")
    study = workspace.open(name)
    printing = html.Button("Print", className="button print")
    if "upload" not in query:
        workspace.expect_patient()
        subject = query.get("subject", study.subjects)[0]
        who: list[Any] = [
            dmc.Select(
                id=setting("subject"),
                label="Subject",
                data=list(study.subjects),
                value=subject,
                searchable=True,
                allowDeselect=False,
                limit=100,
                size="xs",
            )
        ]
        zone = drop_zone(
            "Or drop a new patient's meshes or label maps",
            "Several visits can come together.",
            page="patient",
        )
        return panel_page(
            study,
            query,
            {"patient": ""},
            "patient",
            [html.Div([*who, zone, printing], className="row who")],
        )
    # Typed values stay out of the address, and so out of the browser's history.
    fields = {
        column: dmc.NumberInput(
            id={"given": column}, label=column, debounce=400, hideControls=True, size="xs", w=90
        )
        if column_type(study.table[column]) == "number"
        else dmc.Select(
            id={"given": column},
            label=column,
            data=groups_of(study.table[column]),
            size="xs",
            w=120,
        )
        for column in usable_columns(study)[:_MOST_FIELDS]
    }
    # assets/settings.js hides the one that is the outcome.
    marks: dict[str, Any] = {column: {"data-column": column} for column in fields}
    boxes = [html.Div(field, **marks[column]) for column, field in fields.items()]
    held = html.Div(dmc.TextInput(id=setting("upload"), value=query["upload"][0]), hidden=True)
    back = link("Back to the study's subjects", address("patient", study=name))
    hint = html.P(
        "A new patient. Fill in the confounders, unless their files came with a table.",
        className="help",
    )
    return panel_page(
        study,
        query,
        {"patient": ""},
        "patient",
        [held, hint, html.Div([*boxes, printing, back], className="row who")],
    )

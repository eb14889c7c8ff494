"""The Compare page: shape indices against the usual measurements."""

import dash_mantine_components as dmc
from dash import html

from analysis.workspace.workspace import Workspace
from components.controls import setting, usable_columns
from components.panel_page import panel_page
from components.widgets import Query, required


def layout(workspace: Workspace, query: Query) -> html.Main:
    study = workspace.open(required(query, "study"))
    columns = dmc.MultiSelect(
        id=setting("columns"),
        label="One more model, of these columns",
        data=usable_columns(study),
        value=query.get("columns", []),
        searchable=True,
        size="xs",
        maw=420,
    )
    views = {"compare": "Models", "index": "The index"}
    return panel_page(study, query, views, "compare", [html.Div(columns, className="only-compare")])

"""The address of a study as a whole, which leads on to the page that suits it."""

from dash import html

from analysis.workspace.workspace import Workspace
from components.navigation import first_page
from components.widgets import Query, go_to, required


def layout(workspace: Workspace, query: Query) -> html.Main:
    go_to(first_page(workspace, required(query, "study")), instead=True)
    return html.Main()

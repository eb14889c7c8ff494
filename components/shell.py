"""The frame around every page, and the table of pages."""

import logging
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

import dash_mantine_components as dmc
from dash import Dash, Input, Output, dcc, html, set_props

from analysis.errors import InputError
from analysis.workspace.workspace import Workspace
from components.navigation import navigation
from components.pages import (
    cohort,
    compare,
    explore,
    home,
    lab,
    opening,
    outliers,
    patient,
    radiomics,
    restore,
    review,
)
from components.panel_page import register_panel_pages
from components.routes import PLOTLY_SCRIPT, add_routes
from components.settings import register_settings
from components.study_routes import add_study_routes
from components.widgets import address, empty_page, link, named, script

PAGES = {
    "": home,
    "import": review,
    "open": opening,
    "explore": explore,
    "lab": lab,
    "compare": compare,
    "patient": patient,
    "outliers": outliers,
    "radiomics": radiomics,
    "cohort": cohort,
}
_BRAND = "#ebf4fb #d6e6f4 #adcceb #81b1e2 #5d9ada #468bd5 #3378c2 #2563a8 #1d5392 #0f4277"
_DARK = "#e3e7ee #b9c0cc #98a1b0 #6d7686 #39414f #2c333f #222833 #1a1f28 #13171e #0e1116"
_THEME: Any = {
    "primaryColor": "brand",
    "primaryShade": {"light": 7, "dark": 6},
    "colors": {"brand": _BRAND.split(), "dark": _DARK.split()},
    "fontFamily": "Inter, system-ui, sans-serif",
    "defaultRadius": "md",
}


def build_dashboard(workspace: Workspace, assets: Path) -> Dash:
    app = Dash(
        __name__,
        title="CohortShape",
        update_title=None,
        assets_folder=str(assets),
        suppress_callback_exceptions=True,
        on_error=_show_error,
        enable_mcp=False,
    )
    app.index_string = app.index_string.replace("<html>", '<html lang="en">')
    app.config.external_scripts.append({"src": app.get_relative_path(f"/{PLOTLY_SCRIPT}")})
    app.layout = dmc.MantineProvider(
        [
            html.Header(
                [
                    html.Div(id="navigation", className="navigation"),
                    html.Button(
                        "◐",
                        id="theme",
                        className="icon",
                        title="Light or dark",
                        **named("Light or dark"),
                    ),
                ],
                className="top",
            ),
            html.Div(id="page"),
            dmc.NotificationContainer(id="notices", position="top-right"),
            dcc.Store(id="address"),
            dcc.Store(id="destination"),
        ],
        theme=_THEME,
        defaultColorScheme="auto",
    )
    app.clientside_callback(
        script("shell", "start"), Output("address", "data"), Input("page", "id")
    )
    app.clientside_callback(
        script("shell", "go"), Input("destination", "data"), prevent_initial_call=True
    )

    @app.callback(
        Output("page", "children"),
        Output("navigation", "children"),
        Input("address", "data"),
        prevent_initial_call=True,
    )
    def show_page(location: dict[str, str]) -> tuple[Any, list[Any]]:
        name, query = (
            app.strip_relative_path(location["path"]) or "",
            parse_qs(location["search"].lstrip("?")),
        )
        try:
            if name not in PAGES:
                raise InputError("There is no page at this address.")
            content = PAGES[name].layout(workspace, query)
        except InputError as problem:
            content = empty_page(str(problem), link("Go to the first page", address("")))
        # A new key makes React start afresh, also when Back returns to the page that is shown.
        return html.Div(content, key=location["visit"]), navigation(workspace, name, query)

    for register in (
        home.register,
        review.register,
        restore.register,
        explore.register,
        cohort.register,
        outliers.register,
        register_panel_pages,
    ):
        register(app, workspace)
    register_settings(app)
    add_routes(app, workspace)
    add_study_routes(app, workspace)
    return app


def _show_error(problem: Exception) -> None:
    message = str(problem)
    if not isinstance(problem, InputError | OSError):
        logging.getLogger(__name__).error("A callback failed", exc_info=problem)
        message = "Something went wrong in CohortShape. The terminal that runs it has the details."
    notice = {
        "action": "show",
        "id": message,
        "message": message,
        "color": "red",
        "autoClose": 12_000,
    }
    set_props("notices", {"sendNotifications": [notice]})

"""The pieces that several pages share."""

import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode

import dash_ag_grid as dag
from dash import ClientsideFunction, get_relative_path, html, set_props

from analysis.errors import InputError

Query = dict[str, list[str]]


def address(page: str, **query: Any) -> str:
    return get_relative_path(f"/{page}") + (f"?{urlencode(query, doseq=True)}" if query else "")


def required(query: Query, name: str) -> str:
    if name not in query:
        raise InputError(f"This address names no {name}.")
    return query[name][0]


def script(namespace: str, function: str) -> ClientsideFunction:
    """A function of the file in assets/ that is named after the namespace."""
    return ClientsideFunction(namespace, function)


def link(content: Any, href: str, classes: str = "") -> html.A:
    """A link that assets/shell.js follows without loading the whole app again."""
    return html.A(content, href=href, className=f"route {classes}")


def go_to(destination: str, instead: bool = False) -> None:
    """From a callback, send the browser to another page. `instead` leaves no step for Back."""
    going = {"address": destination, "instead": instead, "at": time.time()}
    set_props("destination", {"data": going})


def show_anew() -> None:
    set_props("destination", {"data": {"at": time.time()}})


def empty_page(message: str, action: Any) -> html.Main:
    return html.Main([html.P(message), action], className="empty")


def card(title: str, help_text: str, *content: Any, classes: str = "") -> html.Section:
    heading = [html.H2(title), html.P(help_text, className="help")]
    # assets/viewer/saving.js does the saving, and the stylesheet shows the buttons that apply.
    kinds = {"SVG": "plot", "PNG": "plot", "CSV": "table", "XLSX": "table"}
    saves = [
        html.Button(name, className=f"icon text of-{kind}", title=f"Save this {kind} as {name}")
        for name, kind in kinds.items()
    ]
    return html.Section(
        [*heading, html.Div(saves, className="saves"), *content], className=f"card {classes}"
    )


def bullets(lines: Iterable[str], classes: str = "notes") -> html.Ul | None:
    items = [html.Li(line) for line in lines]
    return html.Ul(items, className=classes) if items else None


def problem_box(message: str) -> html.Div:
    return html.Div(message, className="problem", role="alert")


def grid(
    name: str,
    columns: list[dict[str, Any]],
    rows: list[dict[str, Any]] | None = None,
    height: int | str | None = None,
) -> dag.AgGrid:
    """Rows need an "id". Without a height, the grid is as tall as its rows."""
    options = {"singleClickEdit": True, "stopEditingWhenCellsLoseFocus": True, "animateRows": False}
    options |= {"enableCellTextSelection": True}
    return dag.AgGrid(
        id=name,
        columnDefs=columns,
        rowData=rows or [],
        getRowId="params.data.id",
        defaultColDef={"flex": 1, "minWidth": 100, "cellDataType": False},
        dashGridOptions=options
        | {"rowHeight": 34, "headerHeight": 36, "domLayout": "normal" if height else "autoHeight"},
        style={"height": height},
        className="grid",
    )


def drop_zone(
    title: str, hint: str, upload_id: str = "", page: str = "import", more: Any = None
) -> html.Div:
    """assets/upload.js does the rest. Files join the upload that is named, or start a new one.

    Then `page` is shown, with the upload added to the address.
    """
    buttons = [
        html.Button("Choose files", className="button pick-files"),
        html.Button("Choose a folder", className="button pick-folder"),
    ]
    sending = [
        html.Progress(max="1"),
        html.Span(className="status", role="status"),
        html.Button("Cancel", className="button cancel"),
    ]
    attributes: dict[str, Any] = {
        "data-upload": upload_id,
        "data-root": address(""),
        "data-page": page,
    }
    return html.Div(
        [
            html.H2(title),
            html.P(hint, className="help"),
            html.Div(buttons, className="row choices"),
            more,
            html.Div(sending, className="row sending"),
            html.Div(className="problem", role="alert"),
        ],
        className="drop-zone",
        **attributes,
    )


def named(label: str) -> dict[str, Any]:
    """The name that a screen reader gives to a component."""
    return {"aria-label": label}

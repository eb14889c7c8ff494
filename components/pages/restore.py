"""Restoring a study that a colleague exported, from the file that was dropped."""

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html, set_props

from analysis.errors import InputError
from analysis.workspace.archive import SUFFIX
from analysis.workspace.uploads import Upload
from analysis.workspace.workspace import Workspace
from components.navigation import first_page
from components.widgets import card, go_to


def holds_a_study(upload: Upload) -> bool:
    return [source.suffix for source in upload.sources] == [SUFFIX]


def form(workspace: Workspace, upload: Upload) -> list[html.Section]:
    name = workspace.free_name(upload.sources[0].stem)
    fields = [
        dmc.TextInput(id="restored-name", label="Study name", value=name, w=320),
        dmc.Button("Restore study", id="restore"),
    ]
    words = "It comes with its exclusions, verdicts and history."
    return [card("Restore an exported study", words, html.Div(fields, className="row actions"))]


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Input("restore", "n_clicks"),
        State("restored-name", "value"),
        State("upload", "data"),
        running=[(Output("restore", "loading"), True, False)],
        prevent_initial_call=True,
    )
    def restore(clicks: int, name: str, upload_id: str) -> None:
        upload = workspace.upload(upload_id)
        try:
            name = workspace.restore(upload.sources[0], name)
        except InputError as problem:
            return set_props("restored-name", {"error": str(problem)})
        upload.discard()
        return go_to(first_page(workspace, name))

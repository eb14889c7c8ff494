"""The Compare page: shape indices against the usual measurements."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from analysis.data.names import words
from analysis.data.study import Study
from analysis.data.subgroups import Subgroup
from analysis.errors import listing
from analysis.workflows.measure import measure
from analysis.workspace.workspace import Workspace
from components.controls import several, usable_columns
from components.families import families_control
from components.panel_page import panel_page
from components.widgets import Query, bullets, required


def layout(workspace: Workspace, query: Query) -> html.Main:
    study = workspace.open(required(query, "study"))
    query, notes = _without_measurements(study, query)
    label, chosen = "One more model, of these columns", query.get("columns", [])
    choices: list[Any] = [several("columns", label, usable_columns(study), chosen, None, "None")]
    if study.features:
        choices.append(families_control(study, query.get("families", []), "Texture"))
    if len(study.regions) > 1:
        regions = query.get("regions", [])
        choices.append(several("regions", "Features' regions", list(study.regions), regions, None))
    above = dmc.Stack(
        [html.Div(choices, className="tiles"), bullets(notes)], gap=6, className="only-compare"
    )
    views = {"compare": "Models", "index": "The index"}
    return panel_page(study, query, views, "compare", [above])


def _without_measurements(study: Study, query: Query) -> tuple[Query, list[str]]:
    """The Radiomics page's settings may name measurements of the shapes, which these can't."""
    if not (study.features and study.shapes):
        return query, []
    columns = list(map(words, study.table.columns))
    measured = [own for own in map(words, measure(study).columns) if own not in columns]
    query, notes, confounders = dict(query), [], query.get("confounders", [])
    if aside := [name for name in confounders if words(name) in measured]:
        query["confounders"] = [name for name in confounders if name not in aside]
        notes.append(
            f"The baseline leaves out {listing(aside)}. Here the shapes' usual measurements are a "
            "model of their own, and texture is tested against that too."
        )
    for rule in query.get("subgroup", [])[:1]:
        if words(Subgroup.parse(rule, study.table.columns).column) in measured:
            del query["subgroup"]
            notes.append(f"The subgroup {rule} was dropped: here it must be of a table's column.")
    return query, notes

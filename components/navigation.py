"""Which pages a study has, and the bar that leads to them."""

from typing import Any
from urllib.parse import urlencode

from dash import html

from analysis.data.groups import likely_outcomes
from analysis.data.history import Tried
from analysis.errors import InputError
from analysis.workspace.workspace import Workspace
from components.widgets import Query, address, link

_SHARING_SETTINGS = {
    "explore": "Explore",
    "lab": "Confounding lab",
    "compare": "Compare",
    "patient": "Patient",
}
_OF_SHAPES = _SHARING_SETTINGS | {"outliers": "Outliers"}
_STUDY_PAGES = _OF_SHAPES | {"radiomics": "Radiomics", "cohort": "Cohort"}
_PAGE_OF = {
    "modes": "explore",
    "compare": "compare",
    "index": "compare",
    "patient": "patient",
    "outliers": "outliers",
    "radiomics": "radiomics",
    "repeatability": "radiomics",
    "slices": "radiomics",
}
_TOOLS = {
    "History": "The settings tried on this study",
    "Export": "A report, tables, meshes, a video or the whole study",
    "Present": "Full screen, stepping through the named views",
}


def first_page(workspace: Workspace, name: str) -> str:
    """The primary analysis. Separate organs, or shapes without groups, are first looked over."""
    if primary := [own for own in workspace.history(name).entries if own.primary]:
        return address_of(name, primary[0])
    study = workspace.open(name)
    page = "explore" if study.shapes else "radiomics"
    if study.masks and len(study.subjects) > 2:
        separate = len({shapes.body for shapes in study.shapes}) > 2
        page = "outliers" if separate or not likely_outcomes(study.table) else page
    return address(page, study=name)


def address_of(study: str, tried: Tried) -> str:
    settings = {
        key: str(value).lower() if isinstance(value, bool) else value
        for key, value in tried.settings.items()
        if value is not None
    }
    view = {} if tried.question == "modes" else {"view": tried.question}
    look = tried.look or urlencode(settings | view, doseq=True)
    return f"{address(_PAGE_OF.get(tried.question, 'lab'), study=study)}&{look}"


def navigation(workspace: Workspace, page: str, query: Query) -> list[Any]:
    items: list[Any] = [link([html.Span(className="mark"), "CohortShape"], address(""), "brand")]
    if page not in _STUDY_PAGES or "study" not in query:
        return items
    name = query["study"][0]
    try:
        study = workspace.open(name)
    except InputError:
        return items
    items.append(html.Span(name, className="study-name"))
    for own, title in _STUDY_PAGES.items():
        if study.features if own == "radiomics" else study.shapes:
            classes = ["page-link"]
            if own == page:
                classes.append("current")
            if own in _SHARING_SETTINGS:
                classes.append("keeps-settings")
            items.append(link(title, address(own, study=name), " ".join(classes)))
    tools = [
        html.Button(tool, id=f"open-{tool.lower()}", title=words, className="button")
        for tool, words in _TOOLS.items()
    ]
    return [*items, html.Div(tools, className="tools")]

"""The Cohort page's cards."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import dcc, html

from analysis.data.columns import column_type
from analysis.data.inspection import Place
from analysis.data.study import Study
from analysis.errors import counted, listing
from analysis.figures.quality import MODEL_CURVES, model_curve, thumbnail
from analysis.figures.theme import CONFIG
from analysis.figures.wording import variable
from analysis.workflows.outlines import outlines
from analysis.workflows.quality import overlay
from components.controls import options
from components.pages.cohort.paging import paged_grid
from components.widgets import card

GALLERY_SIZE = 6
_PINNED = {
    "field": "id",
    "headerName": "Subject",
    "pinned": "left",
    "width": 170,
    "flex": 0,
    "valueFormatter": {
        "function": "params.data && params.value + (params.data.excluded ? ' (excluded)' : '')"
    },
}


def title_of(study: Study, place: Place) -> str:
    subject, structure, phase = place
    return f"{subject}: {study.label_of(structure)} {phase}".strip()


def summary(study: Study, surfaces: pd.DataFrame) -> str:
    counts = surfaces["status"].value_counts()
    statuses = listing((f"{count:,} {status}" for status, count in counts.items()), 7)
    fits = surfaces["fit_mm"].dropna()
    fit = (
        f" Registered surfaces lie a median {fits.median():.2f} mm from their originals."
        if len(fits)
        else ""
    )
    withheld = f" ({len(study.withheld)} excluded)" if study.withheld else ""
    subjects = counted(len(study.subjects), "subject") + withheld
    return f"{subjects}, and of their shapes {statuses}.{fit}"


def statuses(surfaces: pd.DataFrame) -> pd.DataFrame:
    """A row a subject, those with a problem first, and a column a structure and phase."""
    table = surfaces.pivot(index="subject", columns=["structure", "phase"], values="status")
    return table.sort_index(axis=1).loc[surfaces["subject"].unique()]


def status_grid(study: Study, surfaces: pd.DataFrame) -> html.Section:
    table = statuses(surfaces)
    sets = list(table.columns)
    colours = {
        "sound": "params.value == 'complete'",
        "absent": "params.value == 'missing'",
        "faulty": "params.value != 'complete' && params.value != 'missing'",
    }
    columns = [
        {
            "field": str(number),
            "headerName": f"{study.label_of(structure)} {phase}".strip(),
            "wrapHeaderText": True,
            "autoHeaderHeight": True,
            "cellClassRules": colours,
            "minWidth": 130,
        }
        for number, (structure, phase) in enumerate(sets)
    ]
    return card(
        "Status",
        "The worst come first. Click a cell to see that shape.",
        paged_grid("statuses", [_PINNED, *columns], len(table), 430),
        dcc.Store(id="status-sets", data=[list(key) for key in sets]),
    )


def gallery(study: Study, surfaces: pd.DataFrame, page: int) -> list[html.Button]:
    tiles = []
    for row in drawable(study, surfaces)[(page - 1) * GALLERY_SIZE :][:GALLERY_SIZE].itertuples():
        place = row.subject, row.structure, row.phase
        shape, backdrop, against = overlay(study, place)
        distance = row.fit_mm if against != "mean" else row.from_mean_mm
        figure = "left out" if shape is None else f"{distance:.2f} mm from the {against.split()[0]}"
        content = [
            html.Img(src=thumbnail(outlines(shape, backdrop)), alt=""),
            html.Strong(title_of(study, place)),
            html.Span(
                figure if row.status == "complete" else f"{row.status}; {figure}", className="help"
            ),
        ]
        key = dict(zip(("subject", "structure", "phase"), place, strict=True))
        tiles.append(
            html.Button(
                content, id=key, className="thumbnail" + " faulty" * (row.status != "complete")
            )
        )
    return tiles


def drawable(study: Study, surfaces: pd.DataFrame) -> pd.DataFrame:
    has_original = surfaces["volume_ml"].gt(0) & ~surfaces["measured_only"]
    return surfaces[surfaces["in_study"] | has_original]


def withheld_list(study: Study) -> list[Any]:
    rows = [
        html.Li(
            [
                html.Strong(out.subject),
                html.Span(out.reason, className="help"),
                dmc.Button(
                    "Undo", id={"include": out.subject}, variant="subtle", size="compact-sm"
                ),
            ]
        )
        for out in study.withheld
    ]
    return (
        [html.H2("Excluded from every analysis"), html.Ul(rows, className="card studies")]
        if rows
        else []
    )


def beside_the_table(study: Study, measured: pd.DataFrame) -> pd.DataFrame:
    return measured.join(study.table, rsuffix=" (table)")


def measurement_grid(study: Study, measured: pd.DataFrame, titles: dict[str, str]) -> html.Section:
    table = beside_the_table(study, measured)
    columns: list[dict[str, Any]] = [_PINNED]
    for position, column in enumerate(table.columns):
        numeric = {
            "type": "numericColumn",
            "valueFormatter": {"function": "significant(params.value)"},
        }
        title = titles.get(column) or variable(column)
        heading = {
            "field": str(position),
            "headerName": title,
            "minWidth": 44 + 8 * max(len(title), 6),
        }
        columns.append(heading | (numeric if table[column].dtype == float else {}))
    return card(
        "Measurements",
        "Each subject's own, followed by the table's columns.",
        paged_grid("subjects", columns, len(table), 360),
        dmc.Button(
            "Download measurements", id="download-measurements", variant="default", size="xs"
        ),
    )


def agreement_card(
    study: Study, measured: pd.DataFrame, titles: dict[str, str]
) -> html.Section | None:
    columns = [name for name in study.table.columns if column_type(study.table[name]) == "number"]
    if not columns:
        return None
    common = {"size": "xs", "searchable": True, "allowDeselect": False}
    choices = [
        dmc.Select(
            id="agree-measurement",
            label="Measurement",
            data=options({name: titles.get(name, name) for name in measured.columns}),
            value=measured.columns[0],
            **common,
        ),
        dmc.Select(
            id="agree-column",
            label="Table column",
            data=columns,
            placeholder="Choose one in the same unit",
            **common,
        ),
    ]
    return card(
        "Agreement",
        "A Bland-Altman plot of a measurement against your own, with 95 % limits.",
        html.Div(choices, className="pair"),
        html.Div(id="agreement"),
    )


def model_card(model: pd.DataFrame) -> html.Section | None:
    if model.empty:
        return None
    plots = [plot(model_curve(model, name), 220) for name in MODEL_CURVES]
    return card(
        "Shape model",
        "How much the first modes explain, how well they rebuild an unseen subject, "
        "and how close their random shapes are to real ones.",
        html.Div(plots, className="trio"),
    )


def plot(figure: dict[str, Any], height: int) -> dcc.Graph:
    config: Any = CONFIG
    return dcc.Graph(figure=figure, config=config, style={"height": height, "minWidth": 0})

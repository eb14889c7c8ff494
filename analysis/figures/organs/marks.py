"""How organs and subjects are marked, alike in every plot.

A trace of subjects holds their rows as `customdata` and its organ's number as `meta`, by which
assets/outliers.js finds a subject in all plots.
"""

from typing import Any

import numpy as np
import pandas as pd

from analysis.data.arrays import Ints
from analysis.data.columns import column_type
from analysis.figures.theme import INK, SERIES, SIZE_SCALE, UNSURE, as_text, axis, colour_scale
from analysis.workflows.organs.outliers import CENTRES, Outliers

METHODS = {"mcia": "MCIA", "pca": "PCA", "tsne": "t-SNE"}
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "pentagon", "star")
CROWD = 80


def organ_colour(found: Outliers, organ: int) -> str:
    return INK if organ == CENTRES else SERIES[_number(found, organ) % len(SERIES)]


def organ_name(found: Outliers, organ: int) -> str:
    return "Centres" if organ == CENTRES else found.survey.organs[organ].label


def subject_points(found: Outliers, organ: int, rows: Ints, size: float) -> dict[str, Any]:
    """Markers in the organ's colour, or else in the colour of the chosen column."""
    symbol: Any = _symbol(found, organ)
    joint = found.survey.coinertia
    if found.embedding == "mcia" and joint and not joint.fitted[rows].all():
        symbol = np.where(joint.fitted[rows], symbol, f"{symbol}-open").tolist()
    marker = {"symbol": symbol, "size": size, "color": organ_colour(found, organ), "opacity": 0.85}
    if (column := found.colours) is not None:
        marker |= _tint(column, rows)
    x, y = found.points(organ)[rows].T.round(3).tolist()
    return {
        "type": "scatter",
        "mode": "markers",
        "name": as_text(organ_name(found, organ)),
        "x": x,
        "y": y,
        "marker": marker,
        "showlegend": False,
        **identified(found, organ, rows),
    }


def organ_key(found: Outliers, organ: int) -> dict[str, Any]:
    """The legend's entry for an organ, which its first point, hollow or tinted, can't stand for."""
    colour = INK if found.spec.colour else organ_colour(found, organ)
    return _entry(organ_name(found, organ), colour, _symbol(found, organ))


def identified(found: Outliers, organ: int, rows: Ints) -> dict[str, Any]:
    return {
        "meta": organ,
        "customdata": rows.tolist(),
        "text": [as_text(found.survey.subjects[row]) for row in rows],
        "hovertemplate": "%{text}",
    }


def colour_key(found: Outliers) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The legend's entries, or the layout's colour bar, for the chosen column."""
    if (column := found.colours) is None:
        return [], {}
    if column_type(column) == "number":
        bar = {
            "title": {"text": as_text(str(column.name)), "side": "right"},
            "thickness": 10,
            "outlinewidth": 0,
        }
        scale = {"colorscale": colour_scale(SIZE_SCALE[1:]), "colorbar": bar}
        return [], {"coloraxis": scale | {"cmin": column.min(), "cmax": column.max()}}
    return [_entry(*own) for own in list(_levels(column).items())[: len(SERIES)]], {}


def named_axes(found: Outliers) -> dict[str, Any]:
    return {
        f"{name}axis": axis(f"{METHODS[found.embedding]} {number + 1}")
        for name, number in zip("xy", found.axes, strict=True)
    }


def _number(found: Outliers, organ: int) -> int:
    """Its place in the whole study, so that it keeps its look whichever others are chosen."""
    own = found.survey.organs[organ]
    return [(s.structure, s.phase) for s in found.study.shapes].index((own.structure, own.phase))


def _symbol(found: Outliers, organ: int) -> str:
    return "circle" if organ == CENTRES else _SYMBOLS[_number(found, organ) % len(_SYMBOLS)]


def _entry(name: str, colour: str, symbol: str = "circle") -> dict[str, Any]:
    marker = {"color": colour, "size": 9, "symbol": symbol}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [None],
        "y": [None],
        "name": as_text(name),
        "marker": marker,
    }


def _levels(column: pd.Series) -> dict[str, str]:
    return {level: SERIES[n % len(SERIES)] for n, level in enumerate(sorted(set(column.dropna())))}


def _tint(column: pd.Series, rows: Ints) -> dict[str, Any]:
    if column_type(column) == "number":
        return {"color": column.iloc[rows].tolist(), "coloraxis": "coloraxis"}
    levels = _levels(column)
    return {"color": [levels.get(value, UNSURE) for value in column.iloc[rows]]}

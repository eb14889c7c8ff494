"""A bagplot for each organ, and how often a subject's organs share a region."""

from typing import Any

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.errors import counted
from analysis.figures.organs.marks import (
    METHODS,
    colour_key,
    identified,
    named_axes,
    organ_colour,
    organ_name,
    subject_points,
)
from analysis.figures.panels import Panel
from analysis.figures.theme import INK, SERIES, Figure, axis, layout
from analysis.workflows.organs.outliers import CENTRES, Outliers
from analysis.workflows.organs.sharing import Sharing

_MOST_LABELLED, _LABEL_ROOM = 5, (0.2, 0.09)


def bagplot_panels(found: Outliers) -> dict[str, Panel]:
    panels: dict[str, Panel] = {}
    for organ, (rows, bag) in found.bagplots.items():
        points, colour = (
            subject_points(found, organ, rows, 5 if len(rows) < 150 else 3.5),
            organ_colour(found, organ),
        )
        outside = np.flatnonzero(bag.regions == 2)
        labelled = _with_room(found.points(organ)[rows] - bag.centre, outside)
        labels = {
            "type": "scatter",
            "mode": "text",
            "textposition": "top center",
            "textfont": {"size": 10},
            "cliponaxis": False,
            "hoverinfo": "skip",
        } | {key: [points[key][k] for k in labelled] for key in ("x", "y", "text")}
        median = {
            "type": "scatter",
            "mode": "markers",
            "x": bag.centre[:1].tolist(),
            "y": bag.centre[1:].tolist(),
            "marker": {
                "symbol": "cross",
                "size": 10,
                "color": "#fff",
                "line": {"color": INK, "width": 1},
            },
            "hovertemplate": "Depth median<extra></extra>",
        }
        figure = {
            "data": [
                _area(bag.loop, colour, 0.14),
                _area(bag.bag, colour, 0.34),
                points,
                labels,
                median,
            ],
            "layout": layout(
                showlegend=False, hovermode="closest", **named_axes(found), **colour_key(found)[1]
            ),
        }
        key = "centres" if organ == CENTRES else found.survey.organs[organ].name
        words = f"{counted(len(outside), 'outlier')} of {len(rows):,}."
        if not panels:
            words += (
                " The dark bag holds half the subjects; outliers lie beyond three times it. It "
                "shows only two axes, so the worklist doesn't go by it."
            )
        panels[f"bagplot_{key}"] = Panel(
            organ_name(found, organ), words, figure, height=220, small=True
        )
    if shared := found.survey.sharing:
        header = ["Vertices", *(f"Mean, {name}" for name in METHODS.values()), "Kruskal-Wallis p"]
        header += [f"{METHODS[one]} v. {METHODS[other]} p" for one, other, _ in shared[0].pairs]
        table = [
            [
                f"{vertices:,}" if vertices else "Study",
                *(f"{counts.mean():.2f}" for counts in own.counts.values()),
                *(f"{p:.2g}" for p in (own.p_value, *(pair[2] for pair in own.pairs))),
            ]
            for vertices, own in shared.items()
        ]
        panels["shared_regions"] = Panel(
            "Organs that share a region",
            "The most of a subject's organs in one region, on the first two axes. Pairs of methods "
            "are compared by Mann-Whitney tests, unadjusted.",
            _counts(found, shared[0]),
            [header, *table],
            wide=True,
        )
    return panels


def _with_room(points: Floats, wanted: Ints) -> list[int]:
    """The farthest of the wanted points whose labels don't cover one another."""
    room, kept = np.ptp(points, axis=0) * _LABEL_ROOM, list[int]()
    for own in wanted[np.argsort(-np.hypot(*points[wanted].T))]:
        if len(kept) < _MOST_LABELLED and (np.abs(points[kept] - points[own]) > room).any(1).all():
            kept.append(own)
    return kept


def _area(polygon: Floats, colour: str, opacity: float) -> dict[str, Any]:
    x, y = np.vstack([polygon, polygon[0]]).T.round(4).tolist()
    style = {
        "fill": "toself",
        "fillcolor": colour,
        "opacity": opacity,
        "line": {"color": colour, "width": 1.5},
    }
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "hoverinfo": "skip", **style}


def _counts(found: Outliers, shared: Sharing) -> Figure:
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, (2, len(shared.rows)))
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": METHODS[method],
            "x": (number + jitter[0]).round(2).tolist(),
            "y": (counts + jitter[1]).round(2).tolist(),
            "marker": {"color": SERIES[number + 2], "size": 5, "opacity": 0.7},
            **identified(found, CENTRES, shared.rows),
        }
        for number, (method, counts) in enumerate(shared.counts.items())
    ]
    methods = axis(
        "", tickvals=[0, 1, 2], ticktext=list(METHODS.values()), zeroline=False, showgrid=False
    )
    return {
        "data": traces,
        "layout": layout(
            showlegend=False,
            hovermode="closest",
            xaxis=methods,
            yaxis=axis("Organs (jittered)", dtick=1),
        ),
    }

"""MCIA's sample space and variable space, and what each organ contributes to them."""

from typing import Any

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.figures.organs.marks import (
    CROWD,
    METHODS,
    colour_key,
    identified,
    named_axes,
    organ_colour,
    organ_key,
    organ_name,
    subject_points,
)
from analysis.figures.panels import Panel, heat_map, polyline
from analysis.figures.theme import CONTROL, INK, SERIES, Figure, as_text, axis, layout
from analysis.workflows.organs.outliers import CENTRES, Outliers
from analysis.workflows.organs.spaces import Coinertia

_MARKED, _NAMED_VARIABLES = 3, 400
_LEGEND_BELOW = {
    "itemclick": False,
    "itemdoubleclick": False,
    "orientation": "h",
    "yref": "container",
    "y": 0,
    "yanchor": "bottom",
    "x": 0,
}


def space_panels(found: Outliers) -> dict[str, Panel]:
    joint = found.survey.coinertia
    if found.embedding != "mcia" or joint is None:
        organ = CENTRES if CENTRES in found.bagplots else next(iter(found.bagplots))
        rows, (entries, bar) = found.bagplots[organ][0], colour_key(found)
        points = subject_points(found, organ, rows, 8 if len(rows) < 300 else 5)
        figure = {
            "data": [points, *_rings(found, organ), *entries],
            "layout": layout(hovermode="closest", legend=_LEGEND_BELOW, **named_axes(found), **bar),
        }
        words = "Each subject, by all their organs together. Bagplots shows each organ's own space."
        title = f"Sample space, by {METHODS[found.embedding]}"
        return {
            "sample_space": Panel(
                title,
                words if organ == CENTRES else "A point a subject.",
                figure,
                height=430,
                wide=True,
            )
        }
    return {
        "sample_space": Panel(
            "Sample space",
            "Each subject's organs are joined to their centre. The three tightest and the three "
            "loosest subjects are named.",
            _sample_space(found, joint),
            height=460,
        ),
        "variable_space": Panel(
            "Variable space",
            "A descriptor is high in the subjects who lie its way. The strongest are dots, and "
            "the rest a shade. Drag a box to see some on the organ.",
            _variable_space(found, joint),
            height=460,
        ),
    }


def axis_panels(found: Outliers) -> dict[str, Panel]:
    if (joint := found.survey.coinertia) is None:
        return {}
    axes = list(found.axes) if found.embedding == "mcia" else [0, 1]
    names = [as_text(organ_name(found, organ)) for organ in joint.organs]
    weights = [
        {
            "type": "scatter",
            "mode": "markers+text",
            "x": [x],
            "y": [y],
            "text": [name],
            "textposition": "top center",
            "cliponaxis": False,
            "marker": {"color": organ_colour(found, organ), "size": 11},
            "hovertemplate": "%{text}: %{x:.3f}, %{y:.3f}<extra></extra>",
        }
        for organ, name, (x, y) in zip(
            joint.organs, names, joint.contributions[:, axes].tolist(), strict=True
        )
    ]
    titles = {
        f"{n}axis": axis(f"On MCIA {k + 1}", rangemode="tozero")
        for n, k in zip("xy", axes, strict=True)
    }
    shares = 100 * joint.contributions.sum(axis=0) / len(joint.organs)
    scree = {
        "type": "bar",
        "x": list(range(1, len(shares) + 1)),
        "y": shares.round(2).tolist(),
        "marker": {"color": [CONTROL if k in axes else INK for k in range(len(shares))]},
        "hovertemplate": "Axis %{x}: %{y:.1f} %<extra></extra>",
    }
    return {
        "pseudo_eigenvalues": Panel(
            "Pseudo-eigenvalues",
            "The share of each organ's variance that follows each axis.",
            {
                "data": weights,
                "layout": layout(
                    showlegend=False, margin={"l": 52, "r": 50, "t": 24, "b": 38}, **titles
                ),
            },
        ),
        "scree": Panel(
            "Scree plot",
            "Each axis's pseudo-eigenvalue, as a share of all organs' variance.",
            {
                "data": [scree],
                "layout": layout(xaxis=axis("Axis", dtick=1), yaxis=axis("% of the total")),
            },
        ),
        "rv": Panel(
            "RV coefficients",
            "How alike two organs arrange the subjects, up to 1. With more descriptors than "
            "subjects, even unrelated organs score well above 0.",
            heat_map(joint.rv, names, names, 2),
            height=max(260, 28 * len(names) + 90),
        ),
        "distances": Panel(
            "Summed distances",
            "From a subject's organs to their centre, scaled up for those who lack some. "
            "The tightest are blue, and the loosest orange.",
            _distances(found),
        ),
    }


def _rings(found: Outliers, organ: int) -> list[dict[str, Any]]:
    listed = [own.subject for own in found.survey.findings if own.flagged]
    points = found.points(organ)[np.isin(found.survey.subjects, listed)]
    x, y = points[np.isfinite(points[:, 0])].T.round(3).tolist()
    marker = {"symbol": "circle-open", "size": 14, "color": SERIES[0]}
    rings = {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker}
    rings |= {"name": "On the worklist", "hoverinfo": "skip", "showlegend": True}
    return [rings] if x else []


def _extremes(distances: Floats) -> dict[str, Ints]:
    order = np.argsort(distances, kind="stable")[: np.isfinite(distances).sum()]
    count = min(_MARKED, len(order) // 2)
    return {"tight": order[:count], "loose": order[len(order) - count :]}


def _sample_space(found: Outliers, joint: Coinertia) -> Figure:
    points, centres = found.space.points[:, joint.organs], found.space.centres
    everyone = np.flatnonzero(np.isfinite(centres[:, 0]))
    crowded = len(everyone) > CROWD

    def spokes(rows: Ints, colour: str, width: float) -> dict[str, Any]:
        ends = np.stack(np.broadcast_arrays(centres[rows, None], points[rows]), axis=2).reshape(
            -1, 2, 2
        )
        return polyline(ends[np.isfinite(ends[:, 1, 0])], colour, width)

    faint = f"rgba(128, 136, 150, {min(0.45, 14 / len(everyone)):.3f})"
    traces = [spokes(everyone, faint, 1)]
    for organ in joint.organs:
        rows = np.flatnonzero(np.isfinite(found.points(organ)[:, 0]))
        traces += [
            subject_points(found, organ, rows, 4.5 if crowded else 7),
            organ_key(found, organ),
        ]
    traces.append(subject_points(found, CENTRES, everyone, 3 if crowded else 4))
    named = [(row, kind) for kind, rows in _extremes(found.distances).items() for row in rows]
    traces.append(spokes(np.array([row for row, _ in named], int), INK, 1.8))
    labels = _margin_labels(found, named, points)
    entries, bar = colour_key(found)
    settings = {"annotations": labels, "hovermode": "closest", "legend": _LEGEND_BELOW}
    axes = {name: own | {"fixedrange": False} for name, own in named_axes(found).items()}
    return {"data": [*traces, *entries], "layout": layout(**settings, **axes, **bar)}


def _margin_labels(
    found: Outliers, named: list[tuple[int, str]], points: Floats
) -> list[dict[str, Any]]:
    """Down the two margins in the order of their points, so that no labels or leaders cross."""
    centres, (across, up) = found.space.centres, np.moveaxis(points, -1, 0)
    named = sorted(named, key=lambda own: centres[own[0], 0])
    middle, low, high = len(named) // 2, np.nanmin(up), np.nanmax(up)
    sides = {
        "left": (np.nanmin(across), named[:middle]),
        "right": (np.nanmax(across), named[middle:]),
    }
    labels = []
    for side, (margin, half) in sides.items():
        half.sort(key=lambda own: centres[own[0], 1])
        for height, (row, kind) in zip((0, 0.92, 1), half, strict=False):
            labels.append(
                {
                    "x": centres[row, 0],
                    "y": centres[row, 1],
                    "text": f"{as_text(found.survey.subjects[row])}, {kind}",
                    "font": {"size": 11},
                    "arrowcolor": INK,
                    "arrowwidth": 0.6,
                    "arrowhead": 0,
                    "axref": "x",
                    "ayref": "y",
                    "ax": margin,
                    "ay": low + (high - low) * height,
                    "xanchor": side,
                }
            )
    return labels


def _variable_space(found: Outliers, joint: Coinertia) -> Figure:
    tables = [own[:, list(found.axes)].astype(float) for own in joint.variables]
    everything = np.vstack(tables)
    across, up = everything[everything.any(axis=1)].T
    counts, edges, _ = np.histogram2d(across, up, 40, [(-1, 1)] * 2)
    shade = {
        "type": "heatmap",
        "z": np.sqrt(counts.T).round(1).tolist(),
        "x": edges.tolist(),
        "y": edges.tolist(),
        "colorscale": [[0, "rgba(128, 136, 150, 0)"], [1, "rgba(128, 136, 150, 0.6)"]],
        "zsmooth": "best",
        "showscale": False,
        "hoverinfo": "skip",
    }
    traces: list[dict[str, Any]] = [shade]
    for organ, table in zip(joint.organs, tables, strict=True):
        strongest = np.argsort(-np.hypot(*table.T), kind="stable")[
            : _NAMED_VARIABLES // len(tables)
        ]
        kinds = [
            "area over volume"
            if one < 0
            else f"vertex {one}"
            if one == other
            else f"straightness from {one} to {other}"
            for one, other in found.survey.organs[organ].sites[strongest]
        ]
        x, y = table[strongest].T.round(3).tolist()
        marker = {"color": organ_colour(found, organ), "size": 5, "opacity": 0.8}
        dots = {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker}
        traces.append(
            dots
            | {"name": as_text(organ_name(found, organ)), "text": kinds, "hovertemplate": "%{text}"}
        )
    axes = {
        f"{name}axis": axis(f"Correlation with MCIA {k + 1}", range=[-1.02, 1.02], fixedrange=False)
        for name, k in zip("xy", found.axes, strict=True)
    }
    return {
        "data": traces,
        "layout": layout(dragmode="select", hovermode="closest", legend=_LEGEND_BELOW, **axes),
    }


def _distances(found: Outliers) -> Figure:
    distances = found.distances.round(3)
    rows, colours = np.flatnonzero(np.isfinite(distances)), np.full(len(distances), INK)
    for colour, own in zip((CONTROL, SERIES[0]), _extremes(distances).values(), strict=True):
        colours[own] = colour
    bars = {
        "type": "histogram",
        "x": distances[rows].tolist(),
        "marker": {"color": INK},
        "opacity": 0.45,
        "hoverinfo": "skip",
    }
    rug = {
        "type": "scatter",
        "mode": "markers",
        "x": distances[rows].tolist(),
        "y": [0] * len(rows),
        "cliponaxis": False,
        "marker": {
            "color": colours[rows].tolist(),
            "size": np.where(colours[rows] == INK, 5, 10).tolist(),
        },
        **identified(found, CENTRES, rows),
        "hovertemplate": "%{text}: %{x:.2f}<extra></extra>",
    }
    axes = {"xaxis": axis("Summed distance"), "yaxis": axis("Subjects")}
    return {
        "data": [bars, rug],
        "layout": layout(showlegend=False, hovermode="closest", bargap=0.05, **axes),
    }

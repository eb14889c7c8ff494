"""One organ in 3-D: beside the typical one, in slices, or with chosen descriptors on it."""

from typing import Any

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.shapes import Mesh
from analysis.figures.panels import polyline
from analysis.figures.scene import stage_layout
from analysis.figures.theme import (
    CONTROL,
    INK,
    MESH,
    SERIES,
    SIGNED_SCALE,
    Figure,
    as_text,
    colour_scale,
    layout,
)
from analysis.workflows.organs.close_up import CloseUp

_PLAIN, _MOST_ARCS = "#B4BCC9", 50
# The letters at the left and at the top of each slice.
_SIDES = {"Axial": "RA", "Coronal": "RS", "Sagittal": "AS"}
# Seen from the front, as label maps are in RAS.
_FRONT = {"eye": {"x": 0, "y": 1.35, "z": 0.5}}


def pair_figure(found: CloseUp) -> Figure:
    reach = float(f"{max(found.deviation_mm.max(), -found.typical_deviation_mm.min(), 1e-3):.2g}")
    bar = {
        "title": {"text": "mm beyond (+) or short of (-) the typical organ", "side": "bottom"},
        "orientation": "h",
        "y": 0.02,
        "yanchor": "bottom",
        "len": 0.7,
        "thickness": 7,
        "outlinewidth": 0,
        "ypad": 0,
        "tickfont": {"size": 10},
    }
    scale = {
        "colorscale": colour_scale(SIGNED_SCALE),
        "cmin": -reach,
        "cmax": reach,
        "colorbar": bar,
    }
    figure = _side_by_side(
        {
            "This subject": [_surface(found.own, found.deviation_mm)],
            "Typical": [_surface(found.typical, found.typical_deviation_mm)],
        },
        max(np.linalg.norm(mesh.vertices, axis=1).max() for mesh in (found.own, found.typical)),
    )
    figure["layout"]["coloraxis"] = scale
    return figure


def descriptors_figure(organs: dict[str, tuple[Mesh, Floats, Ints]]) -> Figure:
    """For each organ's name: its typical shape, its normals, and the chosen descriptors' sites."""
    scenes = {}
    for name, (mesh, normals, sites) in organs.items():
        points = mesh.vertices / np.linalg.norm(mesh.vertices, axis=1).max()
        sites = sites[sites[:, 0] >= 0]
        single, pairs = (
            sites[sites[:, 0] == sites[:, 1], 0],
            sites[sites[:, 0] != sites[:, 1]][:_MOST_ARCS],
        )
        dots = {"type": "scatter3d", "mode": "markers", "marker": {"size": 3, "color": SERIES[0]}}
        # Bowed outwards, since a straight line would run inside the organ.
        share, (start, end) = np.linspace(0, 1, 9)[:, None], points[pairs.T][:, :, None]
        lift = normals[pairs[:, :1]] * (1 - share) + normals[pairs[:, 1:]] * share
        arcs = (
            start
            + share * (end - start)
            + 1.6 * share * (1 - share) * lift * np.linalg.norm(end - start, axis=2, keepdims=True)
        )
        scenes[name] = [
            _surface(Mesh(points, mesh.faces)),
            dots | _coordinates(points[single] + 0.01 * normals[single]),
            polyline(arcs, CONTROL, 2.5),
        ]
    return _side_by_side(scenes, 1.05)


def slices_figure(found: CloseUp) -> Figure:
    traces: list[dict[str, Any]] = []
    settings: dict[str, Any] = {
        "annotations": [],
        "showlegend": False,
        "margin": {"l": 0, "r": 0, "t": 0, "b": 16},
    }
    for number, cut in enumerate(found.cuts, 1):
        suffix = str(number) if number > 1 else ""
        drawn = [polyline(cut.own, SERIES[0], 1.2), polyline(cut.typical, CONTROL, 1.5)]
        if cut.pixels is not None:
            step = 2 * cut.reach / len(cut.pixels)
            drawn[0] = (
                {
                    "type": "heatmap",
                    "z": cut.pixels.tolist(),
                    "colorscale": [[0, "#12161D"], [0.5, "#4A5260"], [1, "#F2C9A8"]],
                    "zmin": 0,
                    "zmax": 2,
                    "showscale": False,
                    "hoverinfo": "skip",
                }
                | dict.fromkeys(("x0", "y0"), step / 2 - cut.reach)
                | dict.fromkeys(("dx", "dy"), step)
            )
        traces += [own | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"} for own in drawn]
        span = {"visible": False, "fixedrange": True, "constrain": "domain"}
        # As radiologists see them: the patient's right, or their front, is on the left.
        settings[f"xaxis{suffix}"] = span | {
            "range": [cut.reach, -cut.reach],
            "domain": [(number - 1) / 3 + 0.005, number / 3 - 0.005],
        }
        settings[f"yaxis{suffix}"] = span | {
            "range": [-cut.reach, cut.reach],
            "scaleanchor": f"x{suffix}",
            "anchor": f"x{suffix}",
        }
        settings["annotations"].append(_label(cut.name, (number - 0.5) / 3, 0) | {"yanchor": "top"})
        for letter, x, y in zip(_SIDES.get(cut.name, ""), (0.88, 0), (0, 0.88), strict=False):
            side = {"xref": f"x{suffix}", "yref": f"y{suffix}", "font": {"color": _PLAIN}}
            settings["annotations"].append(_label(letter, x * cut.reach, y * cut.reach) | side)
    return {"data": traces, "layout": layout(**settings)}


def _coordinates(points: Floats) -> dict[str, Any]:
    return dict(zip("xyz", points.T.round(3).tolist(), strict=True)) | {"hoverinfo": "skip"}


def _surface(mesh: Mesh, values: Floats | None = None) -> dict[str, Any]:
    tint = (
        {"color": _PLAIN}
        if values is None
        else {"color": values.round(2).tolist(), "coloraxis": "coloraxis"}
    )
    if not mesh.faces.size:
        marker = tint | {"size": 4, "line": {"color": INK, "width": 1}}
        return {"type": "scatter3d", "mode": "markers", "marker": marker} | _coordinates(
            mesh.vertices
        )
    if values is not None:
        tint["intensity"] = tint.pop("color")
    corners = dict(zip("ijk", mesh.faces.T.tolist(), strict=True))
    return MESH | corners | tint | _coordinates(mesh.vertices)


def _side_by_side(scenes: dict[str, list[dict[str, Any]]], radius: float) -> Figure:
    settings, traces = stage_layout(float(radius)), []
    settings["annotations"] = []
    scene = settings["scene"] | {"camera": _FRONT}
    for number, (title, own) in enumerate(scenes.items()):
        name = f"scene{number + 1 if number else ''}"
        traces += [trace | {"scene": name} for trace in own]
        settings[name] = scene | {
            "domain": {"x": [number / len(scenes), (number + 1) / len(scenes)], "y": [0.14, 1]}
        }
        settings["annotations"].append(_label(title, (number + 0.5) / len(scenes), 1))
    return {"data": traces, "layout": settings}


def _label(text: str, x: float, y: float) -> dict[str, Any]:
    place = {"xref": "paper", "yref": "paper", "x": x, "y": y, "xanchor": "center"}
    return {"text": as_text(text), "showarrow": False, "font": {"size": 11}, **place}

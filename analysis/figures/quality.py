"""The Cohort page's figures: thumbnails, a fit over its original, agreement, and the model."""

import base64
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats
from analysis.data.shapes import Mesh
from analysis.figures.panels import polyline
from analysis.figures.theme import CONTROL, INK, MESH, SERIES, Figure, as_text, axis, layout
from analysis.figures.thinning import saying_shown, thinned
from analysis.workflows.agreement import Agreement
from analysis.workflows.outlines import Outlines

_SHAPE, _BACKDROP = SERIES[0], "#A9B2C0"
MODEL_CURVES = {
    "compactness": "Compactness (% of variance)",
    "generalisation_mm": "Generalisation (mm)",
    "specificity_mm": "Specificity (mm)",
}


def thumbnail(outlines: Outlines) -> str:
    """Two sections side by side, as the address of an SVG image."""

    def path(segments: Floats, shift: int, colour: str, width: float) -> str:
        steps = "".join(
            "M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*ends)
            for ends in (segments * (47, -47) + (shift, 50)).reshape(-1, 4)
        )
        return (
            f'<path d="{steps}" stroke="{colour}" stroke-width="{width}" stroke-linecap="round"/>'
        )

    are_points = len(outlines.shape[0]) and not np.diff(outlines.shape[0], axis=1).any()
    layers = [
        (outlines.backdrop, _BACKDROP, 3.2),
        (outlines.shape, _SHAPE, 2.2 if are_points else 1.1),
    ]
    paths = [
        path(planes[n], 50 + 100 * n, colour, width)
        for planes, colour, width in layers
        for n in (0, 1)
    ]
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 200 100">{"".join(paths)}</svg>'
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def overlay_figure(shape: Mesh | None, backdrop: Mesh | None) -> Figure:
    """The backdrop as a solid, and the shape as a net over it."""
    traces = []
    for mesh, colour in ((backdrop, _BACKDROP), (shape, _SHAPE)):
        if mesh is None:
            continue
        points = mesh.vertices
        if not mesh.faces.size:
            style: dict[str, Any] = {
                "type": "scatter3d",
                "mode": "markers",
                "marker": {"size": 4, "color": colour},
            }
        elif mesh is backdrop:
            style = MESH | dict(zip("ijk", mesh.faces.T.tolist(), strict=True)) | {"color": colour}
        else:
            edges = np.unique(
                np.sort(np.stack([mesh.faces, np.roll(mesh.faces, 1, 1)], 2).reshape(-1, 2)), axis=0
            )
            traces.append(polyline(points[edges], colour, 2))
            continue
        traces.append(
            style
            | dict(zip("xyz", points.T.round(3).tolist(), strict=True))
            | {"hoverinfo": "skip"}
        )
    scene = {"aspectmode": "data", "dragmode": "orbit"} | {
        f"{name}axis": {"visible": False} for name in "xyz"
    }
    return {
        "data": traces,
        "layout": layout(scene=scene, showlegend=False, margin=dict.fromkeys("lrtb", 0)),
    }


def bland_altman(found: Agreement) -> Figure:
    pairs = found.pairs.iloc[np.sort(thinned(found.pairs["difference"].to_numpy()))]
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": pairs["mean"].tolist(),
        "y": pairs["difference"].tolist(),
        "text": list(map(as_text, pairs.index)),
        "marker": {"color": CONTROL, "size": 7 if len(found.pairs) < 300 else 4, "opacity": 0.75},
        "hovertemplate": "%{text}: %{y:+.3~r}<extra></extra>",
    }
    levels = {"Bias": found.bias, "Lower limit": found.low, "Upper limit": found.high}
    lines = [
        {
            "type": "line",
            "xref": "paper",
            "x0": 0,
            "x1": 1,
            "y0": level,
            "y1": level,
            "line": {"color": INK, "width": 1.2, "dash": "solid" if name == "Bias" else "dash"},
            "label": {"text": f"{name} {level:+.3g}", "textposition": "end", "font": {"size": 11}},
        }
        for name, level in levels.items()
    ]
    titles = {
        "xaxis": axis(saying_shown("Mean of the two", len(pairs), len(found.pairs))),
        "yaxis": axis(f"{found.measurement} minus {found.column}"),
    }
    return {"data": [points], "layout": layout(shapes=lines, hovermode="closest", **titles)}


def model_curve(model: pd.DataFrame, name: str) -> Figure:
    curve = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": model.index.tolist(),
        "y": (model[name] * (100 if name == "compactness" else 1)).tolist(),
        "line": {"color": CONTROL, "width": 2},
        "marker": {"size": 4},
        "hovertemplate": "%{x} modes: %{y:.3~r}<extra></extra>",
    }
    axes = {"xaxis": axis("Modes"), "yaxis": axis(MODEL_CURVES[name], rangemode="tozero")}
    return {"data": [curve], "layout": layout(**axes)}

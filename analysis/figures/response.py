"""Measurement-response curves: how each measurement changes along a deformation."""

from itertools import cycle
from typing import Any

import numpy as np

from analysis.data.arrays import Floats
from analysis.figures.theme import CASE, CONTROL, SERIES, Figure, as_text, axis, layout
from analysis.figures.wording import caption, group_names
from analysis.workflows.deformation import Band, Deformation
from analysis.workflows.measure import Measurement
from analysis.workflows.mode_result import ModePicture


def headline_curves(deformation: Deformation) -> list[tuple[Measurement, str]]:
    """The curves that are drawn, each with its colour."""
    shown = [curve for curve in deformation.curves.values() if curve.headline]
    return list(zip(shown, cycle(SERIES), strict=False))


def response_curves(
    picture: ModePicture, key: str, relative: bool, bands: dict[str, Band] | None = None
) -> Figure:
    deformation = picture.deformations[key]
    positions, curves = deformation.positions, headline_curves(deformation)
    if key == "difference" and picture.scale:
        positions = picture.scale[0] + picture.scale[1] * positions
    traces, band_of = [], {band.label: band for band in (bands or {}).values()}
    for curve, colour in curves:
        at_origin = np.interp(deformation.origin, deformation.positions, curve.values)
        values = 100 * (curve.values / (at_origin or 1) - 1) if relative else curve.values
        is_area = curve.unit == "cm²"
        on_axis = {"yaxis": "y2" if is_area and not relative else "y"}
        if curve.label in band_of:
            band = band_trace(band_of[curve.label], positions, colour, relative, at_origin)
            traces.append(band | on_axis)
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "name": as_text(curve.label),
                "x": positions.round(6).tolist(),
                "y": values.tolist(),
                **on_axis,
                "line": {"color": colour, "width": 2.5, "dash": "dot" if is_area else "solid"},
                "hovertemplate": f"%{{y:.3~r}} {'%' if relative else curve.unit}",
            }
        )
    units = dict.fromkeys(curve.unit for curve, _ in curves)
    settings: dict[str, Any] = {
        "xaxis": axis(caption(picture, key).axis, range=[positions[0], positions[-1]]),
        "yaxis": axis("Change (%)" if relative else " or ".join(u for u in units if u != "cm²")),
        "hovermode": "x",
    }
    if "cm²" in units and not relative:
        settings["yaxis2"] = axis(
            "cm²", overlaying="y", side="right", showgrid=False, tickmode="auto"
        )
    if key == "difference" and not picture.scale:
        settings["annotations"] = _group_marks(picture)
    return {"data": traces, "layout": layout(**settings)}


def band_trace(
    band: Band, positions: Floats, colour: str, relative: bool, at_origin: float | None = None
) -> dict[str, Any]:
    """Relative to `at_origin`, or else to the band's own middle."""
    at_origin = at_origin or band.values[1, len(positions) // 2] or 1
    low, _, high = 100 * (band.values / at_origin - 1) if relative else band.values
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [*positions.tolist(), *positions[::-1].tolist()],
        "y": [*low.tolist(), *high[::-1].tolist()],
        "fill": "toself",
        "fillcolor": colour,
        "opacity": 0.18,
        "line": {"width": 0},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _group_marks(picture: ModePicture) -> list[dict[str, Any]]:
    """Where each group's mean lies: one difference apart, around the mean of both."""
    origin = picture.deformations["difference"].origin
    case, control = group_names(picture)
    marks = [(origin + 1, f"▾ {case}", CASE, "left"), (origin, f"{control} ▾", CONTROL, "right")]
    return [
        {
            "x": position,
            "y": 1,
            "yref": "paper",
            "yanchor": "bottom",
            "xanchor": anchor,
            "xshift": -5 if anchor == "left" else 5,
            "text": as_text(text),
            "font": {"color": colour, "size": 11},
            "showarrow": False,
        }
        for position, text, colour, anchor in marks
    ]

"""Measurement-response curves: how each measurement changes along a deformation."""

from itertools import cycle
from typing import Any

from analysis.figures.theme import CASE, CONTROL, SERIES, Figure, as_text, axis, layout
from analysis.figures.wording import caption, group_names
from analysis.workflows.deformation import Deformation
from analysis.workflows.measure import Measurement
from analysis.workflows.mode_result import ModePicture


def headline_curves(deformation: Deformation) -> list[tuple[Measurement, str]]:
    """The curves that are drawn, each with its colour."""
    shown = [curve for curve in deformation.curves.values() if curve.headline]
    return list(zip(shown, cycle(SERIES), strict=False))


def response_curves(picture: ModePicture, key: str, relative: bool) -> Figure:
    deformation = picture.deformations[key]
    positions, curves = deformation.positions, headline_curves(deformation)
    traces = []
    for curve, colour in curves:
        at_mean = curve.values[len(positions) // 2]
        values = 100 * (curve.values / (at_mean or 1) - 1) if relative else curve.values
        is_area = curve.unit == "cm²"
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "name": as_text(curve.label),
                "x": positions.round(6).tolist(),
                "y": values.tolist(),
                "yaxis": "y2" if is_area and not relative else "y",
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
    if key == "difference":
        settings["annotations"] = _group_marks(picture)
    return {"data": traces, "layout": layout(**settings)}


def _group_marks(picture: ModePicture) -> list[dict[str, Any]]:
    """Where each group's mean lies: one difference apart, around the mean of both."""
    share = picture.n_case / (picture.n_case + picture.n_control)
    case, control = group_names(picture)
    marks = [(1 - share, f"▾ {case}", CASE, "left"), (-share, f"{control} ▾", CONTROL, "right")]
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

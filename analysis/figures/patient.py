"""One patient's page: their index, measurements, bullseyes and visits."""

import re
from typing import Any

import numpy as np

from analysis.figures import wording
from analysis.figures.panels import LEGEND, Panel, Presentation, score_histogram
from analysis.figures.scene import scene_data
from analysis.figures.theme import (
    SERIES,
    SIGNED_SCALE,
    Figure,
    as_text,
    axis,
    colour_scale,
    layout,
    packed,
)
from analysis.workflows.patient import PatientResult, Standing, Visit

RESEARCH_ONLY = "This is a research tool. It is not for diagnosis or for decisions about care."
_Z_LIMIT = 4
# The inner and outer radius, and the number of segments, of each ring from the base inwards.
_RINGS = ((3, 4, 6), (2, 3, 6), (1, 2, 4), (0, 1, 1))


def present_patient(found: PatientResult) -> Presentation:
    picture, visit = found.picture, found.visit
    groups = wording.group_names(picture)
    rows = [
        [
            own.label,
            f"{_amount(own.value, own)} {own.unit}".strip(),
            f"{_amount(own.low, own)} to {_amount(own.high, own)}",
            f"{own.z:+.1f}" + " !" * (abs(own.z) > 1.96),
        ]
        for own in visit.measurements.values()
    ]
    # Each surface's own volume and area repeat the clinical measurements, where there are any.
    clinical = [
        row
        for row, name in zip(rows, visit.measurements, strict=True)
        if not name.endswith(("_volume_ml", "_area_cm2"))
    ]
    panels = {
        "index": Panel(
            "The index",
            "Among the held-out scores of everyone else.",
            score_histogram(found.scores, groups, {visit.name: visit.score}),
            height=230,
        ),
        "measurements": Panel(
            "Measurements",
            f"The range holds 95 % of {groups[1]}, {wording.like(picture)}. "
            "! marks a value outside it.",
            table=[["Measurement", "Value", "Expected range", "z"], *(clinical or rows)],
        ),
    }
    if visit.thickness:
        top = "Anterior" if picture.stage.handedness else "Side 1 (anterior or inferior)"
        panels["wall_thickness"] = Panel(
            "Wall thickness (mm)",
            f"Coloured by z. {top} is up and the septum to the left.",
            _bullseye(visit.thickness, ".1f"),
            height=260,
        )
        panels["wall_position"] = Panel(
            "Wall position (mm outwards)",
            "From the expected shape, after alignment; coloured by z.",
            _bullseye(visit.outwards, "+.1f"),
            height=260,
        )
    if len(found.visits) > 1:
        panels["visits"] = Panel(
            "Over time",
            "The index, and each measurement's z.",
            _visits(found.visits),
            height=260,
            wide=True,
        )
    percentiles = [
        f"percentile {own:.0f} of {group}"
        for group, own in zip(groups, visit.percentiles.values(), strict=True)
        if own is not None
    ]
    place = f", at {' and '.join(percentiles[::-1])}" if percentiles else ""
    finding = (
        f"{visit.name} has an index of "
        f"{visit.score:+.2f} SD{place}. A higher index is more like {groups[0]}."
        + _described(visit, picture.outcome)
    )
    scene = scene_data(picture, fixed=True)
    scene |= {"panes": ["patient", "expected"], "compared": True}
    scene["deformations"]["patient"]["z"] = packed(found.vertex_z)
    return Presentation(finding, panels, [RESEARCH_ONLY, *found.notes], scene)


def _amount(value: float, own: Standing) -> str:
    """A row's figures all have one decimal, or as many as give a small one three digits."""
    decimals = 1 if abs(own.expected) >= 1 else 2 - int(np.log10(abs(own.expected) or 1) // 1)
    return f"{value:.{decimals}f}"


def _described(visit: Visit, outcome: str) -> str:
    def short(value: str) -> str:
        # A derived value, such as a BSA, has all of a float's digits.
        return f"{float(value):.4g}" if re.fullmatch(r"-?\d{1,4}\.\d{3,}", value) else value

    facts = {outcome: visit.group, **visit.confounders}
    known = [f"{wording.variable(name)} {short(value)}" for name, value in facts.items() if value]
    return f" Their values: {', '.join(known)}." if known else ""


def _bullseye(segments: dict[str, Standing], number_format: str) -> Figure:
    places = [
        (inner, outer, 360 / count, 90 + 360 * n / count)
        for inner, outer, count in _RINGS
        for n in range(count)
    ]
    inner, outer, width, angle = np.array(places).T
    standings = list(segments.values())
    scale: dict[str, Any] = {
        "colorscale": colour_scale(SIGNED_SCALE),
        "cmin": -_Z_LIMIT,
        "cmax": _Z_LIMIT,
        "colorbar": {"title": {"text": "z"}, "thickness": 10, "outlinewidth": 0},
    }
    wedges = {
        "type": "barpolar",
        "base": inner.tolist(),
        "r": (outer - inner).tolist(),
        "theta": angle.tolist(),
        "width": width.tolist(),
        "marker": {
            "color": [own.z for own in standings],
            "line": {"color": "#fff", "width": 1.5},
            **scale,
        },
        "hovertext": [
            f"{own.label}: {own.value:{number_format}} mm, z {own.z:+.1f}" for own in standings
        ],
        "hoverinfo": "text",
    }
    numbers = {
        "type": "scatterpolar",
        "mode": "text",
        "r": np.where(inner > 0, inner + 0.5, 0).tolist(),
        "theta": angle.tolist(),
        "text": [f"{own.value:{number_format}}" for own in standings],
        "textfont": {
            "size": 11,
            "color": ["#fff" if abs(own.z) > 2.8 else "#1b2230" for own in standings],
        },
        "hoverinfo": "skip",
    }
    polar = {
        "bgcolor": "rgba(0,0,0,0)",
        "radialaxis": {"visible": False, "range": [0, 4]},
        "angularaxis": {"visible": False},
    }
    return {
        "data": [wedges, numbers],
        "layout": layout(
            polar=polar, showlegend=False, dragmode=False, margin=dict.fromkeys("lrtb", 8)
        ),
    }


def _visits(visits: list[Visit]) -> Figure:
    series = {"Index (SD)": [visit.score for visit in visits]}
    for key, own in list(visits[0].measurements.items())[:5]:
        series[f"{own.label} (z)"] = [visit.measurements[key].z for visit in visits]
    traces: list[dict[str, Any]] = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": as_text(name),
            "x": [as_text(visit.name) for visit in visits],
            "y": values,
            "line": {"color": colour, "width": 1.5 if number else 3.5},
        }
        for number, ((name, values), colour) in enumerate(zip(series.items(), SERIES, strict=False))
    ]
    return {
        "data": traces,
        "layout": layout(
            xaxis=axis("Visit", type="category"),
            yaxis=axis("SD", hoverformat="+.1f"),
            legend=LEGEND,
            hovermode="x",
        ),
    }

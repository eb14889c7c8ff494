"""Held-out scores by group, a point a subject."""

from typing import Any

import numpy as np

from analysis.figures.theme import CASE, CONTROL, Figure, as_text, axis, layout
from analysis.figures.wording import group_names, variable
from analysis.workflows.mode_result import ModeEvidence, ModePicture

_GOLDEN_RATIO = (1 + 5**0.5) / 2


def score_plot(picture: ModePicture, evidence: ModeEvidence) -> Figure:
    """Each point's custom data is its subject's position in `evidence.ids`."""
    if picture.scale:
        return _against_value(picture, evidence)
    case, control = group_names(picture)
    traces: list[dict[str, Any]] = []
    for level, (name, colour) in enumerate([(control, CONTROL), (case, CASE)]):
        members = np.flatnonzero(evidence.values == level)
        members = members[np.argsort(evidence.scores[members])]
        scores = evidence.scores[members].round(4).tolist()
        # Neighbours in score get heights far apart, so few points hide each other.
        heights = level + 0.56 * ((np.arange(len(members)) * _GOLDEN_RATIO) % 1 - 0.5)
        box = {
            "type": "box",
            "orientation": "h",
            "y0": level,
            "width": 0.7,
            "boxpoints": False,
            "whiskerwidth": 0,
        }
        outline = {"line": {"color": colour, "width": 1.2}, "fillcolor": "rgba(128,136,150,0.07)"}
        traces.append({**box, **outline, "x": scores, "hoverinfo": "skip"})
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": as_text(name),
                "x": scores,
                "y": heights.round(3).tolist(),
                "customdata": members.tolist(),
                "text": [as_text(evidence.ids[member]) for member in members],
                "marker": {"color": colour, "size": 8 if len(members) < 300 else 4, "opacity": 0.8},
                "hovertemplate": "%{text}: %{x:+.2f} SD<extra></extra>",
            }
        )
    groups = {"tickvals": [0, 1], "ticktext": [as_text(control), as_text(case)]}
    return {
        "data": traces,
        "layout": layout(
            xaxis=axis("Held-out score (SD)"),
            yaxis=axis("", range=[-0.5, 1.5], showgrid=False, zeroline=False, **groups),
            showlegend=False,
            hovermode="closest",
        ),
    }


def _against_value(picture: ModePicture, evidence: ModeEvidence) -> Figure:
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": evidence.scores.round(4).tolist(),
        "y": evidence.values.tolist(),
        "customdata": list(range(len(evidence.ids))),
        "text": list(map(as_text, evidence.ids)),
        "marker": {"color": CONTROL, "size": 7 if len(evidence.ids) < 600 else 4, "opacity": 0.8},
        "hovertemplate": "%{text}: %{x:+.2f} SD<extra></extra>",
    }
    axes = {"xaxis": axis("Held-out score (SD)"), "yaxis": axis(variable(picture.outcome))}
    return {"data": [points], "layout": layout(showlegend=False, hovermode="closest", **axes)}

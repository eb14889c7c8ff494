"""Held-out scores by group, a point a subject."""

from typing import Any

import numpy as np

from analysis.figures.theme import CASE, CONTROL, Figure, as_text, axis, layout
from analysis.figures.thinning import saying_shown, thinned
from analysis.figures.wording import group_names, variable
from analysis.workflows.mode_result import ModeEvidence, ModePicture

_GOLDEN_RATIO = (1 + 5**0.5) / 2
_TITLE = "Held-out score (SD)"


def score_plot(picture: ModePicture, evidence: ModeEvidence) -> Figure:
    """Each point's custom data is its subject's position in `evidence.ids`."""
    if picture.scale:
        return _against_value(picture, evidence)
    case, control = group_names(picture)
    traces: list[dict[str, Any]] = []
    shown = 0
    for level, (name, colour) in enumerate([(control, CONTROL), (case, CASE)]):
        everyone = evidence.scores[evidence.values == level]
        members = np.flatnonzero(evidence.values == level)[thinned(everyone)]
        shown += len(members)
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
        traces.append({**box, **outline, "x": everyone.round(4).tolist(), "hoverinfo": "skip"})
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
            xaxis=axis(saying_shown(_TITLE, shown, len(evidence.ids))),
            yaxis=axis("", range=[-0.5, 1.5], showgrid=False, zeroline=False, **groups),
            showlegend=False,
            hovermode="closest",
        ),
    }


def _against_value(picture: ModePicture, evidence: ModeEvidence) -> Figure:
    rows = thinned(evidence.scores)
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": evidence.scores[rows].round(4).tolist(),
        "y": evidence.values[rows].tolist(),
        "customdata": rows.tolist(),
        "text": [as_text(evidence.ids[row]) for row in rows],
        "marker": {"color": CONTROL, "size": 7 if len(evidence.ids) < 600 else 4, "opacity": 0.8},
        "hovertemplate": "%{text}: %{x:+.2f} SD<extra></extra>",
    }
    title = saying_shown(_TITLE, len(rows), len(evidence.ids))
    axes = {"xaxis": axis(title), "yaxis": axis(variable(picture.outcome))}
    return {"data": [points], "layout": layout(showlegend=False, hovermode="closest", **axes)}

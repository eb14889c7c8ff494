"""The form in which a result is shown: a finding, panels and perhaps a 3-D scene."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from analysis.data.arrays import Floats
from analysis.figures.theme import (
    ADJUSTMENT_COLOURS,
    CASE,
    CONFIG,
    CONTROL,
    INK,
    SIZE_SCALE,
    Figure,
    as_text,
    axis,
    colour_scale,
    layout,
)

LEGEND = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"}


@dataclass(frozen=True)
class Panel:
    """A figure, or a table with its header first. A click adopts one of the `choices`.

    Several `small` panels share a row. A table of `prose` wraps, and aligns to the left.
    """

    title: str
    help: str
    figure: Figure | None = None
    table: list[list[str]] | None = None
    height: int = 260
    wide: bool = False
    small: bool = False
    prose: bool = False
    choices: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Presentation:
    """`scene` is for the viewer, with the keys of the deformations that its panes show first."""

    finding: str
    panels: dict[str, Panel]
    notes: list[str] = field(default_factory=list)
    scene: dict[str, Any] | None = None
    left_out: list[str] = field(default_factory=list)
    """Kept apart from the notes, since it names subjects."""
    page: dict[str, Any] = field(default_factory=dict)
    """What a page's own script needs."""

    def to_dict(self) -> dict[str, Any]:
        """For assets/viewer/panels.js."""
        return vars(self) | {
            "panels": [vars(own) | {"key": key} for key, own in self.panels.items()],
            "config": CONFIG,
        }


def adjustment_line(adjustment: str, x: list[float], y: list[float]) -> dict[str, Any]:
    # Deflation and both often coincide, so they differ in dashes too.
    line = {
        "color": ADJUSTMENT_COLOURS[adjustment],
        "width": 2.5,
        "dash": "dot" if adjustment == "both" else "solid",
    }
    return {
        "type": "scatter",
        "mode": "lines",
        "name": adjustment.capitalize(),
        "x": x,
        "y": y,
        "line": line,
        "hovertemplate": "%{y:.3~r}",
    }


def polyline(lines: Floats, colour: str, width: float) -> dict[str, Any]:
    """Many lines (n_lines, n_points, 2 or 3) as one trace, which draws far faster than many."""
    broken = np.pad(lines.round(3), ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    return {
        "type": "scatter3d" if lines.shape[2] == 3 else "scatter",
        "mode": "lines",
        "line": {"color": colour, "width": width},
        "hoverinfo": "skip",
        "showlegend": False,
        **dict(zip("xyz", broken.reshape(-1, lines.shape[2]).T.tolist(), strict=False)),
    }


def heat_map(values: Any, columns: list[str], rows: list[str], decimals: int) -> Figure:
    cells = {
        "type": "heatmap",
        "z": values.round(4).tolist(),
        "x": columns,
        "y": rows,
        "colorscale": colour_scale(SIZE_SCALE),
        "showscale": False,
        "texttemplate": f"%{{z:.{decimals}f}}" if len(columns) < 24 else "",
        "textfont": {"size": 11 if len(columns) < 6 else 9},
        "xgap": 2,
        "ygap": 2,
        "hovertemplate": "%{y} | %{x}: %{z:.3f}<extra></extra>",
    }
    axes = {
        "xaxis": axis("", side="top", showgrid=False),
        "yaxis": axis("", autorange="reversed", showgrid=False),
    }
    return {"data": [cells], "layout": layout(**axes, margin={"l": 10, "r": 10, "t": 10, "b": 4})}


def score_histogram(
    scores: tuple[Floats, Floats], groups: tuple[str, str], marks: dict[str, float]
) -> Figure:
    """The cases' and the controls' scores, with labelled lines."""
    bars = {
        "type": "histogram",
        "histnorm": "percent",
        "bingroup": "both",
        "opacity": 0.6,
        "hoverinfo": "skip",
    }
    traces = [
        bars | {"name": as_text(group), "x": own.round(3).tolist(), "marker": {"color": colour}}
        for own, group, colour in zip(scores, groups, (CASE, CONTROL), strict=True)
    ]
    lines = [
        {
            "type": "line",
            "yref": "paper",
            "x0": at,
            "x1": at,
            "y0": 0,
            "y1": 1,
            "line": {"color": INK, "width": 2},
            "label": {
                "text": as_text(name),
                "textposition": "end",
                "textangle": 0,
                "xanchor": "left",
                "yanchor": "top",
            },
        }
        for name, at in marks.items()
    ]
    axes = {"xaxis": axis("Index (SD)"), "yaxis": axis("% of the group")}
    return {
        "data": traces,
        "layout": layout(barmode="overlay", legend=LEGEND, shapes=lines, **axes),
    }

"""The form in which a result is shown: a finding, panels and perhaps a 3-D scene."""

from dataclasses import dataclass, field
from typing import Any

from analysis.figures.theme import ADJUSTMENT_COLOURS, CONFIG, Figure

LEGEND = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"}


@dataclass(frozen=True)
class Panel:
    """A figure, or a table with its header first. A click adopts one of the `choices`."""

    title: str
    help: str
    figure: Figure | None = None
    table: list[list[str]] | None = None
    height: int = 260
    wide: bool = False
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

    def to_dict(self) -> dict[str, Any]:
        """For assets/viewer/panels.js."""
        return vars(self) | {
            "panels": [vars(own) for own in self.panels.values()],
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

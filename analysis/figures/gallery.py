"""A result's figures as plotly objects, for scripts and notebooks."""

import plotly.graph_objects as go

from analysis.figures.response import response_curves
from analysis.figures.scene import shape_figure
from analysis.figures.scores import score_plot
from analysis.workflows.mode_result import ModeResult


def figures(result: ModeResult, *, relative: bool = True) -> dict[str, go.Figure]:
    """The dashboard's figures by name.

    "mode" and any "pc1", "pc2", ... are shapes at +2 SD, and "difference" is the shape at one
    difference from the mean. "response" holds the mode's curves, "difference_response" and the like
    the others'. "scores" are the held-out scores.
    """
    picture = result.picture
    plain = {"scores": score_plot(picture, result.evidence)}
    for key in picture.deformations:
        plain[key] = shape_figure(picture, key, 1 if key == "difference" else 2)
        plain[f"{key}_response".removeprefix("mode_")] = response_curves(picture, key, relative)
    return {
        name: go.Figure(figure).update_layout(template="none") for name, figure in plain.items()
    }

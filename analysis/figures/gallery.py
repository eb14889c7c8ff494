"""A result's figures as plotly objects, for scripts and notebooks."""

import plotly.graph_objects as go

from analysis.figures.organs.close_up import pair_figure, slices_figure
from analysis.figures.present import present
from analysis.figures.quality import MODEL_CURVES, bland_altman, model_curve
from analysis.figures.response import response_curves
from analysis.figures.scene import shape_figure
from analysis.figures.scores import score_plot
from analysis.workflows.agreement import Agreement
from analysis.workflows.mode_result import ModeResult
from analysis.workflows.organs.close_up import CloseUp
from analysis.workflows.quality import Quality
from analysis.workflows.result import Result


def figures(
    result: Result | Quality | Agreement | CloseUp, *, relative: bool = True
) -> dict[str, go.Figure]:
    """The dashboard's figures of a result, by name. docs/api.md lists the names."""
    match result:
        case Quality():
            plain = {name: model_curve(result.model, name) for name in MODEL_CURVES}
        case Agreement():
            plain = {"agreement": bland_altman(result)}
        case CloseUp():
            plain = {"organ": pair_figure(result), "slices": slices_figure(result)}
        case ModeResult(picture, evidence):
            plain = {"scores": score_plot(picture, evidence)}
            for key in picture.deformations:
                plain[key] = shape_figure(picture, key, 1 if key == "difference" else 2)
                plain[f"{key}_response".removeprefix("mode_")] = response_curves(
                    picture, key, relative
                )
        case _:
            plain = {name: own.figure for name, own in present(result).panels.items() if own.figure}
    return {
        name: go.Figure(figure).update_layout(template="none") for name, figure in plain.items()
    }

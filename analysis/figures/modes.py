"""A mode analysis as a finding, a scene and panels, with nobody named."""

from analysis.figures import wording
from analysis.figures.panels import Panel, Presentation
from analysis.figures.scene import scene_data
from analysis.figures.scores import score_plot
from analysis.workflows.mode_result import ModeResult


def present_modes(result: ModeResult) -> Presentation:
    picture, evidence = result.picture, result.evidence
    scores = score_plot(picture, evidence)
    for trace in scores["data"]:
        if trace.pop("text", None):
            del trace["customdata"]
            trace["hovertemplate"] = "%{x:+.2f} SD<extra></extra>"
    panels = {
        "scores": Panel(
            "Held-out scores",
            "Each subject is scored by a model that never saw them.",
            scores,
            wording.performance_rows(picture, evidence),
        ),
        "differences": Panel(
            "Differences",
            "From the subjects' own measurements.",
            table=wording.difference_rows(picture, distinct=True),
        ),
    }
    return Presentation(
        wording.finding(picture, evidence), panels, list(picture.notes), scene_data(picture)
    )

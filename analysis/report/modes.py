"""A mode analysis as a folder: an offline page, the settings, tables and meshes."""

from pathlib import Path

import pandas as pd

from analysis.figures import wording
from analysis.figures.panels import Panel, Presentation
from analysis.figures.scene import scene_data
from analysis.figures.scores import score_plot
from analysis.report.meshes import write_parts
from analysis.report.page import write_page
from analysis.report.tables import write_table
from analysis.workflows.certainty import Certainty
from analysis.workflows.mode_result import ModePicture, ModeResult


def write_modes(result: ModeResult, out: Path, certainty: Certainty | None) -> Path:
    write_table(result.scores, out / "scores.csv")
    write_table(result.difference, out / "difference.csv")
    write_table(_curves(result.picture), out / "response.csv")
    _write_meshes(result.picture, out, certainty)
    return write_page(out, wording.title(result.picture), _presentation(result), result.spec)


def _curves(picture: ModePicture) -> pd.DataFrame:
    tables = {
        key: pd.DataFrame({name: m.values for name, m in d.curves.items()}, d.positions.round(6))
        for key, d in picture.deformations.items()
    }
    return pd.concat(tables, names=["along", "position"])


def _write_meshes(picture: ModePicture, out: Path, certainty: Certainty | None) -> None:
    """The mean shape of each phase, with each deformation's step as data at its vertices."""
    for number, phase in enumerate(dict.fromkeys(surface.phase for surface in picture.surfaces)):
        surfaces = [surface for surface in picture.surfaces if surface.phase == phase]
        parts = {s.structure: (picture.mean[s.start : s.stop], s.faces) for s in surfaces}
        rows = [row for surface in surfaces for row in range(surface.start, surface.stop)]
        values = {"family_wise_p": certainty.vertex_p[rows]} if certainty else {}
        for key, deformation in picture.deformations.items():
            values[f"{key}_step_mm"] = deformation.step[rows]
            values[f"{key}_outward_mm"] = picture.signed_mm(deformation.step)[rows]
        suffix = f"_{phase if phase.isalnum() else number + 1}" if phase else ""
        write_parts(out / f"mean{suffix}.vtp", parts, values)


def _presentation(result: ModeResult) -> Presentation:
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
            table=wording.difference_rows(picture),
        ),
    }
    left_out = [f"Subjects left out: {len(picture.left_out)}."] if picture.left_out else []
    return Presentation(
        wording.finding(picture, evidence), panels, [*left_out, *picture.notes], scene_data(picture)
    )

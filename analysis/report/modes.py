"""A mode analysis as a folder: an offline page, the settings, tables and meshes."""

from importlib.metadata import version
from os import PathLike
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader
from plotly.offline import get_plotlyjs

from analysis.figures import wording
from analysis.figures.scene import scene_data
from analysis.figures.scores import score_plot
from analysis.report.meshes import write_parts
from analysis.report.tables import write_table
from analysis.workflows.mode_result import ModePicture, ModeResult

ASSETS = Path(__file__).parents[2] / "assets"


def write_report(result: ModeResult, folder: str | PathLike[str]) -> Path:
    """Write report.html, spec.json, tables and meshes, and return the page's path.

    Only scores.csv names subjects.
    """
    out = Path(folder)
    out.mkdir(parents=True, exist_ok=True)
    (out / "spec.json").write_text(result.spec.to_json(), encoding="utf-8")
    write_table(result.scores, out / "scores.csv")
    write_table(result.difference, out / "difference.csv")
    write_table(_curves(result.picture), out / "response.csv")
    _write_meshes(result.picture, out)
    (out / "report.html").write_text(_page(result), encoding="utf-8")
    return out / "report.html"


def _curves(picture: ModePicture) -> pd.DataFrame:
    tables = {
        key: pd.DataFrame({name: m.values for name, m in d.curves.items()}, d.positions.round(6))
        for key, d in picture.deformations.items()
    }
    return pd.concat(tables, names=["along", "position"])


def _write_meshes(picture: ModePicture, out: Path) -> None:
    """The mean shape of each phase, with each deformation's step as data at its vertices."""
    for number, phase in enumerate(dict.fromkeys(surface.phase for surface in picture.surfaces)):
        surfaces = [surface for surface in picture.surfaces if surface.phase == phase]
        parts = {s.structure: (picture.mean[s.start : s.stop], s.faces) for s in surfaces}
        rows = [row for surface in surfaces for row in range(surface.start, surface.stop)]
        values = {}
        for key, deformation in picture.deformations.items():
            values[f"{key}_step_mm"] = deformation.step[rows]
            values[f"{key}_outward_mm"] = picture.signed_mm(deformation.step)[rows]
        suffix = f"_{phase if phase.isalnum() else number + 1}" if phase else ""
        write_parts(out / f"mean{suffix}.vtp", parts, values)


def _page(result: ModeResult) -> str:
    picture, evidence = result.picture, result.evidence
    scores = score_plot(picture, evidence)
    for trace in scores["data"]:
        if trace.pop("text", None):
            del trace["customdata"]
            trace["hovertemplate"] = "%{x:+.2f} SD<extra></extra>"

    def joined(*patterns: str) -> str:
        files = (file for pattern in patterns for file in sorted(ASSETS.glob(pattern)))
        return "\n".join(file.read_text(encoding="utf-8") for file in files)

    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    return templates.get_template("modes.html").render(
        groups=wording.group_names(picture),
        finding=wording.finding(picture, evidence),
        notes=picture.notes,
        left_out=len(picture.left_out),
        performance=wording.performance_rows(picture, evidence),
        differences=wording.difference_rows(picture),
        spec=result.spec.to_json(),
        version=version("cohortshape"),
        scene=scene_data(picture),
        scores=scores,
        styles=joined("base.css", "viewer/*.css"),
        scripts=[get_plotlyjs(), joined("viewer/*.js")],
    )

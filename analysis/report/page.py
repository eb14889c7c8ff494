"""A result as one HTML file that opens offline, drawn by the dashboard's own scripts."""

from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from plotly.offline import get_plotlyjs

from analysis.figures.panels import Presentation
from analysis.workflows.spec import Spec

_ASSETS = Path(__file__).parents[2] / "assets"


def write_page(folder: Path, title: str, shown: Presentation, spec: Spec) -> Path:
    """Write report.html and spec.json, and return the former's path."""
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = templates.get_template("page.html").render(
        title=title,
        shown=shown.to_dict(),
        spec=spec.to_json(),
        version=version("cohortshape"),
        styles=_joined("base.css", "viewer/*.css"),
        scripts=[get_plotlyjs(), _joined("viewer/*.js")],
    )
    (folder / "spec.json").write_text(spec.to_json(), encoding="utf-8")
    (folder / "report.html").write_text(page, encoding="utf-8")
    return folder / "report.html"


def _joined(*patterns: str) -> str:
    files = (file for pattern in patterns for file in sorted(_ASSETS.glob(pattern)))
    return "\n".join(file.read_text(encoding="utf-8") for file in files)

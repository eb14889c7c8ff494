"""A result as one HTML file that opens offline, drawn by the dashboard's own scripts."""

import platform
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from plotly.offline import get_plotlyjs

from analysis.data.history import tries
from analysis.errors import counted
from analysis.figures.lab.balance import summary_text
from analysis.figures.present import present, title_of
from analysis.figures.wording import group_label, variable
from analysis.report.methods import outlier_methods, shape_methods
from analysis.report.radiomics_methods import grid_methods, repeatability_methods, slice_methods
from analysis.report.references import numbered
from analysis.workflows.account import Account, account_of, setting_of
from analysis.workflows.record import Record, as_tried
from analysis.workflows.result import Result

_ASSETS = Path(__file__).parents[2] / "assets"
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pandas", "libigl", "plotly")
_OF_ONE_SUBJECT = ("patient", "slices")
_IDENTIFYING = (*_OF_ONE_SUBJECT, "outliers")


def report_html(result: Result, record: Record) -> bytes:
    setting = setting_of(record.question, result)
    sample = setting.sample if setting else getattr(result, "sample", None)
    account = account_of(result, sample)
    if setting:
        sentences = shape_methods(record.question, result, setting)
    else:
        sentences = _METHODS[record.question](result)
    seed = getattr(result.spec, "seed", None)
    sentences.append(
        f"The analysis ran in CohortShape {version('cohortshape')}"
        + ("." if seed is None else f", with the seed {seed}.")
    )
    methods, references = numbered(" ".join(sentences))
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = templates.get_template("page.html").render(
        title=title_of(result),
        study_name=result.study_name,
        identifies=record.question in _IDENTIFYING,
        shown=replace(present(result), left_out=[]).to_dict(),
        flow=account.flow,
        table_1=_table_1(account, sample.outcome if sample else ""),
        methods=methods,
        references=references,
        tried=_tried(result, record),
        spec=record.to_json(),
        versions={"Python": platform.python_version()}
        | {name: version(name) for name in ("CohortShape", *_LIBRARIES)},
        styles=_joined("base.css", "viewer/*.css"),
        scripts=[get_plotlyjs(), _joined("viewer/*.js")],
    )
    return page.encode()


_METHODS: dict[str, Any] = {
    "outliers": outlier_methods,
    "radiomics": grid_methods,
    "repeatability": repeatability_methods,
    "slices": slice_methods,
}


def _table_1(account: Account, outcome: str) -> list[list[str]]:
    groups = [group_label(outcome, name) for name in account.groups]
    rows = [
        [
            f"{name}: {level}" if level else variable(name),
            *(summary_text(own, bool(level)) for own in figures),
        ]
        for (name, level), figures in account.table_1().items()
    ]
    counts = [f"{members.sum():,}" for members in account.groups.values()]
    return [["Variable", *groups], ["Subjects", *counts], *rows]


def _tried(result: Result, record: Record) -> str:
    if not (history := result.history):
        return (
            "It was run outside a workspace, so there is no record of which other settings "
            "were tried."
        )
    primary = next((own for own in history if own.primary), None)
    standing = "None is marked as primary."
    if primary:
        asked = record.question, as_tried(result.study, record.spec)
        standing = "Another is marked as primary."
        if primary.is_of(*asked, record.study_version):
            standing = "This one is marked as primary."
        elif primary.is_of(*asked, primary.study_version):
            standing = "These settings were marked as primary, but the cohort has changed since."
    if record.question in _OF_ONE_SUBJECT:
        return (
            f"Tried on this study so far: {counted(tries(history), 'setting')} of all analyses "
            f"together. A look at one subject doesn't count. {standing}"
        )
    own = counted(tries(history, record.question), "setting")
    return (
        f"Tried on this study so far: {own} of this analysis, "
        f"and {tries(history):,} of all analyses together. {standing}"
    )


def _joined(*patterns: str) -> str:
    files = (file for pattern in patterns for file in sorted(_ASSETS.glob(pattern)))
    return "\n".join(file.read_text(encoding="utf-8") for file in files)

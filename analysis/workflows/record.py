"""What was asked of a study: enough to ask it again, and to count how much was tried."""

import html
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from analysis.data.groups import choose_groups, is_continuous
from analysis.data.history import Tried
from analysis.data.names import find_name, folded
from analysis.data.progress import Progress, unreported
from analysis.data.study import Study
from analysis.errors import InputError
from analysis.workflows.mode_spec import DEFAULT_PCA_COMPONENTS, ModeSpec
from analysis.workflows.questions import QUESTIONS
from analysis.workflows.spec import Spec

_IN_A_REPORT = re.compile(r'<pre id="spec">(.*?)</pre>', re.DOTALL)


@dataclass(frozen=True)
class Record:
    """The content of spec.json. `extras` are the command's options beyond the spec."""

    question: str
    spec: Spec
    study_version: str = ""
    extras: dict[str, Any] = field(default_factory=dict)

    def to_json(self) -> str:
        about = {"analysis": self.question, "study_version": self.study_version}
        about |= {"cohortshape_version": version("cohortshape")}
        return json.dumps(about | asdict(self.spec) | self.extras, indent=2)

    @classmethod
    def of(cls, tried: Tried) -> "Record":
        question = find_name(tried.question, QUESTIONS, "analysis")
        return cls(
            question, QUESTIONS[question].spec.from_dict(tried.settings), tried.study_version
        )

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "Record":
        """From a spec.json, or from the copy of it in a report."""
        try:
            text = Path(path).read_text("utf-8-sig")
            settings = dict(
                json.loads(html.unescape(own[1]) if (own := _IN_A_REPORT.search(text)) else text)
            )
        except (ValueError, TypeError) as problem:
            raise InputError(f"{path} is no spec.json or report.html, or is damaged.") from problem
        question = find_name(
            str(settings.pop("analysis", None) or _likely(settings)), QUESTIONS, "analysis"
        )
        study_version = str(settings.pop("study_version", ""))
        settings.pop("cohortshape_version", None)
        extras = {key: settings.pop(key) for key in ("certainty", "value") if key in settings}
        kind = QUESTIONS[question].spec
        # A misspelt setting would otherwise be passed over, and its default run instead.
        names = [own.name for own in fields(kind)]
        spec = kind.from_dict(
            {find_name(key, names, "setting"): own for key, own in settings.items()}
        )
        return cls(question, spec, study_version, extras)

    def study_then(self, study: Study, history: Sequence[Tried], changed: bool = False) -> Study:
        """The study as it was, which its history tells if only its exclusions have changed."""
        if changed or self.study_version in ("", study.version):
            return study
        for own in history:
            if own.study_version == self.study_version:
                earlier = replace(study, withheld=own.withheld)
                if earlier.version == self.study_version:
                    return earlier
        raise InputError(
            "This spec was run on other shapes, another table or other exclusions, so its numbers "
            "would differ. Restore that study, or allow a changed one with --changed."
        )


def as_tried(study: Study, spec: Spec) -> dict[str, Any]:
    """The settings as a history counts them: in one spelling, and less those of the view."""
    settings: dict[str, Any] = json.loads(spec.for_computing().to_json())
    settings.pop("principal_components", None)
    known = {folded(name): name for name in study.table.columns}
    if "confounders" in settings:
        settings["confounders"] = [known.get(folded(own), own) for own in settings["confounders"]]
    if outcome := known.get(folded(settings.get("outcome", ""))):
        settings["outcome"], groups = outcome, (settings["case"], settings["control"])
        if any(groups) or not is_continuous(study.table[outcome]):
            settings["case"], settings["control"] = choose_groups(study.table[outcome], *groups)
    if isinstance(spec, ModeSpec):
        if study.select(spec.structures, spec.phases) == study.select((), ()):
            settings["structures"] = settings["phases"] = []
        usual = DEFAULT_PCA_COMPONENTS.get(spec.reducer)
        if "pca" not in spec.reducer or spec.pca_components == usual:
            settings["pca_components"] = None
    return settings


def _likely(settings: dict[str, Any]) -> str:
    """The first question whose spec has these fields, for a file that names none."""
    for name, question in QUESTIONS.items():
        if settings.keys() <= {own.name for own in fields(question.spec)}:
            return name
    return "modes"


def rerun(
    study: Study,
    path: str | PathLike[str],
    progress: Progress = unreported,
    *,
    changed: bool = False,
) -> Any:
    """Compute again the result whose spec.json, or report.html, is at `path`."""
    record = Record.read(path)
    return QUESTIONS[record.question](record.study_then(study, (), changed), record.spec, progress)

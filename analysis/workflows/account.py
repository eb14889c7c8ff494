"""Who a result is about, with nobody named: the flow of subjects, and Table 1."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from analysis.data.arrays import Flags
from analysis.data.columns import column_type
from analysis.data.names import find_name
from analysis.data.sample import Sample
from analysis.data.study import Exclusion, Study
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.organs.outliers import Outliers
from analysis.workflows.patient import THE_PATIENT
from analysis.workflows.radiomics.readings import with_columns
from analysis.workflows.radiomics.repeatability import Repeatability
from analysis.workflows.radiomics.slices import TextureSlice
from analysis.workflows.result import Result
from analysis.workflows.setting import Setting

_SHORTEST_RECORD_NUMBER = 4


@dataclass(frozen=True)
class Account:
    """
    Attributes
    ----------
    flow
        From everyone in the files to those analysed: a step, and how many it concerns.
    groups
        Who among the rows of `used` is in each group; without groups, "All".
    used
        The table's columns that the analysis used, for the analysed subjects.
    """

    flow: list[tuple[str, int]]
    groups: dict[str, Flags]
    used: pd.DataFrame

    def table_1(self) -> dict[tuple[str, str], list[tuple[float, float]]]:
        """For a column, each group's mean and SD; for one of its categories, count and share."""
        rows = {}
        for name, column in self.used.items():
            parts = [column[members].dropna() for members in self.groups.values()]
            if column_type(column) == "number":
                rows[str(name), ""] = [(own.mean(), own.std()) for own in parts]
            elif column_type(column) == "category":
                for level in column.dropna().cat.remove_unused_categories().cat.categories:
                    rows[str(name), level] = [
                        ((own == level).sum(), (own == level).mean()) for own in parts
                    ]
        return rows


def setting_of(question: str, result: Any) -> Setting | None:
    """The subjects and shapes behind a result that takes Explore's settings."""
    study, spec = result.study, result.spec
    if not isinstance(spec, ModeSpec):
        return None
    needs = [result.variable] if question == "stress" else getattr(spec, "columns", ())
    return Setting(
        study,
        replace(spec, confounders=()) if question == "balance" else spec,
        [find_name(name, study.table.columns, "column") for name in needs],
        [out for out in result.picture.left_out if out.reason == THE_PATIENT]
        if question == "patient"
        else (),
    )


def account_of(result: Result, sample: Sample | None) -> Account:
    study, spec = result.study, result.spec
    analysed, left_out = (sample.ids, sample.left_out) if sample else _without_outcome(result)
    everyone = set(study.subjects)
    status = {own.subject: own.status for own in study.inspections if own.status != "complete"}
    # An import's own reasons quote file names, which often are patients' names.
    lost = {
        out.subject: f"shapes {status[out.subject]}"
        if out.subject in status
        else "no usable shape or row, or none that matched"
        for out in study.excluded
        if out.subject not in everyone
    }
    flow = [("In the files", len(everyone) + len(lost))]
    flow += [(f"Left out at import: {why}", n) for why, n in Counter(lost.values()).most_common()]
    if others := len(everyone - {*analysed, *(out.subject for out in left_out)}):
        flow.append(
            (
                "Not in the chosen groups or subgroup"
                if sample
                else "Not needed, or without the data",
                others,
            )
        )
    reasons = Counter(
        f"Excluded: {_unnamed(out, study)}" if out in study.withheld else f"Left out: {out.reason}"
        for out in left_out
    )
    flow += [*reasons.most_common(), ("Analysed", len(analysed))]

    names = [*getattr(spec, "confounders", ()), *getattr(spec, "columns", ())]
    names += filter(None, [getattr(spec, "bias_on", None)])
    groups: dict[str, Any] = {"All": np.ones(len(analysed), bool)}
    if sample and sample.is_continuous:
        names.insert(0, sample.outcome)
    elif sample:
        groups = {sample.case: sample.values, sample.control: ~sample.values}
    table = with_columns(study, names).table if study.features else study.table
    columns = dict.fromkeys(find_name(name, table.columns, "column") for name in names)
    return Account(flow, groups, table.loc[list(analysed), list(columns)])


def _without_outcome(result: Result) -> tuple[tuple[str, ...], tuple[Exclusion, ...]]:
    study = result.study
    if isinstance(result, Outliers):
        organs = {(own.structure, own.phase) for own in result.survey.organs}
        used = {i for own in study.shapes if (own.structure, own.phase) in organs for i in own.ids}
    elif isinstance(result, TextureSlice):
        return (result.subject,), ()
    else:
        regions = cast(Repeatability, result).readings
        repeats = [own for own in study.features if own.reading > 1 and own.region in regions]
        used = {subject for own in repeats for subject in own.ids}
    used -= {out.subject for out in study.withheld}
    return tuple(subject for subject in study.subjects if subject in used), study.withheld


def _unnamed(out: Exclusion, study: Study) -> str:
    """A typed reason, less any id in it. Others' ids that are short numbers can't be told apart."""
    everyone = {*study.subjects, *(own.subject for own in study.excluded)}
    named = [
        i
        for i in everyone
        if i and i.casefold() in out.reason.casefold()
        if i == out.subject or not i.isdecimal() or len(i) >= _SHORTEST_RECORD_NUMBER
    ]
    named.sort(key=len, reverse=True)
    pattern = rf"(?i)(?<![^\W_])({'|'.join(map(re.escape, named))})(?![^\W_])"
    return re.sub(pattern, "[id]", out.reason) if named else out.reason

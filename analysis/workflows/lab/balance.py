"""Are the groups alike in everything but the outcome? Table 1, and what would trouble a fit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.arrays import Flags, Floats
from analysis.data.columns import column_type
from analysis.data.confounders import gives_away, numbers_of, terms_of, unexplained_share
from analysis.data.names import find_name, words
from analysis.data.study import Study
from analysis.errors import listing
from analysis.intake.features.column_names import id_rank
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.result import Result, answers
from analysis.workflows.setting import Setting

MOST_VARIABLES = 40
# A variance inflation factor of 10.
_COLLINEAR_BELOW = 0.1


@dataclass(frozen=True)
class Row:
    """A number's mean and SD in each group, or one category's count and share, cases first.

    The p-value is Mann and Whitney's for a number, and Fisher's for a category's whole variable.
    """

    variable: str
    level: str
    case: tuple[float, float]
    control: tuple[float, float]
    standardised_difference: float
    p_value: float
    missing: int


@dataclass(frozen=True, repr=False)
class Balance(Result):
    """`values` holds each numeric confounder's values among the cases and among the controls."""

    spec: ModeSpec
    outcome: str
    case: str
    control: str
    confounders: tuple[str, ...]
    rows: list[Row]
    values: dict[str, tuple[Floats, Floats]]
    warnings: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """For a number, the figures are its mean and SD; for a category, its count and share."""
        rows = [
            {name: value for name, value in vars(row).items() if name not in ("case", "control")}
            | {
                f"{group}_{figure}": value
                for group in ("case", "control")
                for figure, value in zip(
                    ("mean_or_count", "sd_or_share"), getattr(row, group), strict=True
                )
            }
            for row in self.rows
        ]
        return pd.DataFrame(rows, columns=None if rows else ["variable", "level"]).set_index(
            ["variable", "level"]
        )

    def to_dict(self) -> dict[str, Any]:
        return {"rows": self.table.reset_index().to_dict("records"), "warnings": self.warnings}


@answers
def balance(study: Study, spec: ModeSpec) -> Balance:
    # Drawn without the confounders, so that those which a fit would refuse can be looked at.
    sample = Setting(study, replace(spec, confounders=())).sample
    is_case, table = sample.groups("The balance table"), study.table.loc[list(sample.ids)]
    chosen = tuple(find_name(name, table.columns, "column") for name in spec.confounders)
    names = [
        n
        for n in dict.fromkeys([*chosen, *table.columns])
        if n != sample.outcome and column_type(table[n]) != "text"
    ]
    rows, values, warnings = [], {}, []
    if personal := [n for n in names if n not in chosen and _singles_people_out(table[n])]:
        warnings.append(f"Not shown, since the values may name people: {listing(personal)}.")
        names = [name for name in names if name not in personal]
    for name in names[:MOST_VARIABLES]:
        known = table[name].notna().to_numpy()
        column, groups = table[name][known], is_case[known]
        if min(groups.sum(), (~groups).sum()) < 2:
            warnings.append(f"{name} is known for fewer than two subjects of one group.")
            continue
        rows += _rows(column, groups, int((~known).sum()), spec.seed)
        if column_type(column) == "number" and name in chosen:
            values[name] = numbers_of(column)[groups], numbers_of(column)[~groups]
        if gives_away(column, groups):
            warnings.append(f"{name} gives the group away, so it can't be a confounder.")
    if len(names) > MOST_VARIABLES:
        warnings.append(f"Only the first {MOST_VARIABLES} of {len(names)} columns are shown.")
    warnings += _collinear(table[[name for name in chosen if name in names]].dropna())
    return Balance(
        spec, sample.outcome, sample.case, sample.control, chosen, rows, values, warnings
    )


def _singles_people_out(column: pd.Series) -> bool:
    """Names and remarks become categories where there are few of them."""
    if column_type(column) != "category" or column.nunique() <= 2:
        return False
    name = str(column.name)
    is_of_people = id_rank(name) == 0 or words(name) in (["person"], ["name"])
    return is_of_people or column.nunique() > column.count() / 2


def _rows(column: pd.Series, is_case: Flags, missing: int, seed: int) -> list[Row]:
    from scipy.stats import MonteCarloMethod, fisher_exact, mannwhitneyu

    name, values = str(column.name), numbers_of(column)
    groups = values[is_case], values[~is_case]
    if column_type(column) == "number":
        case, control = ((float(own.mean()), float(own.std(ddof=1))) for own in groups)
        difference = _standardised(case[0] - control[0], case[1] ** 2, control[1] ** 2)
        p_value = float(mannwhitneyu(*groups).pvalue) if np.ptp(values) else 1.0
        return [Row(name, "", case, control, difference, p_value, missing)]
    codes = np.unique(values)
    counts = np.array([(own[:, None] == codes).sum(axis=0) for own in groups])
    # Beyond two categories the exact sum is out of reach, so tables are drawn instead.
    method = MonteCarloMethod(rng=np.random.default_rng(seed)) if len(codes) > 2 else None
    # SciPy gives an array for a table with more cells than subjects.
    p_value = np.asarray(fisher_exact(counts, method=method).pvalue).item()
    shares = counts / counts.sum(axis=1, keepdims=True)
    return [
        Row(
            name,
            str(column.cat.categories[int(code)]),
            (n1, p1),
            (n0, p0),
            _standardised(p1 - p0, p1 * (1 - p1), p0 * (1 - p0)),
            p_value,
            missing,
        )
        for code, (n1, n0), (p1, p0) in zip(
            codes, counts.T.tolist(), shares.T.tolist(), strict=True
        )
    ]


def _standardised(difference: float, variance: float, other_variance: float) -> float:
    spread = float(np.sqrt((variance + other_variance) / 2))
    return difference / spread if spread else np.nan if difference else 0.0


def _collinear(table: pd.DataFrame) -> list[str]:
    if len(table) <= table.shape[1] + 1:
        return []
    terms = {
        name: np.array(list(own.values())).T for name in table if (own := terms_of(table[name]))
    }
    tangled = [
        name
        for name in terms
        if len(terms) > 1
        and unexplained_share(terms[name], np.hstack([t for n, t in terms.items() if n != name]))
        < _COLLINEAR_BELOW
    ]
    warnings = [f"{name} is the same for every subject." for name in table if name not in terms]
    if tangled:
        warnings.append(
            f"Collinear: the other confounders explain over 90 % of {listing(tangled)}. "
            "The adjustment holds, but their own effects can't be told apart."
        )
    return warnings

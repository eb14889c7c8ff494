"""Subgroups as users write them: sex=female, age>=50, or cases:age>=50 to keep all controls."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.arrays import Flags, Outcome
from analysis.data.columns import as_categories, column_type
from analysis.data.groups import groups_of
from analysis.data.names import find_name
from analysis.data.numbers import is_number, read_numbers
from analysis.errors import InputError

_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "≥": operator.ge,
    "≤": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_IN_WORDS = {"ge": "at least", "le": "at most", "gt": "above", "lt": "below"}
_SIGNS = "|".join([*_COMPARISONS, "="])


@dataclass(frozen=True)
class Subgroup:
    """`among` is "case" or "control" where the rule thins out only that group."""

    among: str
    column: str
    sign: str
    value: str

    @classmethod
    def parse(cls, text: str, columns: Iterable[str]) -> "Subgroup":
        # Either side may hold a sign itself, so a column's own name decides where to split.
        names = sorted(columns, key=len, reverse=True)
        for column in [*map(re.escape, names), ".+?"]:
            pattern = rf"(?:\s*(case|control)s?\s*:\s*)?({column})\s*({_SIGNS})(.*)"
            if match := re.fullmatch(pattern, text, re.IGNORECASE):
                return cls((match[1] or "").lower(), match[2], match[3], match[4])
        raise InputError(
            f"Write the subgroup '{text}' as COLUMN=VALUE, or as a comparison, such as "
            "COLUMN>=50. With cases:COLUMN>=50, all controls stay."
        )

    def members(self, table: pd.DataFrame, outcome: Outcome) -> tuple[Flags, Flags]:
        """Who is in the subgroup, and who lacks the number that a comparison needs."""
        column = table[find_name(self.column, table.columns, "column")]
        if self.sign == "=":
            level = find_name(self.value, groups_of(column), f"group in {column.name}")
            inside = as_categories(column).to_numpy(object) == level
            undecided = np.zeros_like(inside)
        else:
            numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float)
            undecided = np.isnan(numbers)
            if (undecided & column.notna()).any():
                raise InputError(
                    f"{column.name} doesn't hold numbers, so it can't be compared with "
                    f"{self.value}. Write the subgroup as COLUMN=VALUE."
                )
            inside = _COMPARISONS[self.sign](numbers, self._limit())
        if not self.among:
            return inside, undecided
        if outcome.dtype != bool:
            raise InputError(
                f"A continuous outcome has no {self.among}s. Take that word out of the subgroup."
            )
        exempt = outcome != (self.among == "case")
        return inside | exempt, undecided & ~exempt

    def in_words(self) -> str:
        """Such as "cases whose age was at least 50, and all controls"."""
        sign = "" if self.sign == "=" else _IN_WORDS[_COMPARISONS[self.sign].__name__]
        rule = " ".join(f"whose {self.column} was {sign} {self.value}".split())
        if not self.among:
            return f"subjects {rule}"
        return f"{self.among}s {rule}, and all {'controls' if self.among == 'case' else 'cases'}"

    def _limit(self) -> float:
        text = self.value.strip()
        if not is_number(text) or text not in (read := read_numbers(self.column, [text], set())):
            raise InputError(f"The subgroup compares {self.column} with '{text}'. Give a number.")
        return read[text]


def example_subgroup(table: pd.DataFrame, outcome: str) -> str | None:
    """A rule on one of the columns, which keeps about half of every group of the outcome."""
    halves = {}
    for name in table.columns.drop(outcome):
        column = table[name]
        if column_type(column) == "number" and column.nunique() > 1:
            limit = float(f"{column.median():.2g}")
            halves[f"{name}>={np.format_float_positional(limit, trim='-')}"] = column >= limit
        elif column_type(column) == "category" and column.nunique() > 1:
            halves[f"{name}={column.mode()[0]}"] = column == column.mode()[0]
    for rule, inside in halves.items():
        if inside.groupby(table[outcome], observed=True).mean().between(0.25, 0.9).all():
            return rule
    return None

"""Subgroups as users write them: sex=female, ef>=50, or cases:ef>=50, which keeps all controls."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.arrays import Flags, Outcome
from analysis.data.columns import as_categories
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
            f"Write the subgroup '{text}' as COLUMN=VALUE, such as sex=female, or as a comparison, "
            "such as ef>=50. With cases:ef>=50, all controls stay."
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

    def _limit(self) -> float:
        text = self.value.strip()
        if not is_number(text) or text not in (read := read_numbers(self.column, [text], set())):
            raise InputError(f"The subgroup compares {self.column} with '{text}'. Give a number.")
        return read[text]

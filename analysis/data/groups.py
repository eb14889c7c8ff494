"""Which columns can be an outcome, and which of their groups is the case."""

import re

import pandas as pd

from analysis.data.columns import MOST_LEVELS, as_categories, cell_text, column_type
from analysis.data.names import find_name, folded, words
from analysis.errors import InputError, listing

REST = "rest"
_OUTCOME_WORDS = {"group", "outcome", "diagnosis", "class", "label", "status", "disease", "target"}
_CONTROL_NAMES = re.compile(
    r".*\b(controls?|healthy|normal|volunteers?|sedentary|asymp(tomatic)?|placebo|sham)\b.*"
    r"|(no|non|not|never|without)\b.*|ctrl|ctl|con|cn|hc|nor|wt|0|n|-|false|neg(ative)?|none|benign"
)


def groups_of(column: pd.Series) -> list[str]:
    """The groups that a column defines; none if it is a continuous variable or free text."""
    if column.nunique() > MOST_LEVELS:
        return []
    levels = as_categories(column).cat.remove_unused_categories().cat.categories
    return [str(level) for level in levels]


def likely_control(groups: list[str]) -> str:
    return next(
        (group for group in groups if _CONTROL_NAMES.fullmatch(folded(group).replace("_", " "))),
        groups[0],
    )


def likely_outcomes(table: pd.DataFrame) -> dict[str, list[str]]:
    """Each column that could be an outcome, with its groups, if it has any; likeliest first."""

    def rank(name: str) -> tuple[bool, bool, bool]:
        named = set(words(name))
        return (
            not named & _OUTCOME_WORDS,
            bool(named & {"sex", "gender"}),
            column_type(table[name]) != "category",
        )

    groups = {name: groups_of(table[name]) for name in sorted(table.columns, key=rank)}
    return {
        name: [] if is_continuous(table[name]) else own
        for name, own in groups.items()
        if is_continuous(table[name]) or 2 <= len(own) <= len(table) / 2
    }


def is_continuous(column: pd.Series) -> bool:
    return column_type(column) == "number" and column.nunique() > 2


def choose_groups(column: pd.Series, case: str | None, control: str | None) -> tuple[str, str]:
    """Settle the case and the control group. Either may be `REST`: everyone else."""
    groups = groups_of(column)
    if column.nunique() > MOST_LEVELS:
        raise InputError(
            f"{column.name} has {column.nunique()} different values, so it defines no groups. "
            "Name no case or control for a continuous outcome, or choose a column of categories."
        )
    if len(groups) < 2:
        found = f"only the group {groups[0]}" if groups else "no values"
        raise InputError(f"{column.name} has {found}. Choose an outcome with two or more groups.")
    if case is None and control is None:
        if len(groups) > 2:
            raise InputError(
                f"{column.name} has the groups {listing(groups, MOST_LEVELS)}. Name one as the "
                "case; it is compared with the rest, or with the one that you name as control."
            )
        control = likely_control(groups)
    named = [_group(name, groups, str(column.name)) for name in (case, control)]
    if named[0] == named[1]:
        raise InputError(f"The case and the control are both {named[0]}. Choose two groups.")
    others = [group for group in groups if group not in named]
    case, control = (others[0] if name == REST and len(others) == 1 else name for name in named)
    return case, control


def _group(name: str | None, groups: list[str], column: str) -> str:
    if name is None or (name == REST and REST not in groups):
        return REST
    if name not in groups and re.fullmatch(r"-?\d+\.0*", name):
        name = cell_text(float(name))
    return find_name(name, groups, f"group in {column}")

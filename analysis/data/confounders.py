"""Coding confounders as numbers, and refusing those that no fit could separate from the outcome."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.data.arrays import Flags, Floats, Outcome
from analysis.data.columns import cell_text, column_type, is_missing
from analysis.data.names import find_name, folded, words
from analysis.data.numbers import is_number, read_numbers
from analysis.errors import InputError, counted, listing

_MOST_RANGES_AWAY = 10


def encode(
    columns: list[pd.Series], outcome: Outcome
) -> tuple[Floats, tuple[tuple[str, str], ...], tuple[str, ...]]:
    """A standardised design of full rank, what its terms are, and notes on what was dropped."""
    design = np.empty((len(outcome), 0))
    terms: list[tuple[str, str]] = []
    notes = []
    for column in columns:
        name, used = str(column.name), list(dict.fromkeys(name for name, _ in terms))
        own = terms_of(column)
        if own and outcome.dtype == bool and gives_away(column, outcome):
            raise InputError(
                f"{name} gives the group away: most subjects of one group have values that the "
                "other group never has, so its effect can't be told from the group's. "
                "Remove it from the confounders."
            )
        for level, term in own.items():
            if unexplained_share(term, design) > 1e-8:
                design = np.column_stack([design, term])
                terms.append((name, level))
        if not own:
            notes.append(f"{name} was dropped: it is the same for every subject.")
        elif terms[-1][0] != name:
            notes.append(f"{name} was dropped: it follows exactly from {listing(used)}.")
    names = listing(dict.fromkeys(name for name, _ in terms))
    if len(terms) > (len(outcome) - 2) / 2:
        raise InputError(
            f"{names} take {counted(len(terms), 'term')}, too many for {len(outcome)} subjects. "
            "Choose fewer confounders."
        )
    if unexplained_share(outcome - outcome.mean(), design) < 0.02:
        raise InputError(
            f"Together, {names} give the outcome away, so their effect can't be told from its "
            "own. Choose fewer confounders."
        )
    return design, tuple(terms), tuple(notes)


def encode_one(
    subject: str, row: Mapping[str, object], table: pd.DataFrame, terms: tuple[tuple[str, str], ...]
) -> tuple[Floats, list[str]]:
    """Someone's terms in the design of `table`'s rows, and how they lie outside its range."""
    coded, beyond = [], []
    for name, level in terms:
        column, text = table[name], value_in(row, name)
        if is_missing(text):
            raise InputError(
                f"{subject} has no value for {name}. Give one, or drop that confounder."
            )
        if level:
            known = [str(own) for own in column.dropna().unique()]
            initial = [
                own
                for own in known
                if words(name)[-1] in ("sex", "gender") and folded(own)[0] == folded(text)[0]
            ]
            value, values = (
                float(
                    find_name(
                        initial[0] if len(initial) == 1 else text, known, f"category of {name}"
                    )
                    == level
                ),
                (column == level).to_numpy(float),
            )
        elif not is_number(text) or re.search(r"[^\d\seE.,+-]", text):
            raise InputError(
                f"The {name} of {subject} is '{text}'. Give a plain number, in the study's unit."
            )
        else:
            value, values = read_numbers(name, [text], {"."})[text], numbers_of(column)
            outside = (
                f"{name} {value:.4g} is outside the cohort's {values.min():.4g} to "
                f"{values.max():.4g}"
            )
            if abs(value - values.mean()) > _MOST_RANGES_AWAY * np.ptp(values):
                raise InputError(f"For {subject}, {outside}, by far. Check its unit.")
            if not values.min() <= value <= values.max():
                beyond.append(outside)
        coded.append((value - values.mean()) / values.std(ddof=1))
    return np.array(coded), beyond


def value_in(row: Mapping[str, object], column: str) -> str:
    """As text, however the row spells the column; empty if it has none."""
    given = {tuple(words(name)): cell_text(value) for name, value in row.items()}
    return given.get(tuple(words(column)), "")


def terms_of(column: pd.Series) -> dict[str, Floats]:
    """A column's standardised terms, by the category that each marks; none if it is constant."""
    if column_type(column) == "text":
        raise InputError(
            f"{column.name} holds text, so it can't be a confounder. "
            "Import the study with its type set to number or category."
        )
    values = numbers_of(column)
    terms = {"": values}
    if column_type(column) == "category":
        levels = column.cat.categories
        terms = {str(levels[int(code)]): (values == code) * 1.0 for code in np.unique(values)[1:]}
    return {k: (v - v.mean()) / v.std(ddof=1) for k, v in terms.items() if np.ptp(v) > 0}


def numbers_of(column: pd.Series) -> Floats:
    return (column.cat.codes if column_type(column) == "category" else column).to_numpy(float)


def gives_away(column: pd.Series, is_case: Flags) -> bool:
    values = numbers_of(column)
    cases, controls = values[is_case], values[~is_case]
    if column_type(column) == "number":
        low, high = max(cases.min(), controls.min()), min(cases.max(), controls.max())
        shared = (values == low) & (low == high) if low >= high else np.ones_like(is_case)
    else:
        shared = np.isin(values, np.intersect1d(cases, controls))
    # A rare level that one group lacks is harmless; most of a group without any match is not.
    return bool(min(shared[is_case].mean(), shared[~is_case].mean()) < 0.5)


def unexplained_share(centred: Floats, design: Floats) -> float:
    residual = centred - design @ np.linalg.lstsq(design, centred)[0]
    return float(np.vdot(residual, residual) / np.vdot(centred, centred))

"""The rows that an analysis uses: outcome, encoded confounders, and who was left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.arrays import Flags, Floats, Ints
from analysis.data.columns import as_categories, column_type
from analysis.data.groups import choose_groups
from analysis.data.names import find_name
from analysis.data.study import Exclusion, Study
from analysis.errors import InputError, counted, listing

SMALLEST_GROUP = 4


@dataclass(frozen=True)
class Sample:
    """Two groups, ready for arithmetic.

    Attributes
    ----------
    rows : (n,)
        Each subject's position among the subjects who have the chosen shapes.
    design : (n, n_terms)
        The confounders, standardised, with categories dummy-coded. It has full rank.
    """

    ids: tuple[str, ...]
    rows: Ints
    is_case: Flags
    design: Floats
    outcome: str
    case: str
    control: str
    confounders: tuple[str, ...]
    left_out: tuple[Exclusion, ...]
    notes: tuple[str, ...]


def draw_sample(
    study: Study,
    with_shapes: Sequence[str],
    outcome: str,
    case: str | None,
    control: str | None,
    confounders: Sequence[str],
) -> Sample:
    table = study.table
    outcome = find_name(outcome, table.columns, "column")
    names = list(dict.fromkeys(find_name(name, table.columns, "column") for name in confounders))
    if outcome in names:
        raise InputError(f"{outcome} is the outcome, so it can't be a confounder too. Remove it.")
    case, control = choose_groups(table[outcome], case, control)
    groups = as_categories(table[outcome])
    labels, known = groups.to_numpy(object), groups.notna().to_numpy()
    is_case, is_control = labels == case, labels == control
    if case not in groups.cat.categories:
        is_case = known & ~is_control
    if control not in groups.cat.categories:
        is_control = known & ~is_case

    rows = pd.Index(with_shapes).get_indexer(table.index)
    gaps = {f"no value for {name}": table[name].isna().to_numpy() for name in (outcome, *names)}
    gaps["lacks one of the chosen structures or phases"] = rows < 0
    kept = is_case | is_control | ~known
    left_out = [out for out in study.withheld if kept[table.index.get_loc(out.subject)]]
    kept = kept & ~table.index.isin([out.subject for out in study.withheld])
    for reason, lacking in gaps.items():
        left_out += [Exclusion(subject, reason) for subject in table.index[kept & lacking]]
        kept = kept & ~lacking

    is_case = is_case[kept]
    for group, size in ((case, int(is_case.sum())), (control, int((~is_case).sum()))):
        if size < SMALLEST_GROUP:
            why = listing(dict.fromkeys(exclusion.reason for exclusion in left_out))
            raise InputError(
                f"The group {group} has {counted(size, 'usable subject')}, and validating a model "
                f"takes at least {SMALLEST_GROUP} a group. "
                + (f"{len(left_out)} were left out: {why}." if left_out else "Choose other groups.")
            )
    design, used, notes = _encode([table[name][kept] for name in names], is_case)
    ids = tuple(table.index[kept].tolist())
    return Sample(
        ids, rows[kept], is_case, design, outcome, case, control, used, tuple(left_out), notes
    )


def _encode(
    columns: list[pd.Series], is_case: Flags
) -> tuple[Floats, tuple[str, ...], tuple[str, ...]]:
    design = np.empty((len(is_case), 0))
    used: list[str] = []
    notes = []
    for column in columns:
        name, before = str(column.name), design.shape[1]
        terms = _terms(column, is_case)
        for term in terms.T:
            term = (term - term.mean()) / term.std(ddof=1)
            if _unexplained_share(term, design) > 1e-8:
                design = np.column_stack([design, term])
        if design.shape[1] > before:
            used.append(name)
        elif terms.size:
            notes.append(f"{name} was dropped: it follows exactly from {listing(used)}.")
        else:
            notes.append(f"{name} was dropped: it is the same for every subject.")
    if design.shape[1] > (len(is_case) - 2) / 2:
        raise InputError(
            f"{listing(used)} take {counted(design.shape[1], 'term')}, too many for "
            f"{len(is_case)} subjects. Choose fewer confounders."
        )
    if _unexplained_share(is_case - is_case.mean(), design) < 0.02:
        raise InputError(
            f"Together, {listing(used)} give the group away, so their effect can't be told "
            "from the group's. Choose fewer confounders."
        )
    return design, tuple(used), tuple(notes)


def _terms(column: pd.Series, is_case: Flags) -> Floats:
    """A confounder's columns in the design; none if it is constant."""
    kind = column_type(column)
    if kind == "text":
        raise InputError(
            f"{column.name} holds text, so it can't be a confounder. "
            "Import the study with its type set to number or category."
        )
    values = column.to_numpy(float) if kind == "number" else column.cat.codes.to_numpy()
    cases, controls = values[is_case], values[~is_case]
    if np.ptp(values) == 0:
        return np.empty((len(values), 0))
    if kind == "number":
        low, high = max(cases.min(), controls.min()), min(cases.max(), controls.max())
        shared = (values == low) & (low == high) if low >= high else np.ones_like(is_case)
        terms = values[:, None]
    else:
        shared = np.isin(values, np.intersect1d(cases, controls))
        terms = (values[:, None] == np.unique(values)[1:]).astype(float)
    # A rare level that one group lacks is harmless; most of a group without any match is not.
    if min(shared[is_case].mean(), shared[~is_case].mean()) < 0.5:
        raise InputError(
            f"{column.name} gives the group away: most subjects of one group have values that "
            "the other group never has, so its effect can't be told from the group's. "
            "Remove it from the confounders."
        )
    return terms


def _unexplained_share(centred: Floats, design: Floats) -> float:
    residual = centred - design @ np.linalg.lstsq(design, centred)[0]
    return float(residual @ residual / (centred @ centred))

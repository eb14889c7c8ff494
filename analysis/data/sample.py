"""The rows that an analysis uses: outcome, encoded confounders, and who was left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.arrays import Flags, Floats, Ints, Outcome
from analysis.data.columns import as_categories
from analysis.data.confounders import encode
from analysis.data.groups import choose_groups, is_continuous
from analysis.data.names import find_name
from analysis.data.study import Exclusion, Study
from analysis.data.subgroups import Subgroup
from analysis.errors import InputError, counted, listing

SMALLEST_GROUP = 4


@dataclass(frozen=True)
class Sample:
    """Subjects ready for arithmetic.

    Attributes
    ----------
    rows : (n,)
        Each subject's position among the subjects who have the chosen shapes.
    design : (n, n_terms)
        The confounders, standardised, with categories dummy-coded. It has full rank.
    terms
        The confounder of each column of the design, and the category that it stands for, if any.
    case, control
        Empty for a continuous outcome.
    """

    ids: tuple[str, ...]
    rows: Ints
    values: Outcome
    design: Floats
    terms: tuple[tuple[str, str], ...]
    outcome: str
    case: str
    control: str
    left_out: tuple[Exclusion, ...]
    notes: tuple[str, ...]

    @property
    def confounders(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name, _ in self.terms))

    @property
    def is_continuous(self) -> bool:
        return self.values.dtype != bool

    def groups(self, purpose: str) -> Flags:
        """Who is a case, for a purpose that needs groups."""
        if self.is_continuous:
            raise InputError(
                f"{purpose} needs two groups, and {self.outcome} is continuous. "
                "Choose another outcome."
            )
        return self.values


def draw_sample(
    study: Study,
    with_shapes: Sequence[str],
    outcome: str,
    case: str | None,
    control: str | None,
    confounders: Sequence[str],
    subgroup: str | None = None,
    also_needs: Sequence[str] = (),
    without: Sequence[Exclusion] = (),
    absence: str = "lacks one of the chosen structures or phases",
) -> Sample:
    table = study.table
    outcome = find_name(outcome, table.columns, "column")
    names = list(dict.fromkeys(find_name(name, table.columns, "column") for name in confounders))
    if outcome in names:
        raise InputError(f"{outcome} is the outcome, so it can't be a confounder too. Remove it.")
    known = table[outcome].notna().to_numpy()
    values: Outcome
    if is_continuous(table[outcome]) and case is None and control is None:
        values, kept, case, control = table[outcome].to_numpy(float), np.ones_like(known), "", ""
    else:
        case, control = choose_groups(table[outcome], case, control)
        values, is_control = _members(as_categories(table[outcome]), case, control)
        kept = values | is_control | ~known
    gaps: dict[str, Flags] = {}
    if subgroup:
        rule = Subgroup.parse(subgroup, table.columns)
        inside, undecided = rule.members(table, values)
        kept = kept & (inside | undecided)
        gaps[f"no value for the subgroup's {rule.column}"] = undecided

    rows = pd.Index(with_shapes).get_indexer(table.index)
    needed = dict.fromkeys([outcome, *names, *also_needs])
    gaps |= {f"no value for {name}": table[name].isna().to_numpy() for name in needed}
    gaps[absence] = rows < 0
    left_out = [
        out for out in (*study.withheld, *without) if kept[table.index.get_loc(out.subject)]
    ]
    for out in left_out:
        kept[table.index.get_loc(out.subject)] = False
    for reason, lacking in gaps.items():
        if (kept & lacking).any():
            left_out += [Exclusion(subject, reason) for subject in table.index[kept & lacking]]
            kept &= ~lacking

    values = values[kept]
    _check_size(values, outcome, case, control, left_out)
    design, terms, notes = encode([table[name][kept] for name in names], values)
    ids = tuple(table.index[kept].tolist())
    return Sample(
        ids, rows[kept], values, design, terms, outcome, case, control, tuple(left_out), notes
    )


def _members(groups: pd.Series, case: str, control: str) -> tuple[Flags, Flags]:
    labels, known = groups.to_numpy(object), groups.notna().to_numpy()
    is_case, is_control = labels == case, labels == control
    if case not in groups.cat.categories:
        return known & ~is_control, is_control
    return is_case, is_control if control in groups.cat.categories else known & ~is_case


def _check_size(
    values: Outcome, outcome: str, case: str, control: str, left_out: list[Exclusion]
) -> None:
    why = listing(dict.fromkeys(exclusion.reason for exclusion in left_out))
    remedy = f"{len(left_out)} were left out: {why}." if left_out else "Choose other groups."
    if values.dtype != bool:
        if len(values) < 2 * SMALLEST_GROUP or len(np.unique(values)) < 3:
            raise InputError(
                f"{outcome} has {counted(len(np.unique(values)), 'value')} in "
                f"{counted(len(values), 'usable subject')}, too few to model. {remedy}"
            )
        return
    for group, size in ((case, int(values.sum())), (control, int((~values).sum()))):
        if size < SMALLEST_GROUP:
            raise InputError(
                f"The group {group} has {counted(size, 'usable subject')}, and validating a model "
                f"takes at least {SMALLEST_GROUP} a group. {remedy}"
            )

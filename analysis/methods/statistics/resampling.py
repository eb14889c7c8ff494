"""Drawing subsets of a cohort, and comparing the modes that they give."""

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints, Outcome


def bootstrap_rows(outcome: Outcome, rng: np.random.Generator) -> Ints:
    """Rows drawn with replacement, within each group where there are groups."""
    strata = [outcome, ~outcome] if outcome.dtype == bool else [np.ones(len(outcome), bool)]
    return np.concatenate([rng.choice(rows, len(rows)) for rows in map(np.flatnonzero, strata)])


def biased_rows(in_group: Flags, preference: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Everyone outside the group, and `count` of it, each with a chance in proportion to rank."""
    members = np.flatnonzero(in_group)
    ordered = np.sort(preference[members])
    ranks = (
        sum(np.searchsorted(ordered, preference[members], side) for side in ("left", "right")) + 1
    )
    kept = rng.choice(members, count, replace=False, p=ranks / np.sum(ranks))
    return np.sort(np.concatenate([np.flatnonzero(~in_group), kept]))


def similarities(reference: Floats, weights: Floats, others: Floats) -> Floats:
    """The correlations (a, b) of the scores that two sets of weights give to centred shapes."""

    def unit_scores(own: Floats) -> Floats:
        scores = own @ reference.T
        return scores / (np.linalg.norm(scores, axis=-1, keepdims=True) + 1e-300)

    return unit_scores(weights) @ unit_scores(others).T

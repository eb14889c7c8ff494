"""Held-out AUC by fold, and what is left of the best model's once picking it is allowed for.

A case is only ever compared with the controls of its own fold, whom the same model scored.
"""

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints
from analysis.methods.statistics.comparison import auc_interval, roc_points
from analysis.methods.statistics.validation import auc

_RESAMPLES = 1000


def fold_aucs(is_case: Flags, scores: Floats, folds: Ints) -> Floats:
    """From scores (n_models, n_subjects) to AUCs (n_models, n_folds)."""
    members = [folds == fold for fold in range(folds.max() + 1)]
    return np.array([[auc(is_case[rows], own[rows]) for rows in members] for own in scores])


def mean_roc(is_case: Flags, scores: Floats, folds: Ints) -> Floats:
    """The folds' ROC curves, averaged vertically. Scores and folds are (n_repeats, n_subjects)."""
    rates = np.linspace(0, 1, 201)
    curves = [
        np.interp(rates, *roc_points(is_case[split == fold], own[split == fold]))
        for own, split in zip(scores, folds, strict=True)
        for fold in np.unique(split)
    ]
    return np.array([[0, *rates], [0, *np.mean(curves, axis=0)]])


def corrected_auc(
    is_case: Flags, scores: Floats, folds: Ints, rng: np.random.Generator
) -> tuple[float, float, float]:
    """The AUC to expect of the best model, and its 95 % limits.

    The best is picked on bootstrapped subjects and scored on those whom the bootstrap left out
    (Tsamardinos and others, 2018). `scores` are (n_models, n_repeats, n_subjects).
    """
    drawn = np.zeros((len(is_case), _RESAMPLES + 1))
    for group in (is_case, ~is_case):
        size = group.sum()
        drawn[group, 1:] = rng.multinomial(size, np.full(size, 1 / size), _RESAMPLES).T
    drawn[:, 0] = 1
    inside, outside = (_weighted_aucs(is_case, scores, folds, own) for own in (drawn, drawn == 0))
    best = inside[:, 0].round(9).argmax()
    usable = np.flatnonzero(np.isfinite(inside[0]) & np.isfinite(outside[0]))
    picked = outside[inside[:, usable].round(9).argmax(axis=0), usable]
    value = inside[best, 0] - max(0.0, (outside[best, usable] - picked).mean())
    low, high = np.quantile(picked, [0.025, 0.975])
    # A bootstrap of subjects who are all but separated has no width.
    low = min(low, auc_interval(is_case, is_case * 1.0)[0])
    return float(value), float(min(low, value)), float(max(high, value))


def _weighted_aucs(is_case: Flags, scores: Floats, folds: Ints, weights: Floats) -> Floats:
    """The mean AUC over folds (n_models, n_draws), for subjects' weights (n_subjects, n_draws)."""
    won, played = np.zeros((len(scores), weights.shape[1])), np.zeros(weights.shape[1])
    for repeat, split in enumerate(folds):
        for fold in np.unique(split):
            cases, controls = (np.flatnonzero((split == fold) & own) for own in (is_case, ~is_case))
            rivals, own = weights[controls] / (len(cases) * len(controls)), scores[:, repeat]
            for case in cases:
                wins = (1 + np.sign(own[:, case, None] - own[:, controls])) / 2
                won += wins @ (rivals * weights[case])
            played += rivals.sum(axis=0) * weights[cases].sum(axis=0)
    return won / np.where(played > 0, played, np.nan)

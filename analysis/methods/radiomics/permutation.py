"""Resampling tests in which models are refitted, and the best is picked anew, for every draw.

Preparing the features never looks at the outcome, and a kernel ridge regression's predictions are
linear in it. So a thousand refits on other outcomes are one matrix product.
"""

import numpy as np
from scipy.special import expit

from analysis.data.arrays import Flags, Floats, Ints
from analysis.methods.radiomics.preparation import Design
from analysis.methods.statistics.logistic import fit_logistic

KERNELS = 2


def permuted_outcomes(is_case: Flags, folds: Ints, count: int, rng: np.random.Generator) -> Flags:
    """The outcome, then `count` shuffles of it within folds, which thereby stay stratified."""
    outcomes = np.tile(is_case, (1 + count, 1))
    for fold in np.unique(folds):
        outcomes[1:, folds == fold] = rng.permuted(outcomes[1:, folds == fold], axis=1)
    return outcomes


def unexplained_outcomes(
    is_case: Flags, confounders: Floats, count: int, rng: np.random.Generator
) -> Floats:
    """What the confounders leave of the outcome, then of `count` that only they determine."""
    chance = expit(fit_logistic(confounders, is_case, firth=True).log_odds)
    residuals = np.vstack([is_case, rng.random((count, len(is_case))) < chance]) - chance
    # One Newton step refits the logistic model to each outcome.
    design = np.column_stack([np.ones(len(is_case)), confounders])
    weighted = design.T * chance * (1 - chance)
    return residuals - residuals @ design @ np.linalg.pinv(weighted @ design) @ weighted


def held_out_agreement(design: Design, known: Floats, features: Floats, unseen: Floats) -> Floats:
    """How held-out subjects' predictions correlate with their outcomes, (KERNELS, n_outcomes).

    `known` and `unseen` are the training and the held-out subjects' outcomes, one in each row.
    """
    rows, found = design.rows, []
    known = known[:, rows.subjects] - known.mean(axis=1, keepdims=True)
    kernels = [
        (products, np.exp(-distances / 2))
        for products, distances in (rows.geometry, rows.geometry_of(design(features)))
    ]
    for within, across in zip(*kernels, strict=True):
        predicted = known @ np.linalg.solve(within + np.eye(len(within)), across.T)
        found.append((_unit(predicted) * _unit(unseen)).sum(axis=1))
    return np.array(found)


def best_of_p_values(statistics: Floats) -> Floats:
    """Each model's p-value against the best of all models in every draw (Westfall and Young).

    `statistics` are (n_models, 1 + n_draws), the observed ones first.
    """
    as_good = statistics[:, 1:].max(axis=0) >= statistics[:, :1] - 1e-9
    return (1 + as_good.sum(axis=1)) / statistics.shape[1]


def _unit(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12)

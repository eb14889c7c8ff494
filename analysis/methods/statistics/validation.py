"""Cross-validation, in which every step from deflation on is refitted in each fold."""

from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints
from analysis.data.choices import Recipe
from analysis.methods.statistics.discriminant import fit_discriminant, standardised
from analysis.methods.statistics.logistic import fit_logistic


@dataclass(frozen=True)
class HeldOut:
    """For each subject, what the models that never saw them said."""

    log_odds: Floats
    scores: Floats
    baseline_log_odds: Floats


def stratified_folds(is_case: Flags, count: int, rng: np.random.Generator) -> Ints:
    """Each subject's fold. Swapping which group is the case gives the same folds."""
    order = np.lexsort([rng.random(len(is_case)), is_case == is_case[0]])
    folds = np.empty(len(is_case), np.int64)
    folds[order] = np.arange(len(is_case)) % count
    return folds


def cross_validate(
    shapes: Floats, confounders: Floats, is_case: Flags, recipe: Recipe, folds: Ints
) -> HeldOut:
    log_odds, scores, baseline = np.empty((3, len(is_case)))
    for fold in np.unique(folds):
        test, train = folds == fold, folds != fold
        model = fit_discriminant(shapes[train], confounders[train], is_case[train], recipe)
        log_odds[test] = model.log_odds(shapes[test], confounders[test])
        scores[test] = model.scores(shapes[test], confounders[test])
        terms, spread = standardised(confounders[train])
        coefficients, intercept = fit_logistic(terms, is_case[train])
        baseline[test] = (confounders[test] - model.mean_confounders) / spread @ coefficients
        baseline[test] += intercept
    return HeldOut(log_odds, scores, baseline)


def auc(is_case: Flags, scores: Floats) -> float:
    """The chance that a case outscores a control; a tie counts one half."""
    controls, cases = np.sort(scores[~is_case]), scores[is_case]
    beaten = np.searchsorted(controls, cases, "left") + np.searchsorted(controls, cases, "right")
    return float(beaten.mean() / (2 * len(controls)))


def log_loss(is_case: Flags, log_odds: Floats) -> float:
    return float(np.logaddexp(0, np.where(is_case, -log_odds, log_odds)).mean())

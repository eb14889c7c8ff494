"""Cross-validation, in which every step from deflation on is refitted in each fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints, Outcome
from analysis.data.choices import Recipe
from analysis.methods.statistics.discriminant import Training

_CHOICE_RESAMPLES = 500


@dataclass(frozen=True)
class HeldOut:
    """For each subject, what the models that never saw them said. Rows are recipes.

    Predictions are log-odds, or a continuous outcome's values.
    """

    predictions: Floats
    scores: Floats
    baseline: Floats


def stratified_folds(outcome: Outcome, count: int, rng: np.random.Generator) -> Ints:
    """Each subject's fold. Swapping which group is the case gives the same folds."""
    strata = outcome == outcome[0] if outcome.dtype == bool else np.zeros(len(outcome))
    folds = np.empty(len(outcome), np.int64)
    folds[np.lexsort([rng.random(len(outcome)), strata])] = np.arange(len(outcome)) % count
    return folds


def cross_validate(
    shapes: Floats,
    confounders: Floats,
    outcome: Outcome,
    recipes: Sequence[Recipe],
    folds: Ints,
    *,
    with_baseline: bool = True,
) -> HeldOut:
    predictions, scores = np.empty((2, len(recipes), len(outcome)))
    baseline = np.empty(len(outcome))
    for fold in np.unique(folds):
        test, train = folds == fold, folds != fold
        training, unseen = (
            Training(shapes[train], confounders[train], outcome[train]),
            (shapes[test], confounders[test]),
        )
        baseline[test] = training.baseline(confounders[test]) if with_baseline else np.nan
        for row, model in enumerate(map(training.fit, recipes)):
            predictions[row, test], scores[row, test] = (
                model.predict(*unseen),
                model.scores(*unseen),
            )
    return HeldOut(predictions, scores, baseline)


def share_below(own: Floats, others: Floats) -> Floats:
    """The share of the others below each value; a tie counts one half."""
    ordered = np.sort(others)
    beaten = np.searchsorted(ordered, own, "left") + np.searchsorted(ordered, own, "right")
    return beaten / (2 * len(others))


def auc(is_case: Flags, scores: Floats) -> float:
    """The chance that a case outscores a control; a tie counts one half."""
    return float(share_below(scores[is_case], scores[~is_case]).mean())


def losses(outcome: Outcome, predictions: Floats) -> Floats:
    """Each subject's log-loss, or their squared error as a share of the outcome's variance."""
    if outcome.dtype == bool:
        return np.logaddexp(0, np.where(outcome, -predictions, predictions))
    return (outcome - predictions) ** 2 / outcome.var()


def optimism(
    outcome: Outcome, predictions: Floats, rng: np.random.Generator
) -> tuple[float, float]:
    """By how much the best of several models flatters itself, in loss and in AUC.

    The best is chosen on bootstrapped subjects' held-out predictions, and scored on the subjects
    that the bootstrap left out (Tsamardinos and others, 2018). Nothing is refitted.
    """
    own, count = losses(outcome, predictions), len(outcome)
    best, is_case = own.mean(axis=1).argmin(), outcome.astype(bool)
    gaps = []
    for drawn in rng.multinomial(count, np.full(count, 1 / count), _CHOICE_RESAMPLES):
        chosen, rest = (own @ drawn).argmin(), drawn == 0
        if outcome.dtype != bool and rest.any():
            gaps.append(((own[chosen] - own[best])[rest].mean(), 0.0))
        elif 0 < is_case[rest].sum() < rest.sum():
            areas = [auc(is_case[rest], predictions[row, rest]) for row in (best, chosen)]
            gaps.append(((own[chosen] - own[best])[rest].mean(), areas[0] - areas[1]))
    in_loss, in_auc = np.mean(gaps, axis=0).clip(0)
    return float(in_loss), float(in_auc)

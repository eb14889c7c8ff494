"""Fitting and tuning models on one set of training subjects, who are all that it is given."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from scipy.special import logit
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from analysis.data.arrays import Flags, Floats, Ints
from analysis.data.grid_choices import Classifier, Selector
from analysis.methods.radiomics.classifiers import CLASSIFIERS, Learner, Setting
from analysis.methods.radiomics.picking import fold_aucs
from analysis.methods.radiomics.preparation import SELECTORS, Design, Protocol, prepare
from analysis.methods.statistics.ridge import fit_ridge
from analysis.methods.statistics.validation import stratified_folds

# Calibration may flatten a model's scores, but never turn their order around.
_LEAST_SLOPE = 0.05


@dataclass(frozen=True)
class Tuned:
    """A fitted model.

    Attributes
    ----------
    log_odds
        From anyone's main reading (n, n_features) to their log-odds.
    chosen
        The features that the filter, the selector and the classifier kept.
    tuning_log_odds
        Of each training subject, while held out in tuning.
    """

    log_odds: Callable[[Floats], Floats]
    setting: Setting
    chosen: Ints
    tuning_log_odds: Floats


class TrainingSet:
    """`readings` are (n_subjects, n_readings, n_features), the main reading first.

    Preparation is done once for the whole set and once for each tuning fold, and every model shares
    it. No model's result depends on which others are fitted.
    """

    def __init__(self, readings: Floats, is_case: Flags, protocol: Protocol, seed: int) -> None:
        self.readings, self.is_case, self.protocol, self.seed = readings, is_case, protocol, seed
        count = min(protocol.tuning_folds, is_case.sum(), (~is_case).sum())
        self.folds = stratified_folds(is_case, count, np.random.default_rng(seed))
        self._designs: dict[tuple[Selector, int], Design | None] = {}

    def design(self, selector: Selector, without: int = -1) -> Design | None:
        """Of all the subjects, or of those outside a tuning fold; None if no feature is left."""
        if (selector, without) not in self._designs:
            if selector == "full":
                rows, rng = self.folds != without, np.random.default_rng([self.seed, 2 + without])
                found = prepare(self.readings[rows], self.is_case[rows], self.protocol, rng)
            else:
                full = self.design("full", without)
                found = full and SELECTORS[selector](full, self.protocol)
            self._designs[selector, without] = found
        return self._designs[selector, without]

    def fit(self, selector: Selector, classifier: Classifier) -> Tuned:
        learner, design = CLASSIFIERS[classifier], self.design(selector)
        if design is None:
            prior = np.full(len(self.is_case), logit(self.is_case.mean()))
            return Tuned(lambda main: np.full(len(main), prior[0]), {}, np.empty(0, int), prior)
        with _unchecked():
            if learner.bagged:
                fits = learner.fit(design.rows, learner.settings, self.seed)
                assert fits.out_of_bag is not None
                # A subject's copies follow each other at the distance of the whole set.
                scores = fits.out_of_bag.reshape(len(learner.settings), -1, len(self.folds)).mean(1)
            else:
                scores = self._tuning_scores(selector, learner)
            row = best = int(fold_aucs(self.is_case, scores, self.folds).mean(1).round(9).argmax())
            if not learner.bagged:
                fits, row = learner.fit(design.rows, [learner.settings[best]], self.seed), 0
        chosen = design.scaling.columns[design.kept]
        if fits.used is not None and design.axes is None:
            chosen = chosen[fits.used[row]]
        calibrated = _calibration(scores[best], self.is_case)
        return Tuned(
            lambda main: calibrated(fits.score(design(main))[row]),
            learner.settings[best],
            chosen,
            calibrated(scores[best]),
        )

    def _tuning_scores(self, selector: Selector, learner: Learner) -> Floats:
        scores = np.zeros((len(learner.settings), len(self.folds)))
        for fold in range(self.folds.max() + 1):
            if design := self.design(selector, fold):
                fits, rows = (
                    learner.fit(design.rows, learner.settings, self.seed),
                    self.folds == fold,
                )
                scores[:, rows] = fits.score(design(self.readings[rows, 0]))
        return scores


def _calibration(scores: Floats, is_case: Flags) -> Callable[[Floats], Floats]:
    """Platt's scaling, which puts every classifier and fold on one scale of log-odds."""
    centre, spread = scores.mean(), scores.std() if np.ptp(scores) > 1e-9 else 1.0
    (slope,), intercept = fit_ridge((scores[:, None] - centre) / spread, is_case)
    if slope < _LEAST_SLOPE:
        slope, intercept = _LEAST_SLOPE, logit(is_case.mean())
    return lambda own: intercept + slope * (own - centre) / spread


@contextmanager
def _unchecked() -> Iterator[None]:
    """The inputs are finite by now, and iterations are capped on purpose."""
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        yield

"""Unpenalised logistic regression, for the in-sample figures that papers report."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from analysis.data.arrays import Flags, Floats


@dataclass(frozen=True)
class Logistic:
    """The intercept comes first. The fit is Firth's where the groups separate."""

    coefficients: Floats
    errors: Floats
    log_odds: Floats
    deviance: float
    is_firth: bool

    @property
    def aic(self) -> float:
        return self.deviance + 2 * len(self.coefficients)

    @property
    def bic(self) -> float:
        return self.deviance + float(np.log(len(self.log_odds))) * len(self.coefficients)


def fit_logistic(predictors: Floats, is_case: Flags, firth: bool = False) -> Logistic:
    design = np.column_stack([np.ones(len(is_case)), predictors])
    solution, converged = np.zeros(design.shape[1]), False
    for _ in range(200 if firth else 25):
        chance = expit(design @ solution)
        weights = chance * (1 - chance)
        covariance = np.linalg.pinv((design.T * weights) @ design, hermitian=True)
        leverage = weights * ((design @ covariance) * design).sum(axis=1) if firth else 0
        step = covariance @ ((is_case - chance + leverage * (0.5 - chance)) @ design)
        solution += step / max(1.0, np.abs(step).max() / 5)
        if converged := np.abs(step).max() < 1e-11:
            break
    log_odds = design @ solution
    # Newton's steps settle within a few rounds, unless a coefficient is on its way to infinity.
    if not (firth or converged):
        return fit_logistic(predictors, is_case, firth=True)
    deviance = 2 * np.logaddexp(0, np.where(is_case, -log_odds, log_odds)).sum()
    return Logistic(solution, np.sqrt(np.diag(covariance)), log_odds, float(deviance), firth)

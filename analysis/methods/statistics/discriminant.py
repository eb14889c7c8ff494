"""The one fit of a discriminative mode: adjust, reduce, classify."""

from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Flags, Floats
from analysis.data.choices import Recipe
from analysis.methods.statistics.deflation import confounder_effects
from analysis.methods.statistics.logistic import fit_logistic
from analysis.methods.statistics.pca import principal_components
from analysis.methods.statistics.reducers import REDUCERS, Reduction


@dataclass(frozen=True)
class Discriminant:
    """A fitted model, folded into linear functions of a raw shape and raw confounders.

    Attributes
    ----------
    weights : (n_coords,)
        Weights score subjects. To draw the mode, use `step`.
    analysed : (n, n_coords)
        The training shapes as the reducer saw them: centred, and deflated if asked.
    """

    weights: Floats
    mean_shape: Floats
    mean_confounders: Floats
    score_correction: Floats
    score_sd: float
    confounder_weights: Floats
    intercept: float
    analysed: Floats
    reduction: Reduction

    def log_odds(self, shapes: Floats, confounders: Floats) -> Floats:
        of_confounders = (confounders - self.mean_confounders) @ self.confounder_weights
        return (shapes - self.mean_shape) @ self.weights + of_confounders + self.intercept

    def scores(self, shapes: Floats, confounders: Floats) -> Floats:
        """The shape's score less what the confounders explain, in SD of the training scores."""
        expected = (confounders - self.mean_confounders) @ self.score_correction
        return ((shapes - self.mean_shape) @ self.weights - expected) / self.score_sd

    def step(self) -> Floats:
        """The change of shape along the standardised pattern that raises the score by one SD."""
        axes, variances = self.reduction.principal or principal_components(self.analysed)
        # Stay in the principal axes: the covariance itself can take gigabytes.
        pattern = (np.sqrt(variances) * (axes @ self.weights)) @ axes
        return pattern * self.score_sd / (pattern @ self.weights or 1.0)


def standardised(confounders: Floats) -> tuple[Floats, Floats]:
    """The z-scores of each term, and the SDs that they were divided by."""
    spread = confounders.std(axis=0, ddof=1)
    spread[spread < 1e-9] = 1
    return (confounders - confounders.mean(axis=0)) / spread, spread


def fit_discriminant(
    shapes: Floats, confounders: Floats, is_case: Flags, recipe: Recipe
) -> Discriminant:
    """Fit on shapes (n, n_coords) and confounders (n, n_terms)."""
    terms, spread = standardised(confounders)
    mean_shape = shapes.mean(axis=0)
    analysed = shapes - mean_shape
    deflate = recipe.adjustment in ("deflation", "both")
    covariates = terms if recipe.adjustment in ("covariate", "both") else terms[:, :0]

    effects = np.zeros((terms.shape[1], shapes.shape[1]))
    if deflate:
        fitted_on, components = recipe.deflation_fit, recipe.deflation_components
        effects = confounder_effects(analysed, terms, is_case, fitted_on, components)
    elif recipe.adjustment == "covariate":
        effects = confounder_effects(analysed, terms, is_case)

    def reduce(centred: Floats) -> Reduction:
        return REDUCERS[recipe.reducer](centred, is_case - is_case.mean(), recipe)

    reduction = None if deflate else reduce(analysed)
    # The logistic step can't turn a single direction, so there covariates must act beforehand.
    if reduction is None or (len(reduction.basis) == 1 and covariates.size):
        deflate = True
        analysed -= terms @ effects
        reduction = reduce(analysed)

    reduced = analysed @ reduction.basis.T
    # One scale for all components keeps their variances' order, and makes the penalty unit-free.
    scale = np.sqrt(reduced.var(axis=0, ddof=1).mean()) if reduced.size else 1.0
    coefficients, intercept = fit_logistic(np.column_stack([reduced / scale, covariates]), is_case)
    of_shape, of_covariates = np.split(coefficients, [len(reduction.basis)])
    weights = of_shape @ reduction.basis / scale

    explained = effects @ weights
    scores = analysed @ weights - (0 if deflate else terms @ explained)
    of_terms = of_covariates if covariates.size else np.zeros(terms.shape[1])
    return Discriminant(
        weights=weights,
        mean_shape=mean_shape,
        mean_confounders=confounders.mean(axis=0),
        score_correction=explained / spread,
        score_sd=float(scores.std(ddof=1)) or 1.0,
        confounder_weights=(of_terms - (explained if deflate else 0)) / spread,
        intercept=intercept,
        analysed=analysed,
        reduction=reduction,
    )

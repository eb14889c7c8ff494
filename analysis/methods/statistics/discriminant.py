"""The one fit of a discriminative mode: adjust, reduce, then classify or regress."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.data.arrays import Flags, Floats, Outcome
from analysis.data.choices import DeflationFit, Divergence, Recipe
from analysis.methods.statistics.deflation import confounder_effects
from analysis.methods.statistics.imca import imca_directions
from analysis.methods.statistics.pca import CentredShapes
from analysis.methods.statistics.reducers import INDICES, REDUCERS, Reduction, whitening
from analysis.methods.statistics.ridge import fit_ridge


@dataclass(frozen=True)
class Discriminant:
    """A fitted model, folded into linear functions of a raw shape and raw confounders.

    Attributes
    ----------
    weights : (n_coords,)
        Weights score subjects. To draw the mode, use `step`.
    analysed
        The training shapes as the reducer saw them: centred, and deflated if asked.
    """

    weights: Floats
    mean_shape: Floats
    mean_confounders: Floats
    score_correction: Floats
    score_sd: float
    confounder_weights: Floats
    intercept: float
    analysed: CentredShapes
    reduction: Reduction

    def predict(self, shapes: Floats, confounders: Floats) -> Floats:
        """The log-odds of being a case, or a continuous outcome's value."""
        of_confounders = (confounders - self.mean_confounders) @ self.confounder_weights
        return (shapes - self.mean_shape) @ self.weights + of_confounders + self.intercept

    def scores(self, shapes: Floats, confounders: Floats) -> Floats:
        """The shape's score less what the confounders explain, in SD of the training scores."""
        expected = (confounders - self.mean_confounders) @ self.score_correction
        return ((shapes - self.mean_shape) @ self.weights - expected) / self.score_sd

    def step(self) -> Floats:
        """The change of shape along the standardised pattern that raises the score by one SD."""
        return self.score_sd * self._per_unit(power=0.5)

    def likeliest_step(self) -> Floats:
        """The change of least Mahalanobis length that raises the prediction by one unit."""
        return self._per_unit(power=1)

    def further_steps(self, is_case: Flags, kind: Divergence, count: int) -> list[Floats]:
        """One SD along each of IMCA's further modes, which are orthogonal to the first."""
        to_scores = whitening(self.analysed)
        directions = imca_directions(self.analysed.values @ to_scores.T, is_case, kind, 1 + count)
        return [
            replace(self, weights=own, score_sd=1.0).step() for own in directions[1:] @ to_scores
        ]

    def _per_unit(self, power: float) -> Floats:
        axes, variances = self.analysed.principal(self.reduction.principal_count)
        # Stay in the principal axes: the covariance itself can take gigabytes.
        pattern = (variances**power * (axes @ self.weights)) @ axes
        return pattern / (pattern @ self.weights or 1.0)


class Training:
    """One set of training rows. Fits of several recipes share its deflations and decompositions."""

    def __init__(self, shapes: Floats, confounders: Floats, outcome: Outcome) -> None:
        self._outcome, self._centred_outcome = outcome, outcome - outcome.mean()
        self._mean_shape, self._mean_confounders = shapes.mean(axis=0), confounders.mean(axis=0)
        self._spread = confounders.std(axis=0, ddof=1)
        self._spread[self._spread < 1e-9] = 1
        self._terms = (confounders - self._mean_confounders) / self._spread
        self._plain = CentredShapes(shapes - self._mean_shape)
        self._deflations: dict[tuple[DeflationFit, int | None], tuple[Floats, CentredShapes]] = {}

    def fit(self, recipe: Recipe) -> Discriminant:
        terms, reduce = self._terms, REDUCERS[recipe.reducer]
        deflate = recipe.adjustment in ("deflation", "both")
        covariates = terms if recipe.adjustment in ("covariate", "both") else terms[:, :0]
        effects, deflated = np.zeros((terms.shape[1], len(self._mean_shape))), self._plain
        if recipe.adjustment != "none":
            how = (
                (recipe.deflation_fit, recipe.deflation_components) if deflate else ("within", None)
            )
            effects, deflated = self._deflation(*how)

        deflate |= recipe.reducer in INDICES and covariates.size > 0
        reduction = None if deflate else reduce(self._plain, self._centred_outcome, recipe)
        # The last step can't turn a single direction, so there covariates must act beforehand.
        if reduction is None or (len(reduction.basis) == 1 and covariates.size):
            deflate, reduction = True, reduce(deflated, self._centred_outcome, recipe)
        analysed = deflated if deflate else self._plain

        reduced = analysed.values @ reduction.basis.T
        # One scale for all components keeps their variances' order, and the penalty unit-free.
        scale = np.sqrt(np.vdot(reduced, reduced) / (len(reduced) - 1) / (reduced.shape[1] or 1))
        coefficients, intercept = fit_ridge(
            np.hstack([reduced / (scale or 1), covariates]), self._outcome
        )
        of_shape, of_covariates = np.split(coefficients, [len(reduction.basis)])
        weights = of_shape @ reduction.basis / (scale or 1)

        explained, scores = effects @ weights, deflated.values @ weights
        of_terms = of_covariates if covariates.size else np.zeros(terms.shape[1])
        return Discriminant(
            weights=weights,
            mean_shape=self._mean_shape,
            mean_confounders=self._mean_confounders,
            score_correction=explained / self._spread,
            score_sd=float(np.sqrt(scores @ scores / (len(scores) - 1))) or 1.0,
            confounder_weights=(of_terms - (explained if deflate else 0)) / self._spread,
            intercept=intercept,
            analysed=analysed,
            reduction=reduction,
        )

    def baseline(self, confounders: Floats) -> Floats:
        """What a model of the confounders alone predicts for these other rows."""
        coefficients, intercept = fit_ridge(self._terms, self._outcome)
        return (confounders - self._mean_confounders) / self._spread @ coefficients + intercept

    def _deflation(
        self, fitted_on: DeflationFit, components: int | None
    ) -> tuple[Floats, CentredShapes]:
        if (fitted_on, components) not in self._deflations:
            plain, terms = self._plain.values, self._terms
            effects = confounder_effects(plain, terms, self._outcome, fitted_on, components)
            deflated = self._plain
            if terms.size:
                explained = terms @ effects
                deflated = CentredShapes(np.subtract(plain, explained, out=explained))
            self._deflations[fitted_on, components] = effects, deflated
        return self._deflations[fitted_on, components]

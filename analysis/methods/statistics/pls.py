"""Partial least squares, with NIPALS's solution computed from cross-products."""

from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Floats


@dataclass(frozen=True)
class PLS:
    """One column a component.

    Attributes
    ----------
    weights : (n_predictors, k)
        Orthonormal.
    rotations : (n_predictors, k)
        `predictors @ rotations` are the scores.
    response_loadings : (n_responses, k)
    """

    weights: Floats
    rotations: Floats
    response_loadings: Floats

    @property
    def coefficients(self) -> Floats:
        return self.rotations @ self.response_loadings.T


def fit_pls(predictors: Floats, responses: Floats, count: int) -> PLS:
    """Fit centred responses (n, n_responses). It stops early once nothing is left to explain."""
    cross = predictors.T @ responses
    weights, rotations, loadings = np.zeros((3, predictors.shape[1], count))
    response_loadings = np.zeros((responses.shape[1], count))
    exhausted = 1e-10 * np.linalg.norm(cross)
    done = 0
    while done < count and np.linalg.norm(cross) > exhausted:
        single = cross.shape[1] == 1
        weight = cross[:, 0] if single else np.linalg.svd(cross, full_matrices=False)[0][:, 0]
        weights[:, done] = weight = weight / np.linalg.norm(weight)
        rotations[:, done] = rotation = weight - rotations @ (loadings.T @ weight)
        scores = predictors @ rotation
        spread = scores @ scores
        loadings[:, done] = scores @ predictors / spread
        response_loadings[:, done] = rotation @ cross / spread
        cross = cross - spread * np.outer(loadings[:, done], response_loadings[:, done])
        done += 1
    return PLS(weights[:, :done], rotations[:, :done], response_loadings[:, :done])

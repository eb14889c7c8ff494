import numpy as np
import pytest
from scipy.stats import gaussian_kde

from analysis.methods.statistics.imca import divergence, imca_directions, lda_direction

IS_CASE = np.arange(400) < 120
KINDS = ["kl", "bhattacharyya"]


def projection(seed):
    return (
        np.random.default_rng(seed).standard_normal(400) * np.where(IS_CASE, 1.15, 1)
        + 0.6 * IS_CASE
    )


@pytest.mark.parametrize("kind", KINDS)
def test_the_objective_is_that_of_direct_kernel_estimates(kind):
    z, grid = projection(0), np.linspace(-7, 8, 3001)
    p, q = (
        gaussian_kde(z[own], 1.144 * own.sum() ** -0.2)(grid) * (grid[1] - grid[0])
        for own in (IS_CASE, ~IS_CASE)
    )
    direct = (p - q) @ np.log(p / q) if kind == "kl" else -np.log(np.sqrt(p * q).sum())
    assert divergence(z, IS_CASE, kind)[0] == pytest.approx(direct, rel=0.005)


@pytest.mark.parametrize("kind", KINDS)
def test_the_gradient_is_that_of_finite_differences(kind):
    z = projection(1)
    nudges = 1e-4 * np.eye(len(z))
    numeric = [
        (divergence(z + own, IS_CASE, kind)[0] - divergence(z - own, IS_CASE, kind)[0]) / 2e-4
        for own in nudges
    ]
    assert np.linalg.norm(divergence(z, IS_CASE, kind)[1] - numeric) < 0.02 * np.linalg.norm(
        numeric
    )


def test_it_improves_on_lda_and_further_modes_are_orthogonal():
    scores = np.random.default_rng(2).standard_normal((400, 6))
    scores[IS_CASE] = scores[IS_CASE] * [1, 2, 1, 1, 1, 1] + [1.5, 0.5, 0, 0, 0, 0]
    scores = (scores - scores.mean(axis=0)) / scores.std(axis=0)
    directions = imca_directions(scores, IS_CASE, "kl", 3)
    lda = lda_direction(scores, IS_CASE - IS_CASE.mean())
    ours, theirs = (divergence(scores @ own, IS_CASE, "kl")[0] for own in (directions[0], lda))
    assert ours > theirs
    assert directions @ directions.T == pytest.approx(np.eye(3), abs=1e-8)

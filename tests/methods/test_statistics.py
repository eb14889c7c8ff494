import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import ttest_ind
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss as peer_log_loss
from sklearn.metrics import roc_auc_score

from analysis.methods.statistics.contrast import Contrast
from analysis.methods.statistics.discriminant import Training
from analysis.methods.statistics.pca import principal_components
from analysis.methods.statistics.ridge import fit_ridge
from analysis.methods.statistics.validation import (
    auc,
    cross_validate,
    losses,
    optimism,
    stratified_folds,
)
from cohortshape import ModeSpec


def confounded(count=60, coords=90, seed=0, effect=1.0):
    rng = np.random.default_rng(seed)
    is_case = np.arange(count) % 3 == 0
    confounders = rng.standard_normal((count, 2)) * (10, 0.1) + np.outer(is_case, (6, -0.05))
    shapes = rng.standard_normal((count, coords)) / np.arange(1, coords + 1) ** 0.5
    shapes += confounders / (10, 0.1) @ rng.normal(0, 0.3, (2, coords))
    return shapes + effect * np.outer(is_case, rng.normal(0, 0.1, coords)), confounders, is_case


def fit_discriminant(shapes, confounders, outcome, how):
    return Training(shapes, confounders, outcome).fit(how)


def recipe(**settings):
    return ModeSpec("group", **settings).recipe


@pytest.mark.parametrize(("count", "coords"), [(30, 80), (80, 30), (450, 500), (600, 450)])
def test_pca_equals_scikit_learns(count, coords):
    shapes = confounded(count, coords)[0]
    axes, variances = principal_components(shapes - shapes.mean(axis=0), 8)
    peer = PCA(8, svd_solver="full").fit(shapes)
    assert variances == pytest.approx(peer.explained_variance_)
    assert np.abs(axes @ peer.components_.T) == pytest.approx(np.eye(8), abs=1e-6)


@pytest.mark.parametrize("separation", [0, 1, 30])
def test_logistic_regression_equals_scikit_learns(separation):
    shapes, _, is_case = confounded(coords=4)
    shapes[:, 0] += separation * is_case
    coefficients, intercept = fit_ridge(shapes, is_case)
    peer = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(shapes, is_case)
    assert [*coefficients, intercept] == pytest.approx([*peer.coef_[0], *peer.intercept_], abs=1e-6)


def textbook_log_odds(shapes, confounders, is_case, train, reducer, adjustment):
    terms = (confounders - confounders[train].mean(0)) / confounders[train].std(0, ddof=1)
    if adjustment in ("deflation", "both"):
        design = sm.add_constant(np.column_stack([is_case, terms]))
        shapes = shapes - terms @ np.linalg.lstsq(design[train], shapes[train])[0][2:]
    if reducer != "pls":
        shapes = (
            PCA(5 if reducer == "pca" else 20, svd_solver="full")
            .fit(shapes[train])
            .transform(shapes)
        )
    if reducer != "pca":
        weights = (
            PLSRegression(3, scale=False, tol=1e-20).fit(shapes[train], is_case[train]).x_weights_
        )
        shapes = (shapes - shapes[train].mean(0)) @ np.linalg.qr(weights)[0]
    features = shapes / np.sqrt(shapes[train].var(0, ddof=1).mean())
    if adjustment in ("covariate", "both"):
        features = np.column_stack([features, terms])
    model = LogisticRegression(solver="newton-cholesky", tol=1e-12)
    return model.fit(features[train], is_case[train]).decision_function(features[~train])


@pytest.mark.parametrize("reducer", ["pca", "pls", "pca_pls"])
@pytest.mark.parametrize("adjustment", ["none", "covariate", "deflation", "both"])
def test_validation_in_few_dimensions_equals_the_textbook_pipeline(reducer, adjustment):
    shapes, confounders, is_case = confounded()
    centred = shapes - shapes.mean(axis=0)
    coordinates = centred @ principal_components(centred)[0].T
    folds = stratified_folds(is_case, 5, np.random.default_rng(0))
    held_out = cross_validate(
        coordinates, confounders, is_case, [recipe(reducer=reducer, adjustment=adjustment)], folds
    )
    for fold in range(5):
        expected = textbook_log_odds(
            shapes, confounders, is_case, folds != fold, reducer, adjustment
        )
        assert held_out.predictions[0, folds == fold] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("reducer", ["pca", "pls", "pca_pls"])
def test_the_step_follows_the_standardised_pattern_and_moves_the_score_by_one_sd(reducer):
    shapes, confounders, is_case = confounded()
    model = fit_discriminant(shapes, confounders, is_case, recipe(reducer=reducer))
    values, vectors = np.linalg.eigh(np.cov(shapes.T))
    pattern = vectors @ (np.sqrt(values.clip(0)) * (vectors.T @ model.weights))
    step, scores = model.step(), model.scores(shapes, confounders)
    assert step / np.linalg.norm(step) == pytest.approx(pattern / np.linalg.norm(pattern), abs=1e-6)
    assert scores.std(ddof=1) == pytest.approx(1)
    assert model.scores(shapes + step, confounders) - scores == pytest.approx(1)


@pytest.mark.parametrize("adjustment", ["covariate", "deflation", "both"])
def test_an_adjusted_score_does_not_follow_a_confounder_within_groups(adjustment):
    shapes, confounders, is_case = confounded()
    model = fit_discriminant(shapes, confounders, is_case, recipe(adjustment=adjustment))
    design = sm.add_constant(np.column_stack([is_case, confounders]))
    assert sm.OLS(model.scores(shapes, confounders), design).fit().params[2:] == pytest.approx(
        0, abs=1e-9
    )


def test_covariates_turn_even_a_single_direction():
    shapes, confounders, is_case = confounded(300)
    steps = {
        adjustment: fit_discriminant(
            shapes,
            confounders,
            is_case,
            recipe(reducer="pls", pls_components=1, adjustment=adjustment),
        ).step()
        for adjustment in ("none", "covariate", "deflation")
    }
    assert steps["covariate"] == pytest.approx(steps["deflation"])
    assert np.corrcoef(steps["covariate"], steps["none"])[0, 1] < 0.7


def test_auc_and_log_loss_equal_scikit_learns_with_ties():
    shapes, _, is_case = confounded()
    log_odds = (shapes[:, 0] + is_case).round()
    assert auc(is_case, log_odds) == pytest.approx(roc_auc_score(is_case, log_odds))
    assert losses(is_case, log_odds).mean() == pytest.approx(
        peer_log_loss(is_case, 1 / (1 + np.exp(-log_odds)))
    )


def test_the_difference_and_its_error_equal_statsmodels():
    shapes, confounders, is_case = confounded(3000, 2)
    contrast = Contrast.of(is_case, confounders)
    peer = sm.OLS(shapes[:, 0], sm.add_constant(np.column_stack([is_case, confounders]))).fit(
        cov_type="HC2"
    )
    assert contrast.difference(shapes)[0] == pytest.approx(peer.params[1])
    assert contrast.margin(shapes)[0] == pytest.approx(1.96 * peer.bse[1], rel=2e-3)


def test_for_equal_groups_without_confounders_the_interval_is_students():
    values, is_case = confounded(12, 1)[0], np.arange(12) < 6
    low, high = ttest_ind(values[is_case, 0], values[~is_case, 0]).confidence_interval()
    assert Contrast.of(is_case, np.empty((12, 0))).margin(values)[0] == pytest.approx(
        (high - low) / 2
    )


def test_tests_and_intervals_hold_their_level_when_a_small_group_is_noisy():
    rng = np.random.default_rng(1)
    rejected, covered = [], []
    for _ in range(500):
        is_case = np.arange(60) < 12
        confounders = rng.standard_normal((60, 2)) + is_case[:, None]
        noise = (
            rng.standard_normal((60, 10)) / np.arange(1, 11) * np.where(is_case, 2.5, 1)[:, None]
        )
        shapes = confounders @ rng.standard_normal((2, 10)) + noise
        contrast = Contrast.of(is_case, confounders)
        rejected.append(contrast.global_p_value(shapes, 199, rng) <= 0.05)
        covered.append(abs(contrast.difference(shapes)[0]) < contrast.margin(shapes)[0])
    assert 0.015 < np.mean(rejected) < 0.07
    assert 0.92 < np.mean(covered) < 0.98


def test_picking_the_best_of_many_useless_models_is_corrected_to_chance():
    rng = np.random.default_rng(0)
    picked, corrected = [], []
    for _ in range(20):
        is_case, predictions = np.arange(80) < 40, rng.standard_normal((40, 80))
        best = auc(is_case, predictions[losses(is_case, predictions).mean(axis=1).argmin()])
        picked.append(best)
        corrected.append(best - optimism(is_case, predictions, rng)[1])
    assert np.mean(picked) > 0.6
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.04)

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from analysis.data.families import family_of
from analysis.methods.radiomics.classifiers import BOOSTING, CLASSIFIERS
from analysis.methods.radiomics.deviance import partition_deviance
from analysis.methods.radiomics.filters import independent, uncorrelated
from analysis.methods.radiomics.forest import draw_bags, grow_forests
from analysis.methods.radiomics.icc import icc, icc_interval, is_repeatable, reading_noise
from analysis.methods.radiomics.permutation import held_out_agreement
from analysis.methods.radiomics.picking import corrected_auc, fold_aucs, mean_roc
from analysis.methods.radiomics.preparation import SELECTORS, Protocol, Rows, prepare
from analysis.methods.radiomics.training import TrainingSet
from analysis.methods.statistics.validation import stratified_folds
from analysis.methods.threads import threads_for

KINDS = ("agreement", "consistency")
# Shrout and Fleiss's six targets and four judges.
JUDGED = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float
)[..., None]


@pytest.fixture(autouse=True)
def _one_thread():
    with threads_for(0):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def protocol(approach="original"):
    return Protocol(approach, False, "agreement", 3)


def training_rows(rng, count=50, columns=80):
    is_case = np.arange(count) % 2 == 0
    values = rng.standard_normal((count, columns)) + rng.standard_normal((count, 1))
    values[:, :3] += is_case[:, None]
    return Rows((values - values.mean(0)) / values.std(0), is_case, np.arange(count))


@pytest.mark.parametrize("kind", KINDS)
def test_iccs_and_their_intervals_equal_irr(shared, kind):
    folder = shared / "reference" / "icc"
    peer = json.loads((folder / "irr.json").read_text())
    table = pd.read_csv(folder / "features.csv").sort_values(["subject", "repeat_no"])
    ratings = pd.read_csv(folder / "ratings.csv").to_numpy(float)[..., None]
    for readings, known in [
        (table.iloc[:, 2:].to_numpy().reshape(40, 3, -1), peer["features_3_repeats"].values()),
        (ratings, [peer["ratings"]]),
    ]:
        expected = [[own[kind]["icc"], *own[kind]["ci95"]] for own in known]
        found = np.vstack([icc(readings, kind), icc_interval(readings, kind)]).T
        np.testing.assert_allclose(found, expected, atol=1e-9)


def test_iccs_equal_the_textbook_example():
    assert [icc(JUDGED, kind)[0] for kind in KINDS] == pytest.approx([0.29, 0.71], abs=0.005)


def test_an_icc_uses_each_features_complete_subjects_and_is_undefined_for_a_constant():
    columns = [JUDGED, JUDGED, np.full_like(JUDGED, 0.1), JUDGED[:, :1].repeat(4, 1), JUDGED]
    readings = np.concatenate(columns, axis=2)
    readings[0, 2, 1] = readings[:4, 0, 4] = np.nan
    expected = [icc(JUDGED, "agreement")[0], icc(JUDGED[1:], "agreement")[0], np.nan, 1, np.nan]
    np.testing.assert_allclose(icc(readings, "agreement"), expected)
    assert icc_interval(readings, "agreement")[:, 3].tolist() == [1, 1]


def test_the_icc_filter_asks_every_two_readings_to_agree(rng):
    readings = rng.standard_normal((40, 1, 2)) + 0.1 * rng.standard_normal((40, 3, 2))
    readings[:, 2, 1] += 2
    assert is_repeatable(readings[:, :2], "agreement").tolist() == [True, True]
    assert is_repeatable(readings, "agreement").tolist() == [True, False]
    assert is_repeatable(readings, "consistency").tolist() == [True, True]


@pytest.mark.parametrize("name", ["planted", "narrow", "wide"])
def test_the_filters_remove_what_caret_does(shared, name):
    folder = shared / "reference" / "filters"
    peer = json.loads((folder / f"{name}.json").read_text())
    values = pd.read_csv(folder / f"{name}.csv").to_numpy(float)
    for case in peer["correlation"]:
        assert set(np.flatnonzero(~uncorrelated(values, case["cutoff"]))) == set(case["caret_fast"])
    standardised = (values - values.mean(0)) / values.std(0)
    for key, own in {"lincomb_raw": values, "lincomb_standardised": standardised}.items():
        assert set(np.flatnonzero(~independent(own))) == set(peer[key]["remove"])


def test_the_filters_find_planted_redundancy_in_a_wide_table(rng):
    values = rng.standard_normal((60, 1200))
    values[:, 2], values[:, 1100] = values[:, 0] - values[:, 1], -2 * values[:, 5]
    assert np.flatnonzero(~uncorrelated(values, 0.95)).tolist() == [5]
    assert np.flatnonzero(independent(values)).tolist() == [0, 1, *range(3, 61)]


def test_dafit_makes_two_copies_with_the_noise_of_the_pooled_differences(rng):
    readings = 5 * rng.standard_normal((2000, 1, 2)) + rng.normal(0, [0.5, 2], (2000, 3, 2))
    readings[1000:, 1:] = np.nan
    pooled = np.vstack(
        [readings[:1000, a] - readings[:1000, b] for a, b in [(0, 1), (0, 2), (1, 2)]]
    )
    np.testing.assert_allclose(reading_noise(readings), pooled.std(0, ddof=1))
    design = prepare(readings, np.arange(2000) < 900, protocol("dafit"), rng)
    added = (
        design.rows.values - design(readings[design.rows.subjects, 0])
    ) * design.scaling.deviations
    assert np.bincount(design.rows.subjects).tolist() == [2] * 2000
    np.testing.assert_allclose(added.std(0), pooled.std(0), rtol=0.05)
    np.testing.assert_allclose(added.mean(0), 0, atol=0.15)


@pytest.mark.parametrize("selector", SELECTORS)
def test_a_design_takes_anyone_the_way_its_training_rows_went(rng, selector):
    rows = training_rows(rng)
    readings = 3 * rows.values[:, None] + 7
    readings[:, 0, 0], readings[:30, 0, 1], readings[:5, 0, 2] = 1, np.nan, np.nan
    full = prepare(readings, rows.is_case, protocol(), rng)
    design = SELECTORS[selector](full, protocol())
    assert full.scaling.columns.tolist() == list(range(2, 80))
    np.testing.assert_allclose(design(readings[:, 0]), design.rows.values, atol=1e-9)


def _sparse(share):
    return lambda own: LogisticRegression(
        C=1 / (50 * own["penalty"]), l1_ratio=share, solver="saga", tol=1e-5, max_iter=20_000
    )


PEERS = {
    "linear": lambda own: LinearRegression(),
    "ridge": lambda own: LogisticRegression(C=own["cost"] / 80, tol=1e-9, max_iter=1000),
    "lasso": _sparse(1),
    "elastic_net": _sparse(0.5),
    "svm_poly": lambda own: SVC(
        C=own["cost"], kernel="poly", degree=own["degree"], gamma="auto", coef0=1
    ),
    "svm_rbf": lambda own: SVC(C=own["cost"], gamma=own["gamma"] / 80),
    "boosting": lambda own: GradientBoostingClassifier(
        n_estimators=own["trees"], max_depth=own["depth"], random_state=0, **BOOSTING
    ),
}


@pytest.mark.parametrize("name", PEERS)
def test_shared_fits_equal_scikit_learns_separate_ones(rng, name):
    rows, unseen, learner = training_rows(rng), rng.standard_normal((20, 80)), CLASSIFIERS[name]
    scores = learner.fit(rows, learner.settings, 0).score(unseen)
    for own, found in zip(learner.settings, scores, strict=True):
        peer = PEERS[name](own).fit(rows.values, rows.is_case)
        expected = getattr(peer, "decision_function", peer.predict)(unseen)
        share = 0.03 if "penalty" in own else 1e-4
        np.testing.assert_allclose(found, expected, atol=share * np.abs(expected).max() + 1e-3)


def test_logistic_regression_reaches_its_optimum_on_nearly_separable_groups():
    learner, is_case = CLASSIFIERS["logistic"], np.arange(48) < 22
    # On these cohorts, full Newton steps run away.
    for seed in (68, 1050, 1126):
        values = np.random.default_rng(seed).standard_normal((48, 12)) + 0.55 * is_case[:, None]
        rows = Rows(values - values.mean(0), is_case, np.arange(48))
        chance = expit(learner.fit(rows, learner.settings, 0).score(rows.values)[0])
        assert np.abs((chance - is_case) @ rows.scores).max() < 0.01


def test_a_tree_splits_where_scikit_learns_does(rng):
    for _ in range(10):
        values = rng.standard_normal((200, 4)).round(1)
        is_case = rng.random(200) < expit(2 * values[:, 1] - values[:, 2])
        forest = grow_forests(values, is_case, np.ones((1, 200), bool), [4], rng)[0]
        tree = forest.groves[0]
        peer = DecisionTreeClassifier(max_depth=1).fit(values, is_case).tree_
        assert tree.features[0] == peer.feature[0]
        assert tree.thresholds[0] == pytest.approx(peer.threshold[0], abs=1e-6)
        np.testing.assert_allclose(tree.shares[1:3], peer.value[1:, 0, 1])
        np.testing.assert_array_equal(forest.votes(values)[0], is_case)


def test_a_forest_learns_an_interaction_and_ends_on_rows_that_cannot_be_parted(rng):
    values = rng.standard_normal((600, 3))
    is_case = values[:, 0] * values[:, 1] > 0
    values[:10] = 0
    bags = draw_bags(is_case[:300], np.arange(300), 50, rng)
    forest = grow_forests(values[:300], is_case[:300], bags, [2], rng)[0]
    assert roc_auc_score(is_case[300:], forest.votes(values[300:]).mean(0)) > 0.97


@pytest.mark.parametrize("classifier", ["svm_rbf", "random_forest"])
def test_copies_of_a_subject_never_straddle_a_tuning_fold(rng, classifier):
    is_case, found = np.arange(80) < 40, []
    for seed in range(6):
        readings = rng.standard_normal((80, 1, 30)) + 0.01 * rng.standard_normal((80, 2, 30))
        model = TrainingSet(readings, is_case, protocol("dafit"), seed).fit("full", classifier)
        scores = model.log_odds(readings[:, 0]), model.tuning_log_odds
        found.append([roc_auc_score(is_case, own) for own in scores])
    seen, in_tuning = np.mean(found, axis=0)
    assert seen > 0.9
    assert in_tuning < 0.65


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_every_classifier_finds_an_effect_and_gives_calibrated_chances(rng, classifier):
    is_case = rng.random(1120) < 0.3
    readings = rng.standard_normal((1120, 1, 4)) + 1.5 * is_case[:, None, None] * [1, 1, 0, 0]
    model = TrainingSet(readings[:120], is_case[:120], protocol(), 0).fit("full", classifier)
    log_odds = model.log_odds(readings[120:, 0])
    assert roc_auc_score(is_case[120:], log_odds) > 0.85
    assert expit(log_odds).mean() == pytest.approx(0.3, abs=0.07)


def test_picking_the_best_of_many_is_corrected_and_a_lone_model_is_not(rng):
    is_case, found = np.arange(80) < 40, []
    folds = np.array([stratified_folds(is_case, 5, rng) for _ in range(2)])
    for _ in range(25):
        scores = rng.standard_normal((40, 1, 80)).repeat(2, axis=1)
        best = np.mean([fold_aucs(is_case, scores[:, 0], own) for own in folds], (0, 2)).max()
        found.append([best, corrected_auc(is_case, scores, folds, rng)[0]])
    best, corrected = np.mean(found, axis=0)
    assert best > 0.62
    assert corrected == pytest.approx(0.5, abs=0.04)

    scores = scores[:1] + is_case
    rows = [own == fold for own, fold in product(folds, range(5))]
    plain = np.mean([roc_auc_score(is_case[own], scores[0, 0, own]) for own in rows])
    value, low, high = corrected_auc(is_case, scores, folds, rng)
    assert value == pytest.approx(plain)
    assert low < plain < high
    assert np.trapezoid(*mean_roc(is_case, scores[0], folds)[::-1]) == pytest.approx(
        plain, abs=0.01
    )


def test_the_tests_models_equal_kernel_ridge_refitted_to_each_outcome(rng):
    rows, unseen = training_rows(rng), rng.standard_normal((15, 80))
    design = prepare(rows.values[:, None], rows.is_case, protocol(), rng)
    known, outcomes = rng.random((3, 50)), rng.random((3, 15))
    peers = KernelRidge(alpha=80), KernelRidge(kernel="rbf", gamma=1 / 160)
    expected = [
        np.corrcoef(peer.fit(design.rows.values, y - y.mean()).predict(design(unseen)), truth)[0, 1]
        for peer, (y, truth) in product(peers, zip(known, outcomes, strict=True))
    ]
    np.testing.assert_allclose(
        held_out_agreement(design, known, unseen, outcomes).ravel(), expected
    )


def test_the_partition_is_made_of_statsmodels_pseudo_r2(rng):
    confounders = rng.standard_normal((200, 2))
    score = confounders[:, 0] + rng.standard_normal(200)
    is_case = rng.random(200) < expit(score + confounders[:, 1])
    first, second, both = (
        sm.Logit(is_case, sm.add_constant(own)).fit(disp=0).prsquared
        for own in (confounders, score, np.column_stack([confounders, score]))
    )
    expected = both - second, first + second - both, both - first
    assert partition_deviance(is_case, confounders, score) == pytest.approx(expected)
    assert partition_deviance(is_case, confounders, -score) == pytest.approx((first, 0, 0))


@pytest.mark.parametrize(
    ("family", "names"),
    {
        "Histogram": "histogram_mean gradient_firstorder_Mean ih_kurt_fbn_n32 stat_mean Perc.10%",
        "Co-occurrence": "cooccurrence_sum_d1_0 wavelet-LH_glcm_Idm cm_joint_max S(1,0)Contrast",
        "Run length": "runlength_fraction_0 original_glrlm_RunEntropy rlm_sre_2d 45dgr_RLNonUni",
        "Size zone": "original_glszm_SmallAreaEmphasis szm_sze_2d",
        "Dependence": "original_gldm_DependenceEntropy ngl_lde_d1",
        "Gradient": "gradient_mean GrSkewness",
        "Autoregressive": "autoregressive_theta_1 Teta2",
        "Wavelet": "wavelet_ll_s1 WavEnLH_s-2",
        "Geometry": "geometry_area original_shape2D_Perimeter morph_volume GeoF",
        "Other": "f12 girth_cm",
    }.items(),
)
def test_families_follow_from_the_names_that_programs_give(family, names):
    assert {name: family_of(name) for name in names.split()} == dict.fromkeys(names.split(), family)

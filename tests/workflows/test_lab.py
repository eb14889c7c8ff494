from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import fisher_exact, mannwhitneyu
from sklearn.cross_decomposition import PLSRegression

import cohortshape as cs
from analysis.workflows.modes import ModeAnalysis
from tests.cohorts import EGG, FACES, blob_study, blobs
from tests.null_cohorts import error_rates

SPEC = cs.StressSpec("group", confounders=("age", "bsa", "sex"), bias_on="bmi")


def test_table_1_equals_scipys_tests(athletes):
    rows, table = cs.balance(athletes, SPEC).table, athletes.table
    ages = [table.loc[table["group"] == group, "age"] for group in ("athlete", "control")]
    pooled = np.sqrt((ages[0].var() + ages[1].var()) / 2)
    expected = [
        mannwhitneyu(*ages).pvalue,
        (ages[0].mean() - ages[1].mean()) / pooled,
        ages[0].mean(),
    ]
    assert rows.loc["age"].iloc[0][
        ["p_value", "standardised_difference", "case_mean_or_count"]
    ].tolist() == pytest.approx(expected)
    counts = table.groupby(["group", "sex"]).size().unstack()
    assert rows.loc["sex", "p_value"].tolist() == pytest.approx([fisher_exact(counts).pvalue] * 2)


def test_balance_names_what_would_trouble_a_fit():
    study = blob_study(pain=[0, 0, 0, 3, 0, 5] * 4, site=list("ABC") * 8)
    warnings = " ".join(
        cs.balance(
            study, cs.ModeSpec("group", confounders=("pain", "height", "weight", "bsa"))
        ).warnings
    )
    assert "pain gives the group away" in warnings
    assert "over 90 % of height, weight and bsa" in warnings


def test_side_by_side_shows_each_strategys_own_mode(athletes):
    found = cs.side_by_side(athletes, SPEC)
    for adjustment, response in found.to_dict()["response"].items():
        assert response == pytest.approx(
            cs.run(athletes, replace(SPEC, adjustment=adjustment)).response
        )
    assert found.unadjusted["lv_mass_g"].low < 0 < found.picture.differences["lv_mass_g"].low


def test_a_confounders_pattern_and_partial_r2_equal_least_squares():
    study, spec = blob_study(60), cs.ModeSpec("group", confounders=("age", "sex"))
    found, analysis = cs.confounder_patterns(study, spec).to_dict(), ModeAnalysis(study, spec)
    design = sm.add_constant(np.column_stack([analysis.sample.values, analysis.sample.design]))
    full, without = (
        np.linalg.lstsq(own, analysis.shapes)[1].sum() for own in (design, design[:, [0, 1, 3]])
    )
    assert found["age"]["partial_r2"] == pytest.approx(1 - full / without)
    planted = 3 * 0.004 * study.table["age"].std()
    assert found["age"]["response"]["shape_volume_ml"] == pytest.approx(100 * planted, rel=0.25)
    assert abs(found["sex=M"]["response"]["shape_volume_ml"]) < 3


def test_strategy_matters_more_than_reducer_and_a_picked_cell_is_corrected(athletes):
    found = cs.model_choice(athletes, SPEC)
    similarity = dict(
        zip(
            found.strategies,
            found.similarity[found.strategies.index(("pca_pls", "covariate"))],
            strict=True,
        )
    )
    assert similarity["pca", "covariate"] > similarity["pca_pls", "none"] + 0.05
    assert (
        found.similarity[
            found.strategies.index(("pca_pls", "deflation")),
            found.strategies.index(("pca_pls", "both")),
        ]
        > 0.99
    )
    recipe = found.best.recipe
    adopted = replace(
        SPEC,
        reducer=recipe.reducer,
        adjustment=recipe.adjustment,
        pca_components=recipe.pca_components or None,
        pls_components=recipe.pls_components or 3,
    )
    assert cs.run(athletes, adopted).held_out.to_dict() == pytest.approx(
        found.best.held_out.to_dict()
    )
    assert cs.run(athletes, replace(adopted, picked=True)).held_out.to_dict() == pytest.approx(
        found.best.corrected.to_dict()
    )
    assert found.best.corrected.log_loss > found.best.held_out.log_loss


def test_the_stress_test_reproduces_the_papers_findings(athletes):
    found = cs.stress(athletes, SPEC)
    assert (found.kept, found.of) == (19, 77)
    assert found.shift[1] > found.shift[0] + 1
    mass = {adjustment: own["lv_mass_g"] for adjustment, own in found.response.items()}
    assert mass["none"] < 0 < min(mass["covariate"], mass["deflation"], mass["both"])
    assert found.stability["none"] < min(found.stability["covariate"], found.stability["deflation"])
    kept = {fit: np.median(own) for fit, own in found.dummy_kept.items()}
    assert kept == pytest.approx({"within": 1, "controls": 1, "pooled": 0.5}, abs=0.07)
    leaner = cs.stress(athletes, replace(SPEC, downsample="cases", repeats=10))
    assert leaner.shift[1] < leaner.shift[0]


def test_deflation_takes_the_confounders_out_of_a_non_linear_embedding(athletes):
    explained = cs.embedding(athletes, SPEC).explained
    assert explained["as they are"] > 0.3 > 0.05 > explained["deflated"]


def test_the_map_finds_a_planted_bulge_and_little_else():
    rng = np.random.default_rng(0)
    table = blobs(80)[1]
    bulge = np.linalg.norm(EGG - EGG[0], axis=1) < 12
    vertices = EGG + rng.normal(0, 0.5, (80, *EGG.shape))
    vertices[1::2, bulge] *= 1.04
    found = cs.certainty(cs.Study.from_arrays(vertices, FACES, table), cs.ModeSpec("group"))
    assert (found.vertex_p[bulge] <= 0.05).all()
    assert (found.vertex_p[~bulge] <= 0.05).mean() < 0.02


def test_bootstrap_bands_are_about_as_wide_as_the_interval(athletes):
    found, row = cs.certainty(athletes, SPEC), cs.run(athletes, SPEC).difference.loc["lv_mass_g"]
    positions = cs.run(athletes, SPEC).picture.deformations["difference"].positions
    low, _, high = (
        np.interp(1, positions, own) for own in found.bands["difference"]["lv_mass_g"].values
    )
    assert high - low == pytest.approx(row["high"] - row["low"], rel=0.25)
    assert 0.9 < np.median(found.stability) < 1


def test_tests_and_intervals_hold_their_level_on_confounded_null_cohorts():
    global_test, vertex_map, coverage = error_rates(range(200))
    assert max(global_test, vertex_map) <= 0.08
    assert coverage >= 0.92
    assert error_rates(range(20), adjustment="none")[0] > 0.5


BMI = cs.ModeSpec("bmi", subgroup="group=control", reducer="pls")


def test_a_continuous_outcome_is_predicted_as_by_pls_regression(athletes):
    result, analysis = cs.run(athletes, BMI), ModeAnalysis(athletes, BMI)
    bmi, predicted = analysis.sample.values, np.empty(77)
    for fold in range(10):
        test = result.evidence.folds == fold
        peer = PLSRegression(3, scale=False).fit(analysis.shapes[~test], bmi[~test])
        predicted[test] = peer.predict(analysis.shapes[test]).ravel()
    # The unit ridge penalty shrinks the last step a little.
    assert np.corrcoef(predicted, result.scores["held_out_value"])[0, 1] > 0.99
    assert result.held_out.r2 == pytest.approx(
        1 - np.mean((predicted - bmi) ** 2) / bmi.var(), abs=0.04
    )


def test_the_shape_for_a_value_is_the_expected_one_and_the_papers_exaggerates(athletes):
    result, controls = cs.run(athletes, BMI), athletes.table["group"] == "control"
    line = np.polyfit(
        athletes.table["bmi"][controls], cs.measure(athletes)["lv_mass_g"][controls], 1
    )
    assert result.difference.loc["lv_mass_g", "change"] == pytest.approx(line[0])
    assert result.measurements_at(30)["lv_mass_g"] == pytest.approx(np.polyval(line, 30), rel=0.02)
    papers = cs.run(athletes, replace(BMI, value_shape="mahalanobis"))
    assert papers.measurements_at(30)["lv_mass_g"] > 1.1 * result.measurements_at(30)["lv_mass_g"]
    with pytest.raises(cs.InputError, match="beyond what the cohort's bmi can show"):
        result.shape_at(60)


@pytest.mark.parametrize(
    ("question", "settings", "message"),
    [
        (cs.stress, {"keep": 0.02}, "leaves 2"),
        (cs.stress, {"confounders": ()}, "at least one confounder"),
        (cs.stress, {"bias_on": "group"}, "doesn't rank the controls"),
        (cs.balance, {"outcome": "bmi"}, "needs two groups"),
        (cs.run, {"outcome": "bmi", "deflation_fit": "controls"}, "no controls"),
        (cs.run, {"subgroup": "sex"}, "COLUMN=VALUE"),
        (cs.run, {"subgroup": "group=control"}, "The group athlete has 0"),
    ],
)
def test_what_the_lab_cant_do_is_refused_with_its_cause(athletes, question, settings, message):
    with pytest.raises(cs.InputError, match=message):
        question(athletes, replace(SPEC, **settings))


@pytest.mark.parametrize(
    "question",
    ["balance", "side_by_side", "confounders", "models", "embedding", "stress"],
)
def test_each_result_survives_the_cache_and_gives_figures_and_a_report(tmp_path, question):
    workspace = cs.Workspace()
    spec = (cs.StressSpec if question == "stress" else cs.ModeSpec)(
        "group", confounders=("age", "sex")
    )
    workspace.save(blob_study(40), "a")
    first, cached = (workspace.ask("a", question, spec) for _ in range(2))
    assert cached.to_dict() == first.to_dict()
    assert bool(cs.figures(cached)) == (question != "confounders")
    assert cs.write_report(cached, tmp_path).stat().st_size > 10**6


def test_sites_have_no_order_to_unbalance_by(simulated):
    table = simulated.table.assign(site=np.array(["A", "B", "C"])[np.arange(166) % 3])
    study = cs.Study.from_arrays(simulated.vertices, simulated.faces, table)
    with pytest.raises(cs.InputError, match="site doesn't rank"):
        cs.stress(study, replace(SPEC, bias_on="site"))


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("patient", [f"Jones{number // 3}" for number in range(24)]),
        ("comment", ["Jones moved", "Dr Jones", "late", "noisy", "twin of Jones", *[""] * 19]),
    ],
)
def test_balance_lists_no_column_of_names_or_remarks_unless_it_is_chosen(tmp_path, column, cells):
    study = blob_study(**{column: cells})
    found = cs.balance(study, cs.ModeSpec("group"))
    assert "Jones" not in cs.write_report(found, tmp_path).read_text("utf-8")
    assert any(column in warning for warning in found.warnings)
    chosen = cs.balance(study, cs.ModeSpec("group", confounders=(column,)))
    assert 0 < chosen.table.loc[column, "p_value"].iloc[0] <= 1

from dataclasses import replace

import numpy as np

import cohortshape as cs
from analysis.figures.compare import present_comparison
from analysis.workflows.radiomics.grid import prepare_radiomics
from analysis.workflows.radiomics.score import texture_score
from tests.workflows.radiomics.common import (
    LEAST,
    with_features,
)


def test_a_texture_score_joins_the_comparison_of_models(hearts):
    found = cs.compare(hearts, cs.CompareSpec("group", confounders="age", folds=3))
    table, shown = found.table, present_comparison(found)
    assert table.loc["Texture", "held_out_auc"] > 0.9 > table.loc["Baseline", "held_out_auc"]
    assert shown.finding.startswith("For athlete (")
    assert "The baseline, age alone, gives" in shown.finding
    assert "Texture adds to the baseline with volumes and mass (p ≤ 0.001)" in shown.finding
    assert "e+" not in str(shown.panels["in_sample"].table)
    colours = [trace["line"]["color"] for trace in shown.panels["roc"].figure["data"]]
    assert len(set(colours)) == len(colours)


def test_features_that_only_measure_size_add_to_the_baseline_but_not_to_the_volumes(hearts):
    (own,), spec = hearts.features, cs.CompareSpec("group", confounders=("bsa", "sex"), folds=3)
    mass = cs.measure(hearts)[["lv_mass_g"]].to_numpy()
    values = np.random.default_rng(1).normal(mass, 0.3 * mass.std(), own.values.shape)
    values[:, :3] = own.values[:, :3]
    names = ("area_1", "area_2", "area_3", *own.names[3:])
    study = with_features(hearts, lambda own: replace(own, names=names, values=values))
    texture = cs.compare(study, spec).to_dict()["texture"]
    assert texture["families"] == {"Other": 27}
    assert (
        texture["adds_p_values"]["Baseline"] < 0.05 < texture["adds_p_values"]["Volumes and mass"]
    )
    geometry = cs.compare(study, replace(spec, families="geometry")).table
    assert ("Features" in geometry.index, "Texture" in geometry.index) == (True, False)


def test_a_texture_score_never_sees_its_own_folds_outcomes(study):
    plan = prepare_radiomics(study, replace(LEAST, confounders="age"))
    folds, features = plan.folds[0], plan.readings.values[:, :1]
    before, after = (
        texture_score(features, own, [plan.sample.design], folds, 0).log_odds[0]
        for own in (plan.is_case, plan.is_case ^ (folds == 0))
    )
    np.testing.assert_array_equal(before == after, folds == 0)

from dataclasses import replace

import numpy as np
import pytest

import cohortshape as cs
from analysis.errors import InputError
from analysis.figures.radiomics.grid import present_radiomics
from analysis.methods.radiomics.picking import fold_aucs
from analysis.report.radiomics_methods import grid_methods
from analysis.workflows.radiomics.grid import prepare_radiomics, radiomics
from tests.feature_cohorts import feature_study
from tests.workflows.radiomics.common import (
    CONFOUNDERS,
    LEAST,
    with_features,
)


def test_a_proxy_for_the_confounders_tells_the_groups_apart_but_adds_nothing():
    spec = replace(LEAST, confounders=CONFOUNDERS)
    results = [radiomics(feature_study(seed, features=20, proxy=1), spec) for seed in range(12)]
    assert sum(own.permutation.p_value <= 0.05 for own in results) >= 10
    assert sum(own.adds_p_value <= 0.05 for own in results) <= 2


def test_the_confounders_alone_are_scored_on_the_same_folds():
    study = feature_study(features=6, proxy=1)
    spec = replace(LEAST, confounders="age", repeats=2)
    result, plan = radiomics(study, spec), prepare_radiomics(study, spec)
    age = study.table.loc[list(plan.sample.ids), "age"].to_numpy()
    expected = np.mean([fold_aucs(plan.is_case, age[None], folds) for folds in plan.folds])
    assert result.to_dict()["held_out"]["confounders_auc"] == pytest.approx(expected)
    assert f"age alone gives {expected:.2f}" in present_radiomics(result).finding


def test_a_contrast_of_correlated_confounders_gets_its_full_auc(study):
    size = 10 * study.table["age"]
    table = study.table.assign(one=size, other=size + (study.table["group"] == "case"))
    table["other"] += 0.2 * study.table["bmi"]
    result = radiomics(replace(study, table=table), replace(LEAST, confounders=("one", "other")))
    assert result.confounders_auc > 0.99
    assert "little power" in result.notes[0]


def test_a_confounder_that_separates_the_groups_leaves_the_aucs_but_no_test(study):
    table = study.table.assign(volume=study.table["age"] + 9 * (study.table["group"] == "case"))
    result = radiomics(replace(study, table=table), replace(LEAST, confounders=("bmi", "volume")))
    assert (result.auc, result.confounders_auc) == (radiomics(study, LEAST).auc, 1)
    assert result.adds_p_value is None
    assert "separated by volume, so the test of added value can't be made" in result.notes[0]
    assert "can't be tested" in present_radiomics(result).finding
    assert "Added value was not tested" in grid_methods(result)[-1]


def test_the_outcome_and_confounders_come_from_the_features_and_are_none(study):
    def with_columns(own):
        table = study.table.loc[list(own.ids)]
        values = np.column_stack([own.values, table["group"] == "case", table["age"]])
        return replace(own, names=(*own.names, "Target", "Age"), values=values)

    mixed = with_features(study, with_columns)
    bare = replace(mixed, table=study.table[[]])
    result = radiomics(bare, replace(LEAST, outcome="target", confounders="age"))
    expected = radiomics(study, replace(LEAST, confounders="age"))
    assert (result.features, result.auc) == (expected.features, expected.auc)
    assert result.adds_p_value == expected.adds_p_value
    assert "don't overlap at all in lv: Target" in prepare_radiomics(mixed, LEAST).notes[0]

    def with_a_gap(own):
        values = own.values.copy()
        values[0, -2] = np.nan
        return replace(own, values=values, digest="")

    notes = prepare_radiomics(with_features(mixed, with_a_gap), LEAST).notes
    assert "don't overlap at all in lv: Target" in " ".join(notes)
    with pytest.raises(InputError, match="Name one of 'lv: f1' and 'rv: f1'"):
        prepare_radiomics(study, replace(LEAST, confounders="f1"))
    labels = prepare_radiomics(study, replace(LEAST, confounders="rv: f1")).readings.labels
    assert ("lv: f1" in labels, "rv: f1" in labels) == (True, False)


def test_measurements_serve_as_confounders_and_subgroups(hearts):
    spec = replace(LEAST, confounders=("lv_edv_ml", "height"), subgroup="lv_mass_g>100")
    sample, measured = prepare_radiomics(hearts, spec).sample, cs.measure(hearts)
    assert sample.confounders == ("lv_edv_ml", "height")
    assert sample.ids == tuple(measured.index[measured["lv_mass_g"] > 100]) != hearts.subjects


def test_the_columns_to_choose_from_are_listed_once(hearts):
    with pytest.raises(InputError, match="no column called 'ef'") as refusal:
        prepare_radiomics(hearts, replace(LEAST, confounders="lv_edv_ml", subgroup="ef>=50"))
    assert str(refusal.value).count("lv_edv_ml") == 1

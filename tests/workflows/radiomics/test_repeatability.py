from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.data.features import FeatureSet
from analysis.figures.radiomics.repeatability import present_repeatability
from analysis.workflows.radiomics.repeatability import repeatability
from analysis.workflows.radiomics.spec import RepeatabilitySpec
from tests.workflows.radiomics.common import (
    with_features,
)


def test_repeatability_grades_each_feature_and_leaves_out_the_excluded(study):
    result = repeatability(study.excluding("s0", "moved"), RepeatabilitySpec(regions="LV"))
    table = result.table.loc["lv"]
    assert set(table["subjects"]) == {39}
    assert table["grade"].iloc[0] == "excellent"
    truth = 1 / (1 + np.linspace(0.1, 1, 20) ** 2)
    assert ((table["low"] < truth) & (truth < table["high"]))[3:].mean() > 0.8
    assert result.by_family.loc[("lv", "Other"), "excellent"] == (table["icc"] >= 0.75).sum()


def test_repeatability_says_how_many_subjects_each_region_rests_on(study):
    def fewer(own):
        return replace(own, ids=own.ids[:7], values=own.values[:7]) if own.region == "rv" else own

    shown = present_repeatability(repeatability(with_features(study, fewer)))
    assert "readings of 7 to 40 subjects" in shown.finding
    assert shown.panels["icc_2"].help.startswith("Of 7 subjects")


def test_the_public_test_and_retest_scans_give_iccs_by_family(shared, study):
    table = pd.read_csv(shared / "data" / "qin-retest" / "features.csv", sep=";")
    table = table[table["segmentedStructure"] == "WholeGland"].sort_values("study")
    patients = table["study"].str.split("_").str[0]
    values = table.filter(regex="^original_").set_index(patients)
    sets = [
        FeatureSet("", 1 + number, tuple(own.index), tuple(own), own.to_numpy(float))
        for number, own in values.groupby(values.groupby(level=0).cumcount().to_numpy())
    ]
    result = repeatability(replace(study, features=tuple(sets)), RepeatabilitySpec())
    assert set(result.subjects) == {15}
    assert "Other" not in result.families
    assert 0.2 < np.nanmedian(result.icc) < 0.95

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.data.sample import draw_sample
from analysis.data.subgroups import example_subgroup
from analysis.workflows.radiomics.grid import prepare_radiomics
from tests.workflows.radiomics.common import (
    LEAST,
)


def test_the_example_of_a_subgroup_keeps_part_of_each_group(study):
    table = study.table.assign(age=study.table["age"] + 9 * (study.table["group"] == "case"))
    rule = example_subgroup(table, "group")
    assert rule.startswith("bmi>=")
    assert 30 < len(prepare_radiomics(study, replace(LEAST, subgroup=rule)).sample.ids) < 52
    assert example_subgroup(table[["group"]], "group") is None


@pytest.mark.parametrize(
    ("subgroup", "query"),
    [
        ("ef>=50", "ef >= 50"),
        ("EF ≥ 50 %", "ef >= 50"),
        ("ef<55,5", "ef < 55.5"),
        ("cases:ef>50", "ef > 50 or group == 'control'"),
        ("Controls: ef <= 55", "ef <= 55 or group == 'case'"),
        ("band=>50", "ef > 50"),
    ],
)
def test_subgroups_compare_numbers(study, subgroup, query):
    table = study.table.assign(band=pd.Categorical(np.where(study.table["ef"] > 50, ">50", "low")))
    sample = draw_sample(
        replace(study, table=table), study.subjects, "group", None, None, (), subgroup
    )
    assert sample.ids == tuple(table.query(query).index)


def test_a_subject_without_the_subgroups_number_is_reported(study):
    gappy = replace(study, table=study.table.assign(ef=study.table["ef"].drop("s3")))
    (out,) = prepare_radiomics(gappy, replace(LEAST, subgroup="ef>0")).sample.left_out
    assert (out.subject, out.reason) == ("s3", "no value for the subgroup's ef")

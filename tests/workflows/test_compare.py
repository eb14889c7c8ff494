"""The comparison's permutation test in workers, and its plots of a large cohort."""

from dataclasses import replace

import numpy as np
import pandas as pd

import cohortshape as cs
from analysis.figures.compare import present_comparison
from analysis.figures.quality import bland_altman
from analysis.figures.thinning import MOST_POINTS
from analysis.workflows import refits
from analysis.workflows.added_value import added_value_p
from analysis.workflows.agreement import Agreement
from analysis.workflows.compare import Relation
from tests.cohorts import FACES, blobs


def test_workers_give_the_same_p_of_added_value(monkeypatch):
    rng, is_case = np.random.default_rng(0), np.arange(40) % 2 == 0
    shapes = rng.standard_normal((40, 4)) + 0.55 * is_case[:, None]
    spec, steps = cs.ModeSpec("group", reducer="lda"), []
    fitting = refits.Fitting(spec, shapes, rng.standard_normal((40, 1)), is_case)

    def p_value():
        folds, draws = np.arange(40) % 3, np.random.default_rng(1)
        return added_value_p(fitting, folds, 99, draws, lambda _, *own: steps.append(own))

    alone = p_value()
    assert 0.01 < alone < 0.4
    assert steps == sorted(steps)
    assert steps[-1] == (99, 99)
    monkeypatch.setattr(refits, "WORTH_WORKERS_S", 0)
    assert p_value() == alone


def test_a_large_cohorts_scatter_is_thinned_and_says_so(athletes):
    found, x = cs.compare(athletes, cs.CompareSpec("group", folds=3)), np.arange(6000.0)
    relation = Relation("EDV", "ESV", x, 2 * x, [(2, 0), (3, 0)], 0.5)
    large = replace(found, is_case=x < 100, relations=[relation])
    panel = present_comparison(large).panels["relation_1"]
    controls, _, cases, _ = panel.figure["data"]
    assert (len(controls["x"]), len(cases["x"])) == (MOST_POINTS, 100)
    assert controls["y"] == [2 * own for own in controls["x"]]
    assert "2,100 of 6,000 points" in panel.figure["layout"]["xaxis"]["title"]["text"]
    assert "2.00 in athlete and 3.00 in control" in panel.help


def test_a_large_bland_altman_plot_is_thinned_and_keeps_its_extremes():
    pairs = pd.DataFrame({"mean": 1.0, "difference": np.arange(6000.0)}).rename(index=str)
    (points,) = bland_altman(Agreement("a", "b", pairs, 0, -1, 1))["data"]
    assert (len(points["y"]), max(points["y"])) == (MOST_POINTS, 5999)


def test_a_column_called_baseline_leaves_the_baseline_alone():
    vertices, table = blobs()
    table["Baseline"] = table["age"] + 20 * (table["group"] == "patient")
    study = cs.Study.from_arrays(vertices, FACES, table)
    aucs = cs.compare(study, cs.CompareSpec("group", columns=("Baseline",))).table["held_out_auc"]
    assert aucs["Baseline"] == 0.5
    assert aucs["Column Baseline"] > 0.8

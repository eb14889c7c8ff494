import numpy as np
import pytest

import cohortshape as cs
from analysis.methods.statistics.comparison import auc_interval, delong_p_value
from tests.null_cohorts import noise_comparison

CONFOUNDERS = ("age", "bsa", "sex")


@pytest.mark.parametrize("reducer", ["lda", "imca"])
@pytest.mark.parametrize("adjustment", ["covariate", "deflation", "both"])
def test_indices_recover_the_mass_gain(athletes, reducer, adjustment):
    spec = cs.ModeSpec("group", confounders=CONFOUNDERS, reducer=reducer, adjustment=adjustment)
    shapes = cs.index_distribution(athletes, spec).to_dict()
    masses = [own["measurements"]["lv_mass_g"] for own in shapes.values()]
    assert masses == sorted(masses)
    assert masses[-1] > 1.1 * masses[0]
    mode = cs.run(athletes, spec).picture.deformations["mode"]
    assert mode.value("lv_mass_g", 1) > mode.value("lv_mass_g", 0)


def test_shape_adds_to_the_confounders_of_the_athletes(athletes):
    found = cs.compare(athletes, cs.CompareSpec("group", confounders=CONFOUNDERS, columns=("bmi",)))
    assert found.shape_adds <= 0.01
    assert set(found.table.index) == {"Baseline", "LDA", "IMCA", "Volumes and mass", "bmi"}
    assert found.table["held_out_log_loss"].is_monotonic_increasing
    assert (
        found.table.loc["LDA", "held_out_auc"] > found.table.loc["Baseline", "held_out_auc"] + 0.15
    )
    assert found.correlations.loc["LDA", "IMCA"] > 0.9


def test_noise_looks_good_in_sample_and_is_found_out_held_out():
    found = [noise_comparison(seed) for seed in range(12)]
    for name in ("LDA", "IMCA"):
        assert np.mean([own.table.loc[name, "in_sample_auc"] for own in found]) > 0.6
        held_out = np.mean([own.table.loc[name, "held_out_auc"] for own in found])
        assert held_out == pytest.approx(0.5, abs=0.05)
    assert sum(own.shape_adds <= 0.05 for own in found) <= 2


def test_a_missing_phase_is_named(athletes):
    with pytest.raises(cs.InputError, match="ES"):
        cs.compare(athletes, cs.CompareSpec("group", phases=("ES",)))


def test_perfect_separation_is_significant_but_not_certain():
    is_case = np.arange(40) < 20
    assert delong_p_value(is_case, is_case * 1.0, np.zeros(40)) < 0.001
    assert delong_p_value(is_case, is_case * 1.0, is_case * 2.0) == 1
    assert auc_interval(is_case, is_case * 1.0) == pytest.approx([0.832, 1], abs=0.001)


def test_the_outcome_cant_predict_itself(athletes):
    with pytest.raises(cs.InputError, match="group is the outcome"):
        cs.compare(athletes, cs.CompareSpec("group", columns=("group",)))

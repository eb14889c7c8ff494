"""The routes that only a large cohort takes, against the exact ones at a smaller size."""

import tracemalloc

import numpy as np
import pytest

import cohortshape as cs
from analysis.data import stacks
from analysis.figures.scores import score_plot
from analysis.figures.thinning import MOST_POINTS
from analysis.methods.geometry.procrustes import generalised_procrustes
from analysis.methods.statistics import contrast, pca
from analysis.methods.statistics.contrast import Contrast
from analysis.workflows import patient, shape_space
from benchmarks.cohorts import CONFOUNDERS, cup, people, ventricles


def cohort(subjects, vertices):
    """Each organ is a body of its own, but for the LV's two surfaces, which aren't neighbours."""
    rng = np.random.default_rng(0)
    table, (inner, faces) = people(subjects, rng), cup(vertices)
    endo, epi = np.array(list(ventricles(table, inner, rng))).swapaxes(0, 1)
    return cs.Study.from_arrays({"lv_endo": endo, "liver": epi[::-1], "lv_epi": epi}, faces, table)


def in_batches(monkeypatch):
    monkeypatch.setattr(stacks, "_KEPT_VALUES", 0)
    monkeypatch.setattr(pca, "_VALUES_AT_ONCE", 100_000)


@pytest.mark.parametrize("reducer", ["pca_pls", "lda"])
def test_truncation_in_batches_is_stated_and_near_the_exact_answer(monkeypatch, reducer):
    spec = cs.ModeSpec("group", confounders=CONFOUNDERS, reducer=reducer, folds=3)
    exact = cs.run(whole := cohort(500, 100), spec)
    variances = shape_space.shape_space(whole, whole.shapes, False).coordinates.var(axis=0)
    in_batches(monkeypatch)
    monkeypatch.setattr(shape_space, "EXACT_UP_TO", 100)
    truncated = cs.run(study := cohort(500, 100), spec)
    space = shape_space.shape_space(study, study.shapes, False)
    assert not exact.picture.notes
    assert f"250 axes, which hold {space.variance_kept:.1%}" in truncated.picture.notes[0]
    assert space.variance_kept == pytest.approx(variances[:250].sum() / variances.sum(), abs=1e-3)
    assert space.coordinates.var(axis=0)[:20] == pytest.approx(variances[:20], rel=1e-3)
    steps = (own.picture.deformations["mode"].step.ravel() for own in (exact, truncated))
    assert np.corrcoef(*steps)[0, 1] > 0.995
    assert np.corrcoef(exact.evidence.scores, truncated.evidence.scores)[0, 1] > 0.999


def test_the_space_gives_back_each_bodys_own_alignment():
    study = cohort(20, 60)
    space = shape_space.shape_space(study, study.shapes, True)
    rebuilt, liver = space.mean + space.displacements(space.coordinates), space.spans[1]
    own = generalised_procrustes(
        study.shapes[1].vertices, remove_size=True, place=space.mean[liver]
    )
    assert rebuilt[:, liver] == pytest.approx(own, abs=1e-3)


def test_aligning_and_reducing_hold_no_copy_of_the_shapes(monkeypatch):
    study = cohort(3000, 500)
    in_batches(monkeypatch)
    monkeypatch.setattr(shape_space, "TRUNCATED_AXES", 20)
    tracemalloc.start()
    shape_space.shape_space(study, study.shapes, False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.6 * sum(shapes.vertices.nbytes for shapes in study.shapes)


@pytest.mark.parametrize("cases", [12, 3000])
def test_the_normal_limit_gives_the_p_value_of_flipping_everyone(monkeypatch, cases):
    rng, is_case = np.random.default_rng(1), np.arange(6000) < cases
    shapes = rng.standard_t(4, (6000, 6)) / np.arange(1, 7)
    test = Contrast.of(is_case, rng.normal(size=(6000, 2)))
    shapes[is_case, 0] += 1.3 * np.sqrt(2 / cases + 2 / (6000 - cases)) - test.difference(shapes)[0]
    quick = test.global_p_value(shapes, 9999, rng)
    monkeypatch.setattr(contrast, "ALL_FLIPPED_UP_TO", 6000)
    assert 0.01 < quick < 0.5
    assert quick == pytest.approx(test.global_p_value(shapes, 9999, rng), abs=0.02)


def test_a_large_cohort_says_what_was_shortened_and_keeps_its_extremes(monkeypatch):
    study = cohort(5200, 20)
    result = cs.run(study, cs.ModeSpec("group", folds=2, permutations=99))
    assert "normal limit" in result.picture.notes[-1]
    figure = score_plot(result.picture, result.evidence)
    box, controls = figure["data"][:2]
    assert (len(box["x"]), len(controls["x"])) == (3900, MOST_POINTS)
    assert controls["x"][-50:] == sorted(box["x"])[-50:]
    assert "3,300 of 5,200 points" in str(figure["layout"]["xaxis"])
    found = cs.patient(study, cs.PatientSpec("group", subject="sim000001"))
    assert any("two halves" in note for note in found.notes)
    monkeypatch.setattr(patient, "_HALVES_ABOVE", 6000)
    in_ten = cs.patient(study, cs.PatientSpec("group", subject="sim000001"))
    assert found.visit.percentiles == pytest.approx(in_ten.visit.percentiles, abs=1.5)

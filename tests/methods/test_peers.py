"""Procrustes, PLS and surface sizes against the values of R and Python packages."""

import json

import numpy as np
import pandas as pd
import pytest

from analysis.methods.geometry.closure import close_surface
from analysis.methods.geometry.procrustes import generalised_procrustes
from analysis.methods.geometry.surface import volumes_and_areas
from analysis.methods.registration import cpd
from analysis.methods.statistics.comparison import delong_p_value, delong_variance
from analysis.methods.statistics.deflation import confounder_effects
from analysis.methods.statistics.imca import lda_direction
from analysis.methods.statistics.logistic import fit_logistic
from analysis.methods.statistics.pca import principal_components
from analysis.methods.statistics.pls import fit_pls
from analysis.methods.statistics.validation import auc


@pytest.fixture
def reference(shared):
    def read(name):
        path = shared / "reference" / name
        return (
            json.loads(path.read_bytes())
            if path.suffix == ".json"
            else pd.read_csv(path).to_numpy(float, copy=True)
        )

    return read


def assert_agrees(ours, theirs, tolerance):
    assert np.abs(np.asarray(ours) - theirs).max() <= tolerance * np.abs(theirs).max()


def assert_same_alignment(aligned, peer):
    centred = (aligned - aligned.mean(axis=0)).reshape(len(aligned), -1)
    assert_agrees(np.linalg.norm(centred, axis=1), peer["distance_to_mean"], 1e-6)
    assert_agrees(principal_components(centred, 10)[1], peer["pca_variances"], 1e-6)


@pytest.mark.parametrize("peer", ["shapes", "morpho"])
def test_procrustes_with_size_kept(reference, peer):
    aligned = generalised_procrustes(reference("gpa/landmarks.csv").reshape(58, -1, 3))
    assert_same_alignment(aligned, reference(f"gpa/{peer}.json")["no_scaling"])


@pytest.mark.parametrize("peer", ["geomorph", "morpho"])
def test_procrustes_with_size_removed(reference, peer):
    landmarks = reference("gpa/landmarks.csv").reshape(58, -1, 3)
    size = np.mean(reference("gpa/geomorph.json")["centroid_size"])
    aligned = generalised_procrustes(landmarks, remove_size=True) / size
    assert_same_alignment(aligned, reference(f"gpa/{peer}.json")["unit_size"])


def test_procrustes_never_mirrors(reference):
    landmarks = reference("gpa/landmarks.csv").reshape(58, -1, 3)
    landmarks[0, :, 0] *= -1
    peer = reference("gpa/shapes.json")["first_specimen_x_negated"]["no_reflection"]
    assert_same_alignment(generalised_procrustes(landmarks), peer)


@pytest.mark.parametrize("problem", ["pls1", "pls2"])
@pytest.mark.parametrize("variant", ["nipals", "nipals_scaled"])
def test_pls(reference, problem, variant):
    peer = reference(f"pls/{problem}.json")[variant]
    predictors, responses = (reference(f"pls/{problem}_{side}.csv") for side in "XY")
    predictors = (predictors - predictors.mean(axis=0)) / (peer["x_scale"] or 1)
    for count, coefficients in enumerate(peer["coef_by_ncomp"], 1):
        model = fit_pls(predictors, responses - responses.mean(axis=0), count)
        assert_agrees(model.coefficients, coefficients, 1e-8)
    assert_agrees(np.abs(model.weights), np.abs(peer["weights"]), 1e-8)
    assert_agrees(np.abs(predictors @ model.rotations), np.abs(peer["scores"]), 1e-8)


def test_deflation_with_each_number_of_components(reference):
    shapes, confounders = reference("gpa/aligned_no_scaling.csv"), reference("gpa/covariates.csv")
    confounders /= confounders.std(axis=0, ddof=1)
    peer = reference("pls/confounders_to_shape.json")
    for count, coefficients in [*enumerate(peer["coef_by_ncomp"], 1), (None, peer["ols_coef"])]:
        effects = confounder_effects(shapes, confounders, np.arange(58) < 20, "pooled", count)
        assert_agrees(effects, coefficients, 1e-8)


def test_volume_and_area(reference):
    vertices, faces = reference("mesh/vertices.csv"), reference("mesh/faces.csv").astype(int)
    peer = reference("mesh/pyvista_libigl.json")
    volume, area = volumes_and_areas(vertices[None], close_surface(vertices, faces))
    assert (volume[0], area[0]) == pytest.approx((peer["volume"], peer["area"]), rel=1e-6)


@pytest.mark.parametrize("outliers", [0.0, 0.1])
@pytest.mark.parametrize("kind", ["affine", "nonrigid"])
def test_coherent_point_drift(reference, kind, outliers):
    source, targets = reference("cpd/source.csv"), reference("cpd/target.csv")
    basis = cpd.kernel_basis(source, source, {2.0: 1.0}, rank=len(source))
    moved, variance = source, np.square(source[:, None] - targets).mean()
    for _ in range(20):
        matches = cpd.match(moved, targets, variance, outliers=outliers)
        if kind == "affine":
            affine = cpd.affine_step(source, matches)
            moved = source @ affine[:3] + affine[3]
        else:
            moved = source + basis @ cpd.nonrigid_step(source, basis, matches, 2 * variance)
        variance = matches.variance(moved)
    peer = reference("cpd/pycpd_rustcpd.json")[f"w={outliers}"]["pycpd"][kind]
    assert_agrees(moved, peer["points"], 1e-7)
    assert variance == pytest.approx(peer["sigma2"], rel=1e-7)


def test_logistic_regression(reference):
    data, peer = reference("logistic/data.csv"), reference("logistic/glm.json")
    fit = fit_logistic(data[:, 1:], data[:, 0] == 1)
    assert not fit.is_firth
    assert_agrees(fit.coefficients, peer["coef"], 1e-8)
    assert_agrees(fit.errors, peer["se"], 1e-6)
    assert_agrees(
        [fit.deviance, fit.aic, fit.bic], [peer[k] for k in ("deviance", "aic", "bic")], 1e-9
    )


def test_separated_groups_get_firths_fit(reference):
    data, peer = reference("firth/data.csv"), reference("firth/brglm2.json")
    fit = fit_logistic(data[:, 1:], data[:, 0] == 1)
    assert fit.is_firth
    assert_agrees(fit.coefficients, peer["coef"], 1e-6)
    assert_agrees(fit.errors, peer["se"], 1e-6)


def test_lda(reference):
    data = reference("lda/two.csv")
    data -= data.mean(axis=0)
    direction = lda_direction(data[:, 1:], data[:, 0])
    assert_agrees(direction, np.ravel(reference("lda/two.json")["unit_direction"]), 1e-8)


def test_delong(reference):
    data, peer = reference("delong/data.csv"), reference("delong/proc.json")
    is_case, scores = data[:, 0] == 1, dict(zip("abc", data[:, 1:].T, strict=True))
    for name, own in peer["single"].items():
        assert auc(is_case, scores[name]) == pytest.approx(own["auc"], rel=1e-9)
        assert delong_variance(is_case, scores[name]) == pytest.approx(own["var"], rel=1e-9)
    for pair in peer["paired"]:
        p_value = delong_p_value(is_case, scores[pair["first"]], scores[pair["second"]])
        assert p_value == pytest.approx(pair["p"], rel=1e-8)

import numpy as np
import pytest
from sklearn.decomposition import PCA

import cohortshape as cs
from analysis.methods.statistics.shape_model import model_quality
from tests.cohorts import FACES, blob_study, blobs


def test_the_worst_shape_comes_first():
    vertices, table = blobs()
    vertices[6] *= (1.5, 1, 1)
    found = cs.quality(cs.Study.from_arrays(vertices, FACES, table))
    assert (found.surfaces["subject"][0], set(found.surfaces["status"])) == ("s7", {"complete"})


def test_a_model_of_three_modes_is_compact_and_general_at_three():
    rng = np.random.default_rng(0)
    shapes = rng.standard_normal((80, 3)) * (30, 20, 10) @ np.eye(3, 300) + rng.normal(
        0, 0.1, (80, 300)
    )
    found = model_quality(shapes, 100, rng)
    assert found.compactness == pytest.approx(
        np.cumsum(PCA(30, svd_solver="full").fit(shapes).explained_variance_ratio_)
    )
    assert found.generalisation_mm[1] > 0.5
    assert found.generalisation_mm[2:] == pytest.approx(0.1 * np.sqrt(3), rel=0.06)
    real = shapes[:, :3] - shapes[:, :3].mean(axis=0)
    drawn = rng.multivariate_normal(np.zeros(3), np.cov(real.T), 2000)
    nearest = np.sqrt(((drawn[:, None] - real) ** 2).sum(axis=2).min(axis=1) + 3) / 10
    assert found.specificity_mm[2] == pytest.approx(nearest.mean(), rel=0.1)


def test_an_excluded_subject_is_as_if_absent_until_that_is_undone():
    (vertices, table), spec = blobs(), cs.ModeSpec("group", confounders="age")
    workspace = cs.Workspace()
    workspace.save(blob_study(), "a")
    before = workspace.run("a", spec)
    workspace.edit("a", lambda study: study.excluding("s1", "Motion artefact"))
    result, without = (
        cs.Workspace().run("a", spec),
        cs.run(cs.Study.from_arrays(vertices[1:], FACES, table[1:]), spec),
    )
    assert result.held_out.to_dict() == pytest.approx(without.held_out.to_dict())
    assert result.to_dict()["left_out"] == [{"subject": "s1", "reason": "Motion artefact"}]
    workspace.edit("a", lambda study: study.including("s1"))
    assert workspace.run("a", spec).to_dict() == before.to_dict()
    with pytest.raises(cs.InputError, match="Give a reason"):
        blob_study().excluding("s1", " ")


def test_limits_of_agreement():
    volumes = cs.measure(blob_study())["shape_volume_ml"].to_numpy()
    found = cs.agreement(
        blob_study(reported=volumes - 5 + np.tile([1, -1], 12)), "shape_volume_ml", "reported"
    )
    margin = 1.96 * np.sqrt(24 / 23)
    assert (found.bias, found.low, found.high) == pytest.approx((5, 5 - margin, 5 + margin))

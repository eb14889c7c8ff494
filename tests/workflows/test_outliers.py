import json
import re

import nibabel
import numpy as np
import pandas as pd
import pytest
import trimesh

import cohortshape as cs
from analysis.figures.present import present
from analysis.methods.geometry.triangles import unit
from analysis.workflows.organs.spaces import Table, coinertia
from cohortshape.cli import main
from tests.cohorts import FACES, blobs
from tests.organs import smooth_field

PLACES = {"liver": (70, 0, 40), "kidney_left": (-60, -40, -30), "kidney_right": (60, -40, -30)}
BALL = trimesh.creation.icosphere(2)


def organs(count=40, seed=0):
    """Three organs that grow with a subject's height, each with a smooth warp of its own."""
    rng = np.random.default_rng(seed)
    height = rng.normal(1.7, 0.08, count)
    vertices = {
        name: np.array(
            [
                (smooth_field(rng, 8, 0.03, 1.2)(BALL.vertices * (20, 25, 40)) + place) * own / 1.7
                + rng.normal(0, 2, 3)
                for own in height
            ]
        )
        for name, place in PLACES.items()
    }
    return vertices, pd.DataFrame({"subject": [f"s{n}" for n in range(count)], "height": height})


def study_of(vertices, table):
    return cs.Study.from_arrays(vertices, BALL.faces, table)


@pytest.fixture(scope="module")
def spoilt():
    vertices, table = organs()
    liver, left, right = vertices.values()
    liver[3] = liver[3].mean(axis=0) + (liver[3] - liver[3].mean(axis=0)) * 3.1 ** (1 / 3)
    left[7], right[7] = right[7].copy(), left[7].copy()
    right[11] += 9 * unit(np.array(BALL.vertices)) * (BALL.vertices[:, :1] > 0.85)
    liver[15] += (0, 0, 45)
    return study_of(vertices, table)


@pytest.fixture(scope="module")
def found(spoilt):
    return cs.outliers(spoilt)


def test_each_planted_fault_heads_the_list_with_its_reason(found):
    reasons = {(row["subject"], row["structure"]): row["reason"] for row in found.flagged[:5]}
    assert float(reasons["s3", "liver"].split()[1]) == pytest.approx(3.1, rel=0.25)
    assert "times the usual volume" in reasons["s3", "liver"]
    assert reasons["s7", "kidney_left"] == "Kidney left: it has changed places with Kidney right"
    assert "changed places" in reasons["s7", "kidney_right"]
    assert "stands out" in reasons["s11", "kidney_right"]
    assert "mm further along +z" in reasons["s15", "liver"]
    assert len(found.flagged) <= 8
    assert found.table["score"].is_monotonic_decreasing


def test_sound_organs_are_rarely_flagged():
    flagged = [len(cs.outliers(study_of(*organs(60, seed))).flagged) for seed in (1, 2)]
    assert sum(flagged) / 360 < 0.03


def test_row_order_changes_nothing(spoilt, found):
    order = np.random.default_rng(0).permutation(40)
    vertices = {shapes.structure: shapes.vertices[order] for shapes in spoilt.shapes}
    again = cs.outliers(study_of(vertices, spoilt.table.iloc[order]))
    pd.testing.assert_frame_equal(again.table, found.table, atol=1e-3)
    pd.testing.assert_frame_equal(again.scores, found.scores, atol=1e-3)


def test_a_confounder_that_is_removed_leaves_the_axes(spoilt):
    study = study_of(*organs())
    height = study.table["height"]
    for confounders, expected in (((), 1), (("height",), 0)):
        centres = cs.outliers(study, cs.OutlierSpec(confounders=confounders)).space.centres
        share = np.square([np.corrcoef(axis, height)[0, 1] for axis in centres.T]).sum()
        assert share == pytest.approx(expected, abs=0.25)


def test_a_subject_who_lacks_an_organ_is_placed_and_checked_on_the_rest(spoilt):
    liver, left, right = spoilt.shapes
    kept = tuple(subject for subject in left.ids if subject not in ("s3", "s20"))
    fewer = type(left)(left.structure, "", kept, left.of(kept), left.faces, left.role, left.body)
    found = cs.outliers(cs.Study(spoilt.table, (liver, fewer, right)))
    assert ("s3", "liver") in [(row["subject"], row["structure"]) for row in found.flagged]
    own = found.scores.loc["s20"].set_index("structure")[["x", "y"]]
    assert own.loc["centre"].to_numpy() == pytest.approx(own.drop("centre").mean().to_numpy())
    assert found.to_dict()["mcia"]["n_fitted"] == 38


@pytest.mark.parametrize("count", [3, 4, 9])
@pytest.mark.parametrize("kind", ["plain", "copies", "landmarks", "one"])
def test_small_and_degenerate_cohorts_give_a_picture(count, kind):
    vertices, table = organs(count)
    if kind == "copies":
        vertices = {name: own[np.arange(count) % 2] for name, own in vertices.items()}
    study = cs.Study.from_arrays(
        vertices["liver"] if kind == "one" else vertices,
        None if kind == "landmarks" else BALL.faces,
        table,
    )
    found = cs.outliers(
        study, cs.OutlierSpec(colour="height", preprocessing="omicade4" if count == 4 else "ade4")
    )
    assert found.embedding in (["pca"] if kind == "one" else ["mcia", "pca"])
    assert np.isfinite(found.scores[["x", "y"]]).all().all()
    assert "sample_space" in cs.figures(found)
    assert cs.figures(cs.close_up(study, "s1", study.structures[0]))["organ"].data


def test_one_descriptor_cannot_throw_a_projected_subject_out_of_the_picture():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(31, 1))
    one, other = (shared + rng.normal(size=(31, 200)) for _ in range(2))
    one[:30, 0] *= 1e-4
    one[30, 0] = 1
    tables = [Table(one, np.arange(31), 31), Table(other[:30], np.arange(30), 31)]
    assert abs(coinertia(tables, cs.OutlierSpec()).space.points[30, 0, 0]) < 3


def test_a_mask_in_pieces_is_judged_whole_and_its_slices_show_it(tmp_path):
    rng, grid = np.random.default_rng(0), np.moveaxis(np.indices((40, 24, 40)), 0, -1)
    for number in range(12):
        labels = np.zeros((40, 24, 40), np.uint8)
        for label, x in ((1, 10), (2, 28)):
            radii = np.multiply((6, 7, 14), rng.uniform(0.95, 1.05, 3))
            labels[np.square((grid - (x, 12, 20)) / radii).sum(axis=-1) < 1] = label
        if number == 0:
            labels[:19, :, 20] = 0
        if number == 1:
            labels[19:, :, 17:] = 0
        nibabel.save(
            nibabel.Nifti1Image(labels, np.diag([2, 2, 2, 1])), tmp_path / f"s{number}.nii"
        )
    study = cs.read_study(tmp_path, labels={1: "one", 2: "other"})
    reasons = {row["subject"]: row["reason"] for row in cs.outliers(study).flagged}
    assert re.fullmatch(
        r"One: it is in pieces, and 50% lies apart from its main piece", reasons["s0"]
    )
    assert "times the usual volume" in reasons["s1"]
    assert all((cut.pixels == 2).any() for cut in cs.close_up(study, "s1", "other").cuts)


def test_two_subjects_are_refused():
    with pytest.raises(cs.InputError, match="3 for a picture"):
        cs.outliers(study_of(*organs(2)))


def test_the_close_up_finds_the_bulge(spoilt):
    found = cs.close_up(spoilt, "s11", "kidney_right")
    assert BALL.vertices[found.deviation_mm.argmax(), 0] > 0.85
    assert found.deviation_mm.max() == pytest.approx(9, abs=4)


def test_shared_regions_at_other_resolutions():
    found = cs.outliers(study_of(*organs(12)), cs.OutlierSpec(resolutions=True))
    shared = found.to_dict()["shared_regions"]
    assert list(shared) == ["study", "500", "2000"]
    regions = found.scores.query("structure != 'centre'").groupby("subject")["region"]
    assert shared["study"]["mean"]["mcia"] == pytest.approx(
        regions.agg(lambda own: own.value_counts().max()).mean()
    )
    assert len(present(found).panels["shared_regions"].table) == 4


def test_the_command_agrees_and_keeps_verdicts_and_excluded_rows(spoilt, found, capfd):
    cs.Workspace().save(spoilt, "a")
    main(["mark", "a", "s3", "liver", "error"])
    main(["exclude", "a", "s3", "--reason", "a leak"])
    capfd.readouterr()
    main(["outliers", "a", "--json", "--embedding", "tsne"])
    printed = json.loads(capfd.readouterr().out)
    assert [row["reason"] for row in printed["flagged"]] == [row["reason"] for row in found.flagged]
    (marked,) = [row for row in printed["flagged"] if row["verdict"]]
    assert (marked["subject"], marked["verdict"], marked["excluded"]) == ("s3", "error", True)
    assert "s3" not in {row["subject"] for row in printed["scores"]}


def test_a_gross_fault_is_worded_without_an_exponent():
    vertices, table = blobs()
    vertices[0] *= 10
    reason = cs.outliers(cs.Study.from_arrays(vertices, FACES, table)).flagged[0]["reason"]
    assert 500 < float(reason.split()[1].replace(",", "")) < 2000
    assert "e+" not in reason

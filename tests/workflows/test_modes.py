from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import cohortshape as cs
from analysis.workflows import shape_space
from analysis.workflows.modes import ModeAnalysis
from tests.cohorts import FACES, blob_study, blobs, volume_ml

ADJUSTED = cs.ModeSpec("group", confounders=("age", "bsa", "sex"))
SPEC = cs.ModeSpec("group", confounders=("age", "sex"))


def statistics(result):
    return [
        *result.held_out.to_dict().values(),
        *result.baseline.to_dict().values(),
        result.p_value,
        *result.response.values(),
        *result.difference[["change", "low", "high"]].to_numpy().ravel(),
        *result.scores["held_out_score"],
    ]


def test_the_demo_has_the_planted_volumes_and_masses(simulated, athletes):
    planted = pd.DataFrame(simulated.truth["subjects"]).T
    assert cs.measure(athletes)[planted.columns].to_numpy() == pytest.approx(
        planted.to_numpy(), rel=0.02
    )
    assert athletes.table["group"].value_counts().to_dict() == {"athlete": 89, "control": 77}
    assert sum(shapes.vertices.shape[1] for shapes in athletes.shapes) == pytest.approx(
        4446, rel=0.02
    )


@pytest.mark.parametrize("seed", range(4))
def test_only_adjustment_recovers_the_athletes_gain_in_mass(seed):
    study = cs.simulate_athletes(seed).study()
    results = {
        name: cs.run(study, replace(ADJUSTED, adjustment=name))
        for name in ("none", "covariate", "deflation")
    }
    gain = {name: result.response["lv_mass_g"] for name, result in results.items()}
    assert gain["none"] < 2
    assert min(gain["covariate"], gain["deflation"]) > 4
    assert results["covariate"].difference.loc["lv_mass_g", "low"] > 0


def test_shuffled_labels_give_chance(athletes):
    rng = np.random.default_rng(0)
    results = []
    for _ in range(12):
        table = athletes.table.assign(group=rng.permutation(athletes.table["group"]))
        results.append(cs.run(cs.Study(table, athletes.shapes), ADJUSTED))
    assert np.mean([result.held_out.auc for result in results]) == pytest.approx(0.5, abs=0.06)
    assert np.median([result.p_value for result in results]) > 0.2


@pytest.mark.parametrize("adjustment", ["none", "covariate", "deflation", "both"])
def test_rigid_motion_and_row_order_change_no_statistic(adjustment):
    vertices, table = blobs(40)
    rng = np.random.default_rng(1)
    moved = vertices @ Rotation.random(40, rng).as_matrix() + rng.normal(0, 100, (40, 1, 3))
    order = rng.permutation(40)
    spec = replace(SPEC, adjustment=adjustment)
    expected = cs.run(cs.Study.from_arrays(vertices, FACES, table), spec)
    found = cs.run(cs.Study.from_arrays(moved[order], FACES, table.iloc[order]), spec)
    assert statistics(found) == pytest.approx(statistics(expected), abs=1e-3)


def test_units_of_shapes_and_confounders_change_no_statistic():
    vertices, table = blobs(40)
    expected = cs.run(cs.Study.from_arrays(vertices, FACES, table), SPEC)
    found = cs.run(
        cs.Study.from_arrays(vertices / 1000, FACES, table.assign(age=365 * table["age"])), SPEC
    )
    assert found.held_out.to_dict() == pytest.approx(expected.held_out.to_dict(), abs=1e-4)
    assert found.response == pytest.approx(expected.response, abs=1e-3)
    assert found.p_value == expected.p_value


def test_swapping_the_groups_turns_the_signs_only():
    study = blob_study(40)
    forward, backward = (cs.run(study, replace(SPEC, case=case)) for case in ("patient", "control"))
    assert backward.held_out.to_dict() == pytest.approx(forward.held_out.to_dict())
    assert backward.difference["low"].tolist() == pytest.approx(
        (-forward.difference["high"]).tolist()
    )


def test_curves_equal_measuring_each_deformed_mesh():
    picture = cs.run(blob_study(), replace(SPEC, principal_components=2)).picture
    assert list(picture.deformations) == ["mode", "difference", "pc1", "pc2"]
    for deformation in picture.deformations.values():
        shapes = picture.mean + deformation.positions[:, None, None] * deformation.step
        direct = cs.measure(cs.Study.from_arrays(shapes, FACES))
        assert deformation.curves["shape_volume_ml"].values == pytest.approx(
            [volume_ml(shape) for shape in shapes], rel=1e-5
        )
        assert deformation.curves["shape_area_cm2"].values == pytest.approx(
            direct["shape_area_cm2"].to_numpy(), rel=1e-3
        )


def test_the_group_difference_is_the_planted_lengthening_at_equal_age():
    picture = cs.run(blob_study(400), SPEC).picture
    slopes = np.linalg.lstsq(
        picture.mean - picture.mean.mean(0), picture.deformations["difference"].step
    )[0]
    assert np.diag(slopes) == pytest.approx([0, 0, 0.1 / 1.06], abs=0.008)


def test_a_subjects_shape_is_its_own():
    study = blob_study()
    towards = ModeAnalysis(study, SPEC).towards("s10")
    assert towards.value("shape_volume_ml", 1) == pytest.approx(
        cs.measure(study).loc["s10", "shape_volume_ml"], rel=1e-5
    )


@pytest.mark.parametrize(("names", "seen"), [(("lv", "rv"), True), (("liver", "spleen"), False)])
def test_a_hearts_surfaces_move_together_and_separate_organs_apart(names, seen):
    vertices, table = blobs(40)
    first, second = vertices[::2].repeat(2, axis=0), vertices[1::2].repeat(2, axis=0)
    second += (60, 0, 0) + np.outer(table["group"] == "patient", (10, 0, 0))[:, None]
    study = cs.Study.from_arrays(dict(zip(names, (first, second), strict=True)), FACES, table)
    assert (cs.run(study, cs.ModeSpec("group")).p_value < 0.01) == seen


def test_two_of_several_groups_or_one_against_the_rest():
    study = blob_study(30, ward=["A", "B", "C"] * 10)
    assert cs.run(study, cs.ModeSpec("Ward", case="a", control="C")).scores[
        "group"
    ].value_counts().to_dict() == {"A": 10, "C": 10}
    assert cs.run(study, cs.ModeSpec("ward", case="B")).scores[
        "group"
    ].value_counts().to_dict() == {"B": 10, "rest": 20}


def test_missing_values_leave_subjects_out_and_name_them():
    study = blob_study(bmi=["n/a", "", *map(str, range(20, 42))])
    result = cs.run(study, cs.ModeSpec("group", confounders="bmi"))
    assert result.n == 22
    assert [(out.subject, out.reason) for out in result.picture.left_out] == [
        ("s1", "no value for bmi"),
        ("s2", "no value for bmi"),
    ]


def test_constant_and_collinear_confounders_are_dropped_by_name():
    study = blob_study(scanner="X", months=12 * blobs()[1]["age"])
    result = cs.run(study, cs.ModeSpec("group", confounders=("age", "scanner", "months", "sex")))
    assert statistics(result) == pytest.approx(statistics(cs.run(study, SPEC)))
    assert [note.split()[0] for note in result.picture.notes if "dropped" in note] == [
        "scanner",
        "months",
    ]


def test_a_category_with_one_subject_does_no_harm():
    result = cs.run(
        blob_study(site=["far", *["near"] * 23]),
        cs.ModeSpec("group", confounders="site", adjustment="both"),
    )
    assert np.isfinite(statistics(result)).all()


def test_too_many_components_give_a_stated_smaller_model():
    notes = cs.run(blob_study(10), cs.ModeSpec("group")).picture.notes
    assert "These shapes allow 9 PCA components, not 20." in notes
    assert any("5 folds" in note for note in notes)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"outcome": "grop"}, "no column called 'grop'. Choose from group, age"),
        ({"outcome": "one"}, "only the group all"),
        ({"outcome": "rare"}, "The group yes has 3 usable subjects"),
        ({"outcome": "ward"}, "Name one as the case"),
        ({"outcome": "group", "case": "athlete"}, "no group in group called 'athlete'"),
        ({"outcome": "group", "confounders": ["group"]}, "group is the outcome"),
        ({"outcome": "group", "confounders": ["pain"]}, "pain gives the group away"),
        ({"outcome": "group", "structures": ["rv"]}, "no structure called 'rv'"),
        ({"outcome": "group", "reducer": "tsne"}, "'tsne' is no choice for reducer"),
        ({"outcome": "group", "folds": 1}, "folds is 1"),
    ],
)
def test_what_cant_be_fitted_is_refused_with_its_cause(settings, message):
    study = blob_study(
        one="all", rare=["yes"] * 3 + ["no"] * 21, ward=list("ABC") * 8, pain=[0, 0, 0, 3, 0, 5] * 4
    )
    with pytest.raises(cs.InputError, match=message):
        cs.run(study, cs.ModeSpec(**settings))


def test_a_huge_cohort_is_truncated_says_so_and_stays_close(monkeypatch):
    exact = cs.run(blob_study(120), SPEC)
    monkeypatch.setattr(shape_space, "EXACT_UP_TO", 100)
    monkeypatch.setattr(shape_space, "TRUNCATED_AXES", 60)
    truncated = cs.run(blob_study(120), SPEC)
    assert "reduced to 60 axes" in truncated.picture.notes[0]
    assert truncated.held_out.auc == pytest.approx(exact.held_out.auc, abs=0.01)

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cohortshape as cs
from tests.cohorts import reasons
from tests.organs import surface_errors


@pytest.fixture(scope="module")
def hearts(lv_cohort):
    return cs.read_study(lv_cohort)


def test_the_2291_hearts(hearts):
    study = hearts
    assert (len(study.subjects), study.structures, study.phases) == (
        2291,
        ("lv_endo", "lv_epi"),
        ("ED", "ES"),
    )
    means = cs.measure(study).groupby(study.table["Group"])[["lv_edv_ml", "lv_esv_ml"]].mean()
    assert means.to_numpy().ravel() == pytest.approx([123.9, 45.6, 193.3, 115.2], rel=0.01)
    result = cs.run(study, cs.ModeSpec("Group"))
    assert result.picture.case == "MI"
    assert result.held_out.auc >= 0.96
    for deformation in result.picture.deformations.values():
        edv, esv = (deformation.curves[name].values for name in ("lv_edv_ml", "lv_esv_ml"))
        assert ((esv > 0) & (esv < edv)).all()


def test_the_index_of_the_2291_hearts_beats_volume_and_ejection_fraction(hearts):
    found = cs.compare(hearts, cs.CompareSpec("Group", columns=("EDVI", "EF")))
    areas = found.table["held_out_auc"]
    assert areas["EDVI and EF"] == pytest.approx(0.951, abs=0.003)
    assert min(areas["LDA ED + ES"], areas["IMCA ED + ES"]) >= 0.965
    for reducer in ("lda", "imca"):
        shapes = cs.index_distribution(hearts, cs.ModeSpec("Group", reducer=reducer)).to_dict()
        low, high = shapes["5"]["measurements"], shapes["95"]["measurements"]
        assert all(high[name] > low[name] for name in ("lv_edv_ml", "lv_esv_ml", "lv_sphericity"))


def test_a_biventricular_series(shared):
    row = cs.measure(cs.read_study(shared / "data" / "bivme")).loc["patient1"]
    names = [
        "lv_endocardial_000_volume_ml",
        "rv_endocardial_000_volume_ml",
        "lv_edv_ml",
        "lv_esv_ml",
    ]
    assert row[names].tolist() == pytest.approx([174.5, 170.1, 179.0, 72.0], abs=0.06)
    assert "ventricular_mass_g" in row
    assert "lv_mass_g" not in row


def test_an_epicardium_around_both_ventricles_is_known_without_the_rv(shared):
    files = [
        shared / "data" / "bivme" / f"patient1_{name}_000.vtk"
        for name in ("EPICARDIAL", "LV_ENDOCARDIAL")
    ]
    assert cs.read_study(files).shapes[0].role == "biventricular_epi"


def test_condyles_join_by_file_name_and_pain_gives_the_group_away(shared):
    study = cs.read_study(shared / "data" / "condyles")
    assert study.table["group"].value_counts().tolist() == [17, 17]
    with pytest.raises(cs.InputError, match="pain gives the group away"):
        cs.run(study, cs.ModeSpec("group", confounders=("age", "pain")))


@pytest.fixture(scope="module")
def acdc(shared):
    folder = shared / "data" / "acdc"
    return cs.read_study(folder / "labels", folder / "demographics.csv", labels="acdc")


@pytest.mark.parametrize(("phase", "limits"), [("ED", [1.5, 1.5, 3]), ("ES", [3, 3, 5])])
def test_acdc_volumes_agree_with_voxel_counts(shared, acdc, phase, limits):
    counted = pd.read_csv(shared / "data" / "acdc" / "voxel_volumes.csv", index_col="subject")
    endo, epi, rv = (cs.measure(acdc)[f"{name}_{phase}_volume_ml"] for name in acdc.structures)
    for ours, name, limit in zip((endo, epi - endo, rv), ("lv", "myo", "rv"), limits, strict=True):
        assert 100 * (ours / counted[f"{name}_{phase}_ml"] - 1).abs().median() <= limit


def test_acdc_meshes_lie_on_their_originals_and_hardly_fold(acdc):
    for shapes in acdc.shapes:
        distances, folded = [], []
        for subject, vertices in list(zip(shapes.ids, shapes.vertices, strict=True))[::4]:
            original = acdc.originals.get((subject, shapes.structure, shapes.phase))
            distance, folds = surface_errors(
                vertices, shapes.faces, original.vertices, original.faces
            )
            distances.append(distance)
            folded.append(folds)
        assert np.mean(distances) < 0.5
        assert np.mean(folded) < 0.005


def test_in_every_acdc_heart_the_same_vertices_are_septum_and_apex(acdc):
    sets = {(shapes.structure, shapes.phase): shapes.vertices for shapes in acdc.shapes}
    for phase in acdc.phases:
        lv = sets["lv_epi", phase] - sets["lv_epi", phase].mean(axis=1, keepdims=True)
        to_rv = sets["rv", "ED"].mean(axis=1) - sets["lv_epi", "ED"].mean(axis=1)
        around, rv_angle = lv[..., 0] + 1j * lv[..., 1], to_rv[:, 0] + 1j * to_rv[:, 1]
        from_septum = around / (rv_angle / abs(rv_angle))[:, None]
        spin = np.degrees(np.angle(from_septum @ from_septum.mean(axis=0).conj()))
        assert np.abs(spin).mean() < 5
        assert np.abs(spin).max() < 20
        heights = lv[..., 2] / lv[..., 2].std(axis=1, keepdims=True)
        assert np.corrcoef(heights)[0].min() > 0.9


@pytest.mark.parametrize(
    ("group", "measurement", "known"), [("DCM", "lv_edv_ml", 155.7), ("HCM", "lv_mass_g", 80.0)]
)
def test_acdc_shows_dilation_and_thick_walls(acdc, group, measurement, known):
    result = cs.run(acdc, cs.ModeSpec("group", group, "NOR", ("height_cm", "weight_kg")))
    assert result.difference.loc[measurement, "change"] == pytest.approx(known, rel=0.05)
    assert result.held_out.auc >= 0.9


def test_kidneys_are_split_and_the_lone_and_the_cut_one_are_reported(shared):
    folder = shared / "data" / "kits"
    study = cs.read_study(
        sorted((folder / "labels").iterdir())[:12], folder / "demographics.csv", labels="kits"
    )
    assert (study.structures, study.measured_only) == (("kidney_left", "kidney_right"), ("tumour",))
    assert list(study.missing.values()) == [["case_00005"]]
    assert "cut off" in reasons(study)["case_00010"]
    counted = pd.read_csv(folder / "voxel_volumes.csv", index_col="subject")["tumour_ml"][:12]
    assert cs.measure(study)["tumour_volume_ml"].tolist() == pytest.approx(
        counted.tolist(), rel=0.01
    )


def test_head_and_neck_organs_are_missing_where_the_voxel_counts_have_none(shared):
    folder = shared / "data" / "openkbp"
    study = cs.read_study(sorted((folder / "labels").iterdir())[:25], labels=folder / "labels.json")
    counted = pd.read_csv(folder / "voxel_volumes.csv", index_col="subject")[:25]
    for organ in study.structures:
        assert study.missing.get(organ, []) == list(counted.index[counted[f"{organ}_ml"].isna()])
    assert "Brainstem" in reasons(study)["pt_023"]


@pytest.mark.parametrize(
    ("name", "outcome", "count"), [("brains", "sex", 58), ("cortical", "group", 68)]
)
def test_landmarks_in_a_table(shared, name, outcome, count):
    folder = shared / "data" / "brains"
    study = cs.read_study(
        folder / f"{name}_landmarks_wide.csv", folder / f"{name}_demographics.csv"
    )
    result = cs.run(study, cs.ModeSpec(outcome, confounders="age"))
    assert (result.n, list(result.response)) == (count, ["shape_centroid_size_mm"])


def ask_the_lab(study, spec):
    for question in (cs.balance, cs.side_by_side, cs.model_choice, cs.embedding):
        assert cs.figures(question(study, spec))
    return cs.stress(study, spec), cs.confounder_patterns(study, spec), cs.certainty(study, spec)


def test_the_lab_on_acdc(acdc):
    stressed, _, sure = ask_the_lab(
        acdc, cs.StressSpec("group", "DCM", "NOR", ("height_cm", "weight_kg"))
    )
    assert min(stressed.stability.values()) > 0.9
    assert sure.differing_share > 0.5


def test_the_lab_on_brains(shared):
    folder = shared / "data" / "brains"
    study = cs.read_study(folder / "brains_landmarks_wide.csv", folder / "brains_demographics.csv")
    _, patterns, sure = ask_the_lab(study, cs.StressSpec("sex", confounders=("age", "handed")))
    assert list(patterns.to_dict()) == ["age", "handed=r"]
    assert len(sure.vertex_p) == 24


def test_a_new_label_map_is_placed_as_the_same_subject_of_the_study_is(shared, acdc):
    spec = cs.PatientSpec("group", case="DCM", control="NOR", subject="patient003")
    files = sorted((shared / "data" / "acdc" / "labels").rglob("patient003*.nii.gz"))
    inside = cs.patient(acdc, spec).visit
    outside = cs.patient(acdc, replace(spec, subject=None), cs.read_patient(acdc, files)).visit
    assert outside.percentiles["NOR"] == inside.percentiles["NOR"] == 100
    for name in ("lv_edv_ml", "lv_esv_ml", "lv_mass_g"):
        assert outside.measurements[name].value == pytest.approx(
            inside.measurements[name].value, rel=0.02
        )

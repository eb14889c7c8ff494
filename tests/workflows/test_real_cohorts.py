import pytest

import cohortshape as cs


def test_the_2291_hearts(lv_cohort):
    study = cs.read_study(lv_cohort)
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

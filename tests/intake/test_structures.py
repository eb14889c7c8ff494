import numpy as np
import pytest

import cohortshape as cs
from analysis.data.roles import role_from_name
from tests.cohorts import EGG, FACES, blobs, reasons, volume_ml, write_mesh

TWO_FACES = np.concatenate([FACES, FACES + len(EGG)])
WALL = np.concatenate([EGG, 1.2 * EGG])


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("LVEndo", "lv_endo"),
        ("left_ventricle", "lv_endo"),
        ("lvepi", "lv_epi"),
        ("LV_EPICARDIAL", "lv_epi"),
        ("LV_outer", "lv_epi"),
        ("kidney_cyst_left", "lesion"),
        ("myo", "lv_myocardium"),
        ("RV_ENDOCARDIAL", "rv"),
        ("rv_septum", "heart"),
        ("left_atrium", "heart"),
        ("left_lateral_ventricle", "other"),
        ("liver", "other"),
        ("epiglottis", "other"),
    ],
)
def test_roles_come_from_names(name, role):
    assert role_from_name(name) == role


@pytest.mark.parametrize(
    ("suffix", "where"), [("vtk", "cells"), ("vtk", "points"), ("vtp", "cells"), ("ply", "cells")]
)
def test_labelled_parts_become_structures(tmp_path, suffix, where):
    count = len(FACES) if where == "cells" else len(EGG)
    labels = {where: {"RegionId": np.repeat(np.int32([3, 7]), count)}}
    write_mesh(tmp_path / f"s1.{suffix}", WALL, TWO_FACES, **labels)
    unnamed = cs.read_study(tmp_path)
    assert unnamed.structures == ("part_3", "part_7")
    assert len({shapes.body for shapes in unnamed.shapes}) == 1
    named = cs.read_study(tmp_path, spec=cs.ImportSpec(labels={3: "LV endo", 7: "LV epi"}))
    mass = 1.05 * volume_ml(EGG) * (1.2**3 - 1)
    assert cs.measure(named)["lv_mass_g"].item() == pytest.approx(mass, rel=1e-5)


def test_named_obj_groups_become_structures(tmp_path):
    lines = [f"v {x} {y} {z}" for x, y, z in WALL]
    for name, faces in zip(("endo", "epi"), np.split(TWO_FACES + 1, 2), strict=True):
        lines += [f"g {name}", *(f"f {a} {b} {c}" for a, b, c in faces)]
    (tmp_path / "s1.obj").write_text("\n".join(lines))
    assert [shapes.role for shapes in cs.read_study(tmp_path).shapes] == ["lv_endo", "lv_epi"]


def test_regions_of_one_surface_stay_whole_unless_asked(tmp_path):
    segments = (EGG[FACES].mean(axis=1)[:, 2] > 0).astype(np.int32)
    write_mesh(tmp_path / "s1.vtp", EGG, cells={"label": segments})
    assert cs.read_study(tmp_path).structures == ("shape",)
    assert len(cs.read_study(tmp_path, spec=cs.ImportSpec(split_parts=True)).structures) == 2


@pytest.mark.parametrize(("unit", "scale"), [("m", 1000), ("cm", 10)])
def test_a_cohort_of_ventricles_in_another_unit_is_converted_and_told(tmp_path, unit, scale):
    write_mesh(tmp_path / "s1_lv.ply", EGG / scale)
    study = cs.read_study(tmp_path)
    assert cs.measure(study)["lv_edv_ml"].item() == pytest.approx(volume_ml(EGG), rel=1e-5)
    assert f"coordinates of lv are in {unit}." in " ".join(study.notes)
    as_given = cs.read_study(tmp_path, spec=cs.ImportSpec(unit="mm"))
    assert cs.measure(as_given)["lv_edv_ml"].item() == pytest.approx(
        volume_ml(EGG / scale), rel=1e-5
    )


def test_ed_and_es_are_each_subjects_own_frames(tmp_path):
    for subject, scales in {"patient1": (1, 0.8, 0.9), "patient2": (0.9, 1.1, 0.7)}.items():
        for frame, scale in enumerate(scales):
            write_mesh(tmp_path / f"{subject}_LV_{frame:03d}.ply", scale * EGG)
    study = cs.read_study(tmp_path)
    assert study.phases == ("ED", "ES", "000", "001", "002")
    expected = [100 * (1 - 0.8**3), 100 * (1 - (0.7 / 1.1) ** 3)]
    assert cs.measure(study)["lv_ef_percent"].tolist() == pytest.approx(expected, rel=1e-5)


def test_a_rare_structure_is_measured_but_not_analysed_by_default(tmp_path):
    for number, shape in enumerate(blobs(10)[0]):
        for organ in ("liver", "spleen")[: 2 if number < 5 else 1]:
            write_mesh(tmp_path / f"s{number}" / f"{organ}.ply", shape)
    study = cs.read_study(tmp_path)
    assert [shapes.structure for shapes in study.select((), ())] == ["liver"]
    assert cs.measure(study)["spleen_volume_ml"].notna().tolist() == [True] * 5 + [False] * 5


def write_heart(folder, subject, endo=1.0, epi=1.3, es=0.8, names=("lv_endo", "lv_epi")):
    for name, size in zip(names, (endo, epi), strict=True):
        for phase, squeeze in (("ED", 1), ("ES", es)):
            write_mesh(folder / f"{subject}_{name}_{phase}.ply", EGG * size * squeeze)


def test_hearts_that_no_anatomy_allows_are_left_out_by_name(tmp_path):
    write_heart(tmp_path, "s1")
    write_heart(tmp_path, "s2", es=1.25)
    write_heart(tmp_path, "s3", endo=1.3, epi=1)
    study = cs.read_study(tmp_path)
    assert study.subjects == ("s1",)
    assert "larger at ES than at ED" in reasons(study)["s2"]
    assert "epicardium inside its endocardium" in reasons(study)["s3"]


def test_two_spellings_and_two_units_of_one_heart_come_together(tmp_path):
    write_heart(tmp_path, "s1", epi=0.13)
    write_heart(tmp_path, "s2", epi=0.13, names=("LVEndocardium", "LV_epicardial"))
    masses = cs.measure(cs.read_study(tmp_path))["lv_mass_g"]
    assert masses.tolist() == pytest.approx([1.05 * volume_ml(EGG) * (1.3**3 - 1)] * 2, rel=1e-4)


def test_a_wall_that_is_only_called_lv_gives_mass_not_cavity_volume(tmp_path):
    write_mesh(tmp_path / "s1_LV.ply", WALL, TWO_FACES)
    measured = cs.measure(cs.read_study(tmp_path))
    assert "lv_edv_ml" not in measured
    assert measured["lv_mass_g"].item() == pytest.approx(
        1.05 * volume_ml(EGG) * (1.2**3 - 1), rel=1e-4
    )


def test_subjects_who_lack_a_phase_are_left_out_rather_than_the_phase(tmp_path):
    for number in range(6):
        write_heart(tmp_path, f"s{number}")
    (tmp_path / "s0_lv_endo_ES.ply").unlink()
    assert len(cs.read_study(tmp_path).select((), ())) == 4

from itertools import product

import pytest

import cohortshape as cs
from analysis.intake.naming import candidate_names, names_by_pattern

NUMBERED, NAMED = ["s01", "s02", "s10"], ["alice", "bob", "carol"]
HEART, TEETH, NONE = ["lv_endo", "lv_epi", "rv"], ["molar", "canine"], ["shape"]


@pytest.mark.parametrize(
    ("layout", "subjects", "structures", "phases"),
    [
        ("{0}", NUMBERED, NONE, [""]),
        ("{0}", NAMED, NONE, [""]),
        ("{0}", ["1", "2", "10"], NONE, [""]),
        ("meshes/{0}_aligned", ["01LM", "02R", "03R"], NONE, [""]),
        ("{0}_{2}", ["sub-007", "sub-008"], NONE, ["ED", "ES"]),
        ("{0}", ["case_00001", "case_00002"], NONE, [""]),
        ("{0}", ["control_01", "control_02", "athlete_01", "athlete_02"], NONE, [""]),
        ("{0}", [f"site{a}_00{b}" for a in "12" for b in "123"], NONE, [""]),
        ("{0}", ["ES_01", "FR_a1", "UK_02", "DE_07"], NONE, [""]),
        ("{0}_{1}_{2}", NUMBERED, HEART, ["ED", "ES"]),
        ("{2}/{1}/{0}", NUMBERED, HEART, ["ED", "ES"]),
        ("{0}/{2}/{1}", NAMED, HEART, ["ED", "ES"]),
        ("{1}-{0}", ["001", "002"], ["liver", "kidney_left"], [""]),
        ("{0}/vtk/{0}_{1}_{2}", ["patient1", "patient2"], HEART, ["000", "001", "002"]),
        ("{0}_{1}_{2}", ["heart7"], HEART, ["000", "001", "002"]),
        ("{0}_{2}", ["patient1", "patient2"], NONE, ["frame01", "frame12"]),
        ("{0}{2}", NUMBERED, NONE, ["ED", "ES"]),
        ("{0}_{1}", NUMBERED, TEETH, [""]),
        ("{0}_{1}", NUMBERED, ["molar"], [""]),
        ("{1}/{0}", NUMBERED, TEETH, [""]),
        ("{0}/{1}", NAMED, TEETH, [""]),
        ("{0}_ses-1_{1}_{2}", ["sub-01", "sub-02"], HEART, ["ED", "ES"]),
        ("{0}_{1}", ["LVH_01", "LVH_02", "DCM_01", "DCM_02"], ["endo", "epi"], [""]),
        (
            "{0}/segmentations/{1}",
            ["x7", "y8"],
            ["liver", "rib_left_1", "lung_upper_lobe_left"],
            [""],
        ),
        ("{0}/mesh", NUMBERED, NONE, [""]),
        ("{0}/{1}", ["Patient 7"], HEART, [""]),
        ("{1}/{0}", NUMBERED, ["liver"], [""]),
    ],
)
def test_subject_structure_and_phase_come_from_the_path(layout, subjects, structures, phases):
    truth = list(product(subjects, structures, phases))
    assert candidate_names([f"study/{layout.format(*name)}.vtk" for name in truth])[0] == truth


def test_a_folder_of_one_group_is_neither_id_nor_structure():
    paths = [f"{group}/p{n}.ply" for n, group in enumerate(["NOR", "RV", "DCM", "NOR", "HCM"])]
    assert candidate_names(paths)[0] == [(f"p{n}", "shape", "") for n in range(5)]


def test_phases_are_recognised_when_spelled_out():
    names = candidate_names(["p1_LV_End-Diastole.ply", "p1_LV_end_systolic.ply", "p2_LV_ed.ply"])[0]
    assert [name.phase for name in names] == ["ED", "ES", "ED"]


def test_a_pattern_overrules_inference():
    paths = ["x/A7/left_rib_1.t0.ply", "x/B8/left_rib_2.t1.ply"]
    assert names_by_pattern(paths, "{subject}/{structure}.{phase}.ply") == [
        ("A7", "left_rib_1", "t0"),
        ("B8", "left_rib_2", "t1"),
    ]
    with pytest.raises(cs.InputError, match="doesn't fit x/A7"):
        names_by_pattern(paths, "{subject}-{phase}")


def test_numbered_ribs_are_structures_and_not_frames():
    truth = list(product(NUMBERED, [f"rib_left_{n}" for n in (1, 2, 3)], [""]))
    paths = [f"{subject}/segmentations/{rib}.nii.gz" for subject, rib, _ in truth]
    assert candidate_names(paths)[0] == truth

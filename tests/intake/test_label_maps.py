import json
import zlib

import nibabel
import nrrd
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import cohortshape as cs
from analysis.intake import surfacing
from analysis.intake.draft import read_draft
from analysis.intake.handedness import handedness_of
from analysis.intake.labels import PRESETS
from tests.cohorts import reasons, volume_ml
from tests.organs import centred_affine, ellipsoid, heart_stack, save_nifti, world_grid

SHAPE = (70, 44, 40)
AFFINE = centred_affine((2.5, 2, 2), SHAPE)
POINTS = world_grid(AFFINE, SHAPE)
RIGHT, LEFT = (ellipsoid(POINTS, (x, 0, 0), (size, 20, 30)) for x, size in ((45, 18), (-45, 14)))
LIVER = ellipsoid(POINTS, (10, 3, -2), (30, 22, 16)) | ellipsoid(POINTS, (25, 10, 8), (12, 14, 14))
QUICK = cs.ImportSpec(vertices=200)


def ml(mask, affine=AFFINE):
    return mask.sum() * abs(np.linalg.det(affine)) / 1000


def read(source, **options):
    return cs.read_study(source, spec=QUICK, **options)


def write_flipped(path):
    flip = nibabel.affines.from_matvec(np.diag([-1, 1, 1]), [SHAPE[0] - 1, 0, 0])
    save_nifti(
        path.with_suffix(".nii"), LIVER[::-1].transpose(2, 0, 1), (AFFINE @ flip)[:, [2, 0, 1, 3]]
    )


def write_with_another_qform(path):
    image = nibabel.Nifti1Image(LIVER.astype(np.uint8), AFFINE)
    image.set_qform(AFFINE + np.outer([4, 0, 0, 0], [0, 0, 0, 1]), code=1)
    nibabel.save(image, path.with_suffix(".nii"))


LPS = np.diag([-1, -1, 1, 1]) @ AFFINE


def write_nrrd(path, values=LIVER, **more):
    header = {
        "space": "left-posterior-superior",
        "space directions": LPS[:3, :3].T,
        "space origin": LPS[:3, 3],
    }
    nrrd.write(str(path.with_suffix(".nrrd")), values.astype(np.uint8), header | more)


def write_mha(path):
    header = (
        "NDims = 3\nCompressedData = True\nTransformMatrix = -1 0 0 0 -1 0 0 0 1\n"
        f"Offset = {' '.join(map(str, LPS[:3, 3]))}\nElementSpacing = 2.5 2 2\nDimSize = 70 44 40\n"
        "ElementType = MET_SHORT\nElementDataFile = LOCAL\n"
    )
    path.with_suffix(".mha").write_bytes(
        header.encode() + zlib.compress(LIVER.astype("<i2").tobytes("F"))
    )


STORED_OTHERWISE = {
    "flipped and permuted": write_flipped,
    "qform differs": write_with_another_qform,
    "floats": lambda path: save_nifti(path.with_suffix(".nii"), np.float32(4.9999) * LIVER, AFFINE),
    "trailing axis": lambda path: save_nifti(path.with_suffix(".NII"), LIVER[..., None], AFFINE),
    "nrrd": write_nrrd,
    "mha": write_mha,
}


@pytest.mark.parametrize("way", STORED_OTHERWISE)
def test_however_a_mask_is_stored_its_surface_is_the_same(tmp_path, way):
    expected = read(save_nifti(tmp_path / "plain" / "s1.nii.gz", LIVER, AFFINE)).originals
    (tmp_path / "other").mkdir()
    STORED_OTHERWISE[way](tmp_path / "other" / "s1")
    found = read(tmp_path / "other").originals
    assert found.vertices == pytest.approx(expected.vertices, abs=1e-3)
    assert volume_ml(found.vertices, found.faces) == pytest.approx(ml(LIVER), rel=1e-3)
    assert found.vertices.mean(axis=0) == pytest.approx(POINTS[LIVER].mean(axis=0), abs=1.5)


def test_a_sheared_grid_gives_the_organ_in_world_millimetres(tmp_path):
    affine = AFFINE + np.outer([0.2, 0, 0, 0], [0, 0, 1, 0])
    ball = ellipsoid(world_grid(affine, SHAPE), 0, 25)
    vertices = read(save_nifti(tmp_path / "s1.nii", ball, affine)).shapes[0].vertices[0]
    assert np.linalg.norm(vertices, axis=1) == pytest.approx(25, abs=2.5 / 2)


def test_one_file_a_subject_equals_one_file_an_organ(tmp_path):
    for subject in ("s1", "s2"):
        save_nifti(tmp_path / "multi" / f"{subject}.nii.gz", 1 * LEFT + 2 * RIGHT, AFFINE)
        for organ, mask in (("spleen", LEFT), ("liver", RIGHT)):
            save_nifti(tmp_path / "each" / subject / f"{organ}.nii.gz", mask, AFFINE)
        save_nifti(
            tmp_path / "each" / subject / "ct.nii.gz", POINTS[..., 0].astype("f4") * 7.3, AFFINE
        )
    (tmp_path / "dataset.json").write_text(
        json.dumps({"labels": {"background": 0, "spleen": 1, "liver": 2, "both": [1, 2]}})
    )
    multi, each = read(tmp_path / "multi"), read(tmp_path / "each")
    assert cs.measure(multi).equals(cs.measure(each))
    assert not each.excluded
    assert "Passed over 2 images" in " ".join(each.notes)


def test_overlapping_slicer_segments_keep_their_names(tmp_path):
    segments = {"Segment0_Name": "Liver", "Segment0_Layer": "0", "Segment0_LabelValue": "1"}
    segments |= {"Segment1_Name": "right kidney", "Segment1_Layer": "1", "Segment1_LabelValue": "1"}
    directions = np.vstack([np.full(3, np.nan), LPS[:3, :3].T])
    write_nrrd(
        tmp_path / "s1", np.stack([LIVER, RIGHT]), **{"space directions": directions}, **segments
    )
    measured = cs.measure(read(tmp_path)).iloc[0]
    assert measured[["Liver_volume_ml", "right_kidney_volume_ml"]].tolist() == pytest.approx(
        [ml(LIVER), ml(RIGHT)], rel=0.01
    )


def test_probabilities_are_refused_by_name_but_an_image_beside_its_mask_is_an_image(tmp_path):
    soft = np.float32(0.8) * LIVER
    with pytest.raises(cs.InputError, match=r"s1\.nii holds probabilities"):
        read(save_nifti(tmp_path / "s1.nii", soft, AFFINE))
    save_nifti(tmp_path / "s1_gt.nii", LIVER, AFFINE)
    assert (read(tmp_path).subjects, read(tmp_path).excluded) == (("s1",), ())


def test_a_header_that_claims_billions_of_voxels_is_refused(tmp_path):
    (tmp_path / "s1.mha").write_text("DimSize = 9000 9000 9000\nElementDataFile = LOCAL\n")
    with pytest.raises(cs.InputError, match="claims 729,000,000,000 voxels"):
        read(tmp_path)


def test_pairs_are_split_and_faults_of_one_organ_spare_the_others(tmp_path):
    speckled = LEFT | RIGHT
    speckled[2, 2, 2], speckled[52:54, 21:23, 19:21] = True, False
    kidneys = {
        "both": LEFT | RIGHT,
        "lone": LEFT,
        "cut": LEFT | np.roll(RIGHT, 8, axis=2) & (POINTS[..., 2] > -20),
        "speckled": speckled,
        "broken": LEFT | RIGHT & (np.abs(POINTS[..., 2]) > 3),
        "empty": LEFT & RIGHT,
    }
    for subject, mask in kidneys.items():
        save_nifti(tmp_path / f"{subject}.nii.gz", mask, AFFINE)
    study = read(tmp_path, labels="kits")
    left, right = (cs.measure(study)[f"kidney_{side}_volume_ml"] for side in ("left", "right"))
    assert left.tolist() == pytest.approx([ml(LEFT)] * 5, rel=0.01)
    assert right.dropna().to_dict() == pytest.approx(
        {"both": ml(RIGHT), "speckled": ml(RIGHT)}, rel=0.01
    )
    assert study.missing == {"kidney_right": ["lone"]}
    for subject, cause in {"cut": "cut off", "broken": "fragmented", "empty": "empty mask"}.items():
        assert cause in reasons(study)[subject]
    assert sum(
        own.cleaned_ml for own in study.inspections if own.subject == "speckled"
    ) == pytest.approx(9 * 0.01)


def test_a_cord_that_the_image_cuts_is_marked_and_kept(tmp_path):
    for number, length in enumerate((30, 32, 90)):
        save_nifti(tmp_path / f"s{number}.nii", ellipsoid(POINTS, 0, (8, 8, length)), AFFINE)
    study = read(tmp_path, labels={1: "spinal_cord"})
    assert [own.status for own in study.inspections] == ["complete", "complete", "cut off"]
    assert len(study.shapes[0].ids) == 3


@pytest.fixture
def hearts(tmp_path):
    """Frames 1 and 9 of four hearts, each turned its own way about the long axis."""
    for number, turn in enumerate((0, 90, 180, 230)):
        for frame, size in ((1, 1.0), (9, 0.85)):
            save_nifti(
                tmp_path / f"patient{number}_frame{frame:02d}_gt.nii.gz", *heart_stack(size, turn)
            )
    return tmp_path


def test_a_cardiac_stack_is_not_cut_off_and_its_round_lv_does_not_spin(hearts):
    study = cs.read_study(hearts, labels="acdc")
    assert (study.structures, study.phases, study.excluded) == (
        ("lv_endo", "lv_epi", "rv"),
        ("ED", "ES"),
        (),
    )
    labels, affine = heart_stack()
    assert cs.measure(study)["lv_mass_g"].tolist() == pytest.approx(
        [1.05 * ml(labels == 2, affine)] * 4, rel=0.01
    )
    assert cs.measure(study)["lv_wall_mm"].tolist() == pytest.approx([8] * 4, abs=0.5)
    turns = np.exp(-1j * np.radians([0, 90, 180, 230]))[:, None]
    for name in ("lv_endo", "lv_epi"):
        around = np.concatenate(
            [
                (s.vertices[..., 0] + 1j * s.vertices[..., 1]) * turns
                for s in study.shapes
                if s.structure == name
            ]
        )
        assert np.abs(np.degrees(np.angle(around @ around[0].conj()))).max() < 4


def test_a_series_that_is_segmented_at_two_frames_gives_ed_and_es(tmp_path):
    (large, affine), (small, _) = heart_stack(), heart_stack(0.85)
    series = np.stack([0 * large, small, 0 * large, large], axis=-1)
    study = read(
        save_nifti(tmp_path / "A0S9_sa_gt.nii.gz", np.where(series, 4 - series, 0), affine),
        labels="M&Ms",
    )
    assert cs.measure(study).loc["A0S9", "lv_esv_ml"] == pytest.approx(
        ml(small == 3, affine), rel=0.02
    )


def test_an_interrupted_import_resumes_and_one_failure_doesnt_end_it(
    hearts, tmp_path_factory, monkeypatch
):
    draft, checkpoints = (
        read_draft([hearts], None, cs.ImportSpec(vertices=200, labels=PRESETS["acdc"])),
        tmp_path_factory.mktemp("kept"),
    )
    real, made = surfacing.mask_surface, []

    def counted(*arguments):
        made.append(1)
        if len(made) == 3:
            raise ValueError
        return real(*arguments)

    def interrupt(task, done, total):
        if task == "Orienting subjects":
            raise KeyboardInterrupt

    monkeypatch.setattr(surfacing, "mask_surface", counted)
    with pytest.raises(KeyboardInterrupt):
        draft.finish(interrupt, checkpoints)
    study = draft.finish(checkpoints=checkpoints)
    assert len(made) == 24
    assert "gives no surface" in reasons(study)["patient2"]
    assert sum(len(shapes.ids) for shapes in study.shapes) == 23


def test_presets_differ_where_the_tools_versions_do():
    first, second = PRESETS["totalsegmentator-v1"], PRESETS["totalsegmentator-v2"]
    assert [first[n] for n in (10, 44, 46, 58, 93, 104)] == [
        "pancreas",
        "heart_myocardium",
        "heart_ventricle_left",
        "rib_left_1",
        "face",
        "urinary_bladder",
    ]
    assert [second[n] for n in (7, 51, 58, 79, 92, 117)] == [
        "pancreas",
        "heart",
        "common_carotid_artery_left",
        "spinal_cord",
        "rib_left_1",
        "costal_cartilages",
    ]
    assert (len(first), len(second)) == (104, 117)


def test_a_registered_study_is_stored_whole(tmp_path):
    for number in range(3):
        broken = RIGHT & (np.abs(POINTS[..., 2]) > 3 * number)
        save_nifti(tmp_path / "in" / f"s{number}.nii", 1 * LEFT + 2 * broken, AFFINE)
    study = read(tmp_path / "in", labels={1: "spleen", 2: "ribs"})
    cs.Workspace().save(study, "a")
    stored, place = cs.Workspace().open("a"), ("s1", "spleen", "")
    assert (stored.inspections, stored.measured_only) == (study.inspections, ("ribs",))
    assert (stored.originals.get(place).faces == study.originals.get(place).faces).all()
    assert cs.measure(stored).equals(cs.measure(study))


def test_a_ct_beside_many_organs_is_passed_over(tmp_path):
    for subject in ("s1", "s2"):
        for organ, mask in (("spleen", LEFT), ("liver", RIGHT), ("stomach", LIVER)):
            save_nifti(tmp_path / subject / "segmentations" / f"{organ}.nii.gz", mask, AFFINE)
        save_nifti(tmp_path / subject / "ct.nii.gz", POINTS[..., 0].astype("f4") * 7.3, AFFINE)
    assert not read(tmp_path).excluded


def test_hearts_that_lost_their_spacing_their_order_or_their_rv_are_named(tmp_path):
    for number in range(12):
        labels, affine = heart_stack(0.9 + 0.02 * number)
        labels = {1: labels[..., ::-1], 2: np.where(labels == 1, 0, labels)}.get(number, labels)
        save_nifti(tmp_path / f"h{number}.nii.gz", labels, affine if number else np.eye(4))
    study = read(tmp_path, labels="acdc")
    assert "Check its unit or spacing" in reasons(study)["h0"]
    assert "h0" not in study.subjects
    notes = " ".join(study.notes)
    assert "The hearts of h1 point the other way" in notes
    assert "No RV shows where the septum is in h2," in notes


def test_a_fit_that_loses_the_volume_is_left_out(tmp_path):
    radius = np.hypot(POINTS[..., 0], POINTS[..., 1])
    ring = np.hypot(radius - 32, POINTS[..., 2]) < 5
    for number, mask in enumerate([ring, *(ellipsoid(POINTS, 0, r) for r in (20, 21, 22))]):
        save_nifti(tmp_path / f"s{number}.nii.gz", mask, AFFINE)
    study = read(tmp_path)
    assert "fit's volume" in reasons(study)["s0"]
    assert study.subjects == ("s1", "s2", "s3")


@pytest.mark.parametrize(
    ("numbers", "preset"), [((0, 1, 2, 3), "acdc"), ((0, 3, 2, 1), "mnms"), ((0, 2, 1, 3), None)]
)
def test_a_hearts_unnamed_labels_suggest_their_preset(tmp_path, numbers, preset):
    labels, affine = heart_stack()
    notes = " ".join(read(save_nifti(tmp_path / "h.nii", np.array(numbers)[labels], affine)).notes)
    assert f"the preset {preset}" in notes if preset else "preset" not in notes


@pytest.mark.parametrize(
    ("tilt", "stated", "expected"),
    [(0, None, None), (30, None, "true"), (0, "mirrored", "mirrored")],
)
def test_a_symmetric_hearts_handedness_takes_a_scanners_axes_or_a_word(
    tmp_path, tilt, stated, expected
):
    labels, affine = heart_stack()
    turn = nibabel.affines.from_matvec(Rotation.from_euler("x", tilt, degrees=True).as_matrix())
    file = save_nifti(tmp_path / "h.nii", labels, turn @ affine)
    study = cs.read_study(file, spec=cs.ImportSpec(handedness=stated), labels="acdc")
    assert handedness_of(study) == expected
    assert any("side 1" in note for note in study.notes) == (expected is None)


def test_swapped_sides_in_the_most_typical_scan_dont_misplace_the_others(tmp_path):
    grid = np.moveaxis(np.indices((44, 44, 44)), 0, -1)
    places = [(10, 22, 12), (33, 22, 12), (22, 34, 24), (22, 10, 33)]
    for subject, size in enumerate([1, 0.94, 0.97, 1.03, 1.06]):
        labels = np.zeros(grid.shape[:3], np.uint8)
        for label, place in zip(
            [2, 1, 3, 4] if subject == 0 else [1, 2, 3, 4], places, strict=True
        ):
            radii = size * np.array([5, 6, 8]) * (1.15 if label == 3 else 1)
            labels[np.square((grid - place) / radii).sum(axis=-1) < 1] = label
        save_nifti(tmp_path / f"s{subject}.nii", labels, np.diag([3.0, 3, 3, 1]))
    study = cs.read_study(tmp_path, labels=dict(enumerate("abcd", 1)))
    assert {own.subject for own in study.inspections if own.status == "mirrored"} == {"s0"}

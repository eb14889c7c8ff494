"""Texture from images and masks, in the layouts and formats that users have."""

import shutil

import nibabel
import nrrd
import numpy as np
import pydicom
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cohortshape as cs
from analysis.data.features import Slice
from analysis.demo.radiomics import simulate_radiomics
from analysis.methods.texture.extraction import texture_features

AFFINE = np.array([[-1.0, 0, 0, 30], [0, -1.5, 0, -12], [0, 0, 6, 5], [0, 0, 0, 1]])
SUBJECTS = ("s1", "s2", "s3")
# The slice of the largest disc is 2, and the middle one is 3.
RADII = (0, 6, 9, 7, 5, 4, 0)


def scan(subject, phase=""):
    seed = list(f"{subject}{phase}".encode())
    return np.random.default_rng(seed).integers(0, 900, (30, 26, len(RADII))).astype(np.int16)


def discs(grow=0):
    across, down, _ = np.indices((30, 26, 1))
    return (np.hypot(across - 14, down - 12) < np.multiply(RADII, 1 + grow)).astype(np.uint8)


def write(path, values, affine=AFFINE):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix != ".nrrd":
        return nibabel.save(nibabel.Nifti1Image(values, affine), path)
    lps = np.diag([-1, -1, 1]) @ affine[:3]
    steps = {"space directions": lps[:, : values.ndim].T, "space origin": lps[:, 3]}
    return nrrd.write(str(path), values, {"space": "left-posterior-superior", **steps})


def write_pairs(folder, image="{}.nii.gz", mask="{}_gt.nii.gz"):
    for subject in SUBJECTS:
        write(folder / image.format(subject), scan(subject))
        write(folder / mask.format(subject), discs())
    return folder


def is_from(study, subject, index, phase="", mask=None, reading=1):
    (own,) = (own for own in study.features if own.reading == reading)
    mask = discs() if mask is None else mask
    truth = Slice(scan(subject, phase)[..., index].T, mask[..., index].T > 0, (1.5, 1.0))
    return np.allclose(own.values[own.ids.index(subject)], texture_features(truth), equal_nan=True)


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("{}.nii.gz", "{}_gt.nii.gz"),
        ("imagesTr/{}_0000.nii.gz", "labelsTr/{}.nii.gz"),
        ("{}/ct.nii.gz", "{}/liver.nii.gz"),
        ("{}/imaging.nii", "{}/segmentation.nii"),
        ("{}_image.nrrd", "{}_label.nrrd"),
        ("t2/{}_t2.nrrd", "masks/{}_tumour.nii.gz"),
    ],
)
def test_each_layout_gives_the_largest_slices_texture(tmp_path, image, mask):
    study = cs.read_study(images=write_pairs(tmp_path / "in", image, mask))
    assert (study.subjects, study.shapes, study.excluded) == (SUBJECTS, (), ())
    assert all(is_from(study, subject, 2) for subject in SUBJECTS)
    kept = study.slices.get("s2", study.regions[0])
    assert kept.image[kept.mask].sum() == scan("s2")[..., 2][discs()[..., 2] > 0].sum()


def test_an_image_of_few_grey_levels_is_known_by_its_name(tmp_path):
    for subject in SUBJECTS:
        write(tmp_path / "in" / f"{subject}_ct.nii", scan(subject) // 10)
        write(tmp_path / "in" / f"{subject}_seg.nii", discs())
    assert cs.read_study(images=tmp_path / "in").features[0].ids == SUBJECTS


def test_a_heart_gives_its_middle_slice_at_end_systole(tmp_path):
    for subject in SUBJECTS:
        for phase, frame, grow in (("ED", "01", 0.2), ("ES", f"1{subject[1]}", 0)):
            write(tmp_path / "in" / f"{subject}_frame{frame}.nii", scan(subject, phase))
            write(tmp_path / "in" / f"{subject}_frame{frame}_gt.nii", discs(grow))
        for name, frames in (
            (subject, [scan(subject, phase) for phase in ("ED", "ES", "late")]),
            (f"{subject}_gt", [discs(0.2), discs(), discs(0.1)]),
        ):
            write(tmp_path / "cine" / f"{name}.nii", np.stack(frames, axis=3))
    for folder in ("in", "cine"):
        assert is_from(cs.read_study(images=tmp_path / folder, labels={1: "lv"}), "s2", 3, "ES")
    spec = cs.ImportSpec(phase="ed", slice="largest")
    study = cs.read_study(spec=spec, images=tmp_path / "in", labels={1: "lv"})
    assert is_from(study, "s2", 2, "ED", discs(0.2))


def test_a_slice_is_mid_ventricular_only_once_a_ventricle_is_named(tmp_path):
    write_pairs(tmp_path, "{}_ES.nii", "{}_ES_gt.nii")
    for label, which in (("lv", "mid-ventricular"), ("blob", "middle")):
        notes = cs.read_study(images=tmp_path, labels={1: label}).notes
        assert f"Texture is taken from the {which} slice at ES." in notes


def test_flipped_permuted_and_cropped_files_give_the_same(tmp_path):
    folder = write_pairs(tmp_path / "in")
    for name, turn in (("s1", [[2, -1], [0, 1], [1, -1]]), ("s2_gt", [[1, -1], [0, -1], [2, 1]])):
        file = folder / f"{name}.nii.gz"
        nibabel.save(nibabel.load(file).as_reoriented(np.array(turn)), file)
    nibabel.save(nibabel.load(folder / "s3_gt.nii.gz").slicer[3:, 2:, 1:], folder / "s3_gt.nii.gz")
    study = cs.read_study(images=folder)
    assert all(is_from(study, subject, 2) for subject in SUBJECTS)


def test_a_mask_off_its_image_is_refused_with_the_millimetres(tmp_path):
    folder = write_pairs(tmp_path / "in")

    def move(subject, mm):
        write(folder / f"{subject}_gt.nii.gz", discs(), AFFINE + mm * np.eye(4, k=3))

    move("s1", 1e-5)
    move("s2", 40)
    study = cs.read_study(images=folder)
    assert study.subjects == ("s1", "s3")
    assert is_from(study, "s1", 2)
    assert "s2_gt.nii.gz lies 40 mm from its image" in study.excluded[0].reason
    move("s1", 2)
    move("s3", 0.5)
    with pytest.raises(cs.InputError, match=r"No image can be used.*2 mm"):
        cs.read_study(images=folder)


def test_bad_files_are_named_and_the_rest_import(tmp_path):
    folder = write_pairs(tmp_path / "in", "{}.nii")
    (folder / "s1.nii").write_bytes((folder / "s1.nii").read_bytes()[:2000])
    write(folder / "s2_gt.nii.gz", 0 * discs())
    write(folder / "s4_gt.nii.gz", discs())
    study = cs.read_study(images=shutil.make_archive(tmp_path / "zipped", "zip", folder))
    reasons = {out.subject: out.reason for out in study.excluded}
    assert study.subjects == ("s3",)
    assert ("cut off" in reasons["s1"], "empty" in reasons["s2"], "no image" in reasons["s4"]) == (
        (True,) * 3
    )


def test_an_image_header_reads_no_file_outside_its_folder(tmp_path):
    folder = write_pairs(tmp_path / "in", "{}.nrrd")
    header = nrrd.read_header(str(folder / "s1.nrrd")) | {"encoding": "raw"}
    (folder / "s1.nrrd").unlink()
    nrrd.write(str(folder / "s1.nhdr"), scan("s1"), header)
    assert is_from(cs.read_study(images=folder), "s1", 2)
    (folder / "s1.raw").rename(tmp_path / "s1.raw")
    (folder / "s1.nhdr").write_text((folder / "s1.nhdr").read_text().replace("s1.", "../s1."))
    assert "outside its own folder" in cs.read_study(images=folder).excluded[0].reason


def test_a_second_reader_replaces_the_simulated_readings(tmp_path):
    folder = write_pairs(tmp_path / "in")
    alone = cs.read_study(images=folder)
    assert [(own.reading, own.simulated) for own in alone.features] == [
        (1, False), (2, True), (3, True),
    ]  # fmt: skip
    assert len({own.digest for own in alone.features}) == 3
    assert cs.read_study(images=folder).version == alone.version
    write(folder / "s2_gt_reader2.nii.gz", discs(0.1))
    study = cs.read_study(images=folder)
    assert [(own.ids, own.simulated) for own in study.features] == [
        (SUBJECTS, False), (("s2",), False),
    ]  # fmt: skip
    assert is_from(study, "s2", 2, mask=discs(0.1), reading=2)


def test_a_dicom_slice_lies_where_its_header_says(tmp_path):
    on_slice = AFFINE + 12 * np.outer([0, 0, 1, 0], [0, 0, 0, 1])
    for subject, suffix in zip(SUBJECTS, (".nii", ".nrrd", ".nii.gz"), strict=True):
        write(tmp_path / "in" / f"{subject}_mask{suffix}", discs()[..., 2], on_slice)
        file = pydicom.Dataset()
        file.SOPClassUID = pydicom.uid.MRImageStorage
        file.set_pixel_data(scan(subject)[..., 2].T.copy(), "MONOCHROME2", 16)
        file.PixelSpacing, file.ImagePositionPatient = [1.5, 1], [-30, 12, 17]
        file.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
        file.RescaleSlope, file.RescaleIntercept = 2, -1000
        file.save_as(tmp_path / "in" / f"{subject}.dcm", enforce_file_format=True)
    study = cs.read_study(tmp_path / "in")
    assert all(is_from(study, subject, 2) for subject in SUBJECTS)
    assert study.slices.get("s1", study.regions[0]).image.min() < -900


def test_label_maps_give_shapes_and_texture_only_when_images_are_asked_for(tmp_path):
    folder, spec = (
        write_pairs(tmp_path, "scans/{}.nii", "drawn/{}.nii"),
        cs.ImportSpec(vertices=100),
    )
    both = cs.read_study(folder / "drawn", spec=spec, images=folder / "scans")
    assert both.shapes[0].ids == both.features[0].ids == SUBJECTS
    assert is_from(both, "s3", 2)
    plain = cs.read_study(write_pairs(tmp_path / "pairs"), spec=spec)
    assert (plain.features, plain.shapes[0].ids) == ((), SUBJECTS)
    with pytest.raises(cs.InputError, match="The images have no masks"):
        cs.read_study(images=folder / "scans")


def test_real_hearts(shared, tmp_path):
    for file in (shared / "data" / "acdc" / "images").glob("patient00[134]*"):
        shutil.copy(file, tmp_path)
    table = shared / "data" / "acdc" / "demographics.csv"
    study = cs.read_study(table=table, images=tmp_path, labels="acdc")
    assert study.regions == ("lv_endo", "lv_myocardium", "rv")
    assert list(study.table["group"]) == ["DCM"] * 3
    blood, wall = (study.slices.get("patient001", region) for region in study.regions[:2])
    assert blood.image[blood.mask].mean() > 1.5 * wall.image[wall.mask].mean()


def test_the_demos_files_give_its_study_and_a_modest_difference(tmp_path):
    demo = simulate_radiomics(0)
    for name, content in [*demo.files(), ("subjects.csv", demo.table.to_csv(index=False).encode())]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    study = demo.study()
    assert [len(own.ids) for own in study.features] == [82, 40, 40] * 2
    assert study.table["group"].value_counts().to_dict() == {"case": 42, "control": 40}
    assert cs.read_study(tmp_path).version == study.version
    main = np.hstack([own.values for own in study.features if own.reading == 1])
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01))
    assert (
        0.78 < cross_val_score(model, main, study.table["group"], scoring="roc_auc").mean() < 0.93
    )

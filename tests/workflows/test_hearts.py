"""Which way round a heart is, and what is said of its shapes."""

import io
from dataclasses import replace

import nibabel
import numpy as np
import pytest
from PIL import Image

import cohortshape as cs
from analysis.figures.present import present
from analysis.figures.response import response_curves
from analysis.figures.wording import difference_rows
from analysis.intake.handedness import handedness_of
from analysis.report.exports.montage import montage_png
from analysis.report.exports.shown import shown_of
from analysis.report.exports.views import standard_views
from analysis.workflows.measure import measurement_table
from tests.report.test_pictures import blobs_in
from tests.report.test_reports import text_of

SPEC = cs.PatientSpec("group", case="DCM", control="NOR", confounders=("bsa",))
MODES = cs.ModeSpec("group", case="DCM", control="NOR", confounders=("bsa",))
BODY = {"bsa": 1.9}


@pytest.fixture(scope="module")
def labels(shared):
    return shared / "data" / "acdc" / "labels"


@pytest.fixture(scope="module")
def acdc(labels):
    """Ten hearts of DCM, ten of NOR and one of HCM."""
    numbers = [*range(1, 11), 25, *range(61, 71)]
    files = [file for n in numbers for file in labels.glob(f"patient{n:03}_*")]
    return cs.read_study(files, labels.parent / "demographics.csv", labels="acdc")


def mirrored(study):
    flip = np.array([-1, 1, 1], "f4")
    return replace(
        study, shapes=tuple(replace(s, vertices=s.vertices * flip, digest="") for s in study.shapes)
    )


def newcomer(study, labels, folder, change):
    folder.mkdir()
    for file in labels.glob("patient071_*"):
        image = nibabel.load(file)
        changed = change(np.asarray(image.dataobj).copy())
        nibabel.save(nibabel.Nifti1Image(changed, image.affine), folder / file.name)
    return cs.read_patient(study, folder)


def test_the_rv_tells_true_hearts_from_mirrored_ones(acdc, shared):
    fitted = cs.read_study(shared / "data" / "bivme")
    found = [handedness_of(own) for own in (fitted, mirrored(fitted), acdc, mirrored(acdc))]
    assert found == ["true", "mirrored", "mirrored", "true"]
    assert any("mirror images" in note for note in acdc.notes)


def test_a_wall_thickened_towards_the_diaphragm_is_inferior(acdc, labels, tmp_path):
    def thicken(values):
        # ACDC's images have the diaphragm towards the end of their second axis.
        values[(np.roll(values, 5, axis=1) == 2) & (values == 0)] = 2
        return values

    plain, thick = (
        cs.patient(acdc, SPEC, newcomer(acdc, labels, tmp_path / name, change), BODY).visit
        for name, change in (("plain", np.copy), ("thick", thicken))
    )
    gains = {name: own.value - plain.thickness[name].value for name, own in thick.thickness.items()}
    assert "infer" in max(gains, key=gains.get)
    assert gains["mid inferior"] > gains["mid anterior"] + 2


def test_mirrored_files_give_the_same_picture_and_figures(acdc):
    spec = replace(SPEC, subject="patient001")
    one, other = (cs.patient(study, spec) for study in (acdc, mirrored(acdc)))
    assert one.picture.mean == pytest.approx(other.picture.mean, abs=0.01)
    assert one.vertex_z == pytest.approx(other.vertex_z, abs=0.01)
    assert one.table["value"].tolist() == pytest.approx(other.table["value"].tolist(), rel=1e-4)


def test_a_stated_handedness_overrules_the_rv_and_is_stored(acdc):
    cs.Workspace().save(acdc.with_handedness("true"), "stated")
    stated, spec = cs.Workspace().open("stated"), replace(SPEC, subject="patient001")
    own, swapped = (cs.patient(study, spec).visit.thickness for study in (acdc, stated))
    assert stated.version != acdc.version
    assert swapped["mid inferior"].value == pytest.approx(own["mid anterior"].value, abs=0.01)


def test_without_an_rv_no_wall_is_called_anterior(acdc):
    alone = replace(acdc, shapes=tuple(s for s in acdc.shapes if s.role != "rv"))
    found = cs.patient(alone, replace(SPEC, subject="patient001"))
    names = [*found.visit.thickness, *standard_views(shown_of(found.picture, "patient", None))]
    assert len(names) == 17 + 6
    assert not [name for name in names if "anter" in name.lower() or "infer" in name.lower()]
    assert any("upside down" in note for note in found.notes)


def test_a_newcomer_of_the_other_handedness_is_reflected(acdc, labels, tmp_path):
    same, other = (
        cs.patient(acdc, SPEC, newcomer(acdc, labels, tmp_path / name, change), BODY)
        for name, change in (("same", np.copy), ("other", lambda values: values[:, ::-1]))
    )
    assert other.visit.score == pytest.approx(same.visit.score, abs=0.05)
    assert ["reflected" in " ".join(own.notes) for own in (same, other)] == [False, True]


@pytest.mark.parametrize("kept", [slice(5), slice(5, None), slice(None, None, 2)])
def test_half_a_stack_is_not_scored(acdc, labels, tmp_path, kept):
    with pytest.raises(cs.InputError, match="stack lacks slices"):
        cs.patient(acdc, SPEC, newcomer(acdc, labels, tmp_path / "p", lambda v: v[..., kept]), BODY)


def test_a_patient_is_introduced_with_their_group_and_confounders(acdc):
    outside, inside = (
        present(cs.patient(acdc, replace(SPEC, subject=i))) for i in ("patient025", "patient001")
    )
    assert f"group HCM, BSA {acdc.table.loc['patient025', 'bsa']:.4g}." in outside.finding
    assert ["neither" in " ".join(own.notes) for own in (outside, inside)] == [True, False]
    assert not any("impossible" in note for note in inside.notes)


def test_a_shape_past_anatomy_is_called_impossible(acdc):
    result = cs.run(acdc, MODES)
    mode, along = result.picture.deformations["mode"], result.curves.loc["mode"]
    passed = along["lv_esv_ml"] > along["lv_edv_ml"]
    assert passed.any()
    assert all(mode.impossibility(position) for position in along.index[passed])
    assert not mode.impossibility(0)
    assert any("shapes are impossible" in note for note in result.picture.notes)


def test_a_difference_runs_from_the_controls_mean_to_the_cases(acdc):
    study = acdc.excluding("patient001", "a").excluding("patient002", "b")
    picture = cs.run(study, replace(MODES, confounders=())).picture
    edv = cs.measure(study)["lv_edv_ml"][2:].groupby(study.table["group"]).mean()
    origin, curve = (
        picture.deformations["difference"].origin,
        response_curves(picture, "difference", relative=True)["data"][0],
    )
    changes = np.interp([origin, origin + 1], curve["x"], curve["y"])
    assert changes == pytest.approx([0, 100 * (edv["DCM"] / edv["NOR"] - 1)], rel=0.05, abs=0.01)
    image = Image.open(io.BytesIO(montage_png(picture, "difference", views=["Apex"])))
    (_, of_controls), (_, of_cases) = blobs_in(image, 300)
    assert abs(of_controls) < 10 < 30 < of_cases


def test_the_differences_hold_each_volume_once_and_ef_in_points(acdc):
    rows = {row[0]: row[2] for row in difference_rows(cs.run(acdc, MODES).picture, distinct=True)}
    assert "LV endocardium ED volume" not in rows
    assert {"LV EDV", "LV epicardium ED volume"} <= set(rows)
    assert rows["LV EF"].endswith("percentage points")


def test_the_methods_count_those_analysed_and_define_the_measurements(acdc, tmp_path):
    result = cs.run(acdc.excluding("patient002", "motion"), MODES)
    methods = text_of(cs.write_report(result, tmp_path).read_text("utf-8"), "methods")
    for words in ("114 surfaces", "1 excluded: motion", "end systole (ES)", "1.05 g/mL", "in all"):
        assert words in methods


def test_an_excluded_subjects_measurements_are_marked(acdc):
    table = measurement_table(acdc.excluding("patient002", "motion"))
    assert table["excluded"][:3].tolist() == ["", "motion", ""]

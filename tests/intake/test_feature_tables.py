"""Tables of radiomic features, as tools and people write them."""

import json

import numpy as np
import pandas as pd
import pytest

import cohortshape as cs
from cohortshape.cli import main
from tests.cohorts import write_blobs

NAMES = [f"original_glcm_{name}" for name in ["Id", "Idm", *"ABCDEFGHIJ"]]
IDS = [f"s{number:02d}" for number in range(1, 13)]


def clean(seed=0, **columns):
    values = np.random.default_rng(seed).normal(0, 50, (len(IDS), len(NAMES))).round(5)
    return pd.DataFrame(values, columns=NAMES).assign(**{"ID": IDS} | columns)


@pytest.fixture
def read(tmp_path):
    def read(*frames, table=None, sources=(), **spec):
        files = [tmp_path / f"features{number}.csv" for number in range(len(frames))]
        for frame, file in zip(frames, files, strict=True):
            frame.to_csv(file, index=False)
        if table is not None:
            table.to_csv(tmp_path / "people.csv", index=False)
            table = tmp_path / "people.csv"
        return cs.read_study(sources, table, cs.ImportSpec(**spec), features=files)

    return read


def held(study, region="", reading=1):
    (own,) = (s for s in study.features if (s.region, s.reading) == (region, reading))
    return pd.DataFrame(own.values, list(own.ids), list(own.names))


def holds(study, frame, region="", reading=1):
    found, expected = held(study, region, reading), frame.set_index("ID")[NAMES]
    return found.to_dict() == expected.to_dict()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("f.csv.gz", {"index": False}),
        ("f.csv", {"sep": ";", "decimal": ",", "encoding": "utf-8-sig", "index": False}),
        ("f.tsv", {"sep": "\t", "encoding": "utf-16"}),
        ("f.xlsx", {}),
    ],
)
def test_a_table_gives_the_same_however_it_was_saved(tmp_path, name, options):
    shuffled = clean(group=["a", "b"] * 6).sample(frac=1, random_state=0)
    (shuffled.to_excel if "xlsx" in name else shuffled.to_csv)(tmp_path / name, **options)
    study = cs.read_study(features=tmp_path / name)
    assert holds(study, clean())
    assert study.table.to_dict("list") == {"group": ["a", "b"] * 6}


def test_bad_cells_and_failed_rows_are_counted_and_diagnostics_are_no_features(read):
    frame = clean(diagnostics_Mask_VoxelNum=range(12), general_info_Version=1.3, age=range(40, 52))
    frame = frame.astype(object)
    frame.loc[:5, NAMES[2]] = ["inf", "-Inf", "(0.3+1e-9j)", "(0.3+0.2j)", "error", "#DIV/0!"]
    frame.loc[7, NAMES] = ""
    study = read(frame)
    found, notes = held(study), " ".join(study.notes)
    assert list(found.columns) == [*NAMES, "age"]
    assert found[NAMES[2]].head(6).fillna(9).tolist() == [9, 9, 0.3, 9, 9, 9]
    for said in (
        "Infinite, and so missing: 2 feature cells, in original_glcm_A",
        "real part: 1 feature cell",
        "beyond rounding, and so missing: 1 feature cell",
        "Not numbers, and so missing: 1 feature cell",
        "2 columns of diagnostics",
    ):
        assert said in notes
    assert [(out.subject, out.reason[:5]) for out in study.excluded] == [("s08", "Row 9")]
    assert "s08" not in study.subjects


def test_what_describes_the_subject_is_in_the_table_and_the_user_is_told(read):
    frame = clean(Target=[0, 1] * 6, age=range(40, 52), psa=np.arange(12) / 7, mgmt=[0, 0, 1] * 4)
    study = read(frame)
    assert list(study.table.columns) == ["Target", "age", "mgmt"]
    assert list(held(study).columns) == [*NAMES, "Target", "age", "psa", "mgmt"]
    assert "confounders: Target and age." in " ".join(study.notes)
    study = read(frame, subject_columns=("AGE", "psa", "Target", "mgmt"))
    assert holds(study, clean())
    assert study.table["psa"].tolist() == pytest.approx(np.arange(12) / 7)


def test_each_file_is_a_reading_and_ids_match_across_spellings(read):
    again = clean(1).iloc[[7, 2, 4]]
    people = pd.DataFrame(
        {"patient": [f"S_{n}" for n in range(13, 0, -1)], "age": range(13, 0, -1)}
    )
    study = read(clean(), again.assign(ID=[8, 3, 5]), table=people)
    assert study.table["age"].to_dict() == {f"S_{n}": n for n in range(1, 13)}
    assert held(study).loc["S_3"].tolist() == clean().loc[2, NAMES].tolist()
    assert held(study, reading=2).loc["S_8"].tolist() == again.loc[7, NAMES].tolist()
    assert [out.subject for out in study.excluded] == ["S_13"]


def test_a_long_table_is_taken_apart_in_any_order(read):
    parts = {
        (region, visit): clean(seed, ROI=region, session=visit, group=["a", "b"] * 6)
        for seed, (region, visit) in enumerate([("LV", "test"), ("LV", "retest"), ("RV", "test")])
    }
    frame = pd.concat(parts.values()).sample(frac=1, random_state=1)
    odd = frame.rename(columns={"ROI": "wall", "session": "when"})
    for study in (read(frame), read(odd, region_column="wall", reading_column="when")):
        assert len(study.features) == 3
        for (region, visit), part in parts.items():
            assert holds(study, part, region, 1 if visit == "test" else 2)
        assert list(study.table.columns) == ["group"]
    with pytest.raises(cs.InputError, match=r"several rows for s.*such as wall and when"):
        read(odd)


@pytest.mark.parametrize("form", ["({})", "{}-"])
def test_negatives_in_an_accounting_format_are_numbers(read, form):
    frame = clean()
    frame[NAMES] = frame[NAMES].map(lambda own: form.format(-own) if own < 0 else own)
    assert holds(read(frame), clean())


def test_regions_survive_a_header_in_capitals_and_a_stray_full_stop(read):
    gland = clean(0, SEGMENTEDSTRUCTURE=["Gland.", *["Gland"] * 11])
    study = read(pd.concat([gland, clean(1, SEGMENTEDSTRUCTURE="Zone")]))
    assert study.regions == ("Gland", "Zone")
    assert holds(study, gland, "Gland")


def test_one_stray_id_leaves_the_other_scans_as_repeats(read):
    scans = [clean(n, ID=[f"{own}_2020010{n}" for own in IDS]) for n in (1, 2)]
    study = read(pd.concat([clean(ID="phantom").head(1), *scans]))
    assert study.subjects == ("phantom", *IDS)
    assert holds(study, clean(2), reading=2)


def test_files_can_be_regions_and_a_cohort_can_come_in_halves(read):
    study = read(clean(), clean(1), region_column="file")
    assert holds(study, clean(1), "features1")
    assert holds(read(clean()[:5], clean()[5:]), clean())
    with pytest.raises(cs.InputError, match="with other features"):
        read(clean(), clean().rename(columns=lambda name: name.replace("original", "wavelet")))


def test_pyradiomics_batches_name_subjects_and_regions_by_path(read):
    def batch(seed, organ):
        images, masks = ([rf"C:\data\{i}\{n}.nii.gz" for i in IDS] for n in ("ct", organ))
        return clean(seed, Image=images, Mask=masks).drop(columns="ID")

    study = read(pd.concat([batch(0, "liver"), batch(1, "spleen")]))
    assert holds(study, clean(0), "liver")
    assert holds(study, clean(1), "spleen")


def test_mirp_settings_are_no_features(read):
    settings = {
        f"image_{kind}_{axis}": 0.5 for kind in ("voxel_size", "translation") for axis in "xyz"
    }
    frames = [clean(n, image_mask_label=roi, **settings) for n, roi in enumerate(["GTV", "node"])]
    study = read(pd.concat(frames).rename(columns={"ID": "sample_name"}))
    assert holds(study, clean(1), "node")


def test_rows_that_contradict_each_other_are_named(read):
    study = read(pd.concat([clean(), clean()[:1], clean(1)[1:2]]))
    assert holds(study, clean().drop(1))
    assert "Row 3 of features0.csv and Row 15" in study.excluded[0].reason


def test_a_row_of_totals_is_no_subject_and_a_full_stop_no_other_group(read):
    parts = [clean(0, roi="LV", group="case"), clean(1, roi="RV", group="Case.")]
    study = read(pd.concat([*parts, clean(2)[:1].assign(ID="Total")]))
    assert (study.subjects, study.regions) == (tuple(IDS), ("LV", "RV"))
    assert list(study.table["group"]) == ["case"] * 12


def test_a_repeat_stands_in_for_a_main_reading_that_failed(read):
    first = clean()
    first.loc[0, NAMES] = np.nan
    study = read(first, clean(1))
    assert holds(study, pd.concat([clean(1)[:1], clean()[1:]]))
    assert holds(study, clean(1)[1:], reading=2)


def test_rows_without_ids_are_never_joined_by_position(read):
    nameless = clean().drop(columns="ID")
    assert len(read(nameless).subjects) == 12
    for others in ({"table": pd.DataFrame({"id": range(12), "age": 50})}, {}):
        with pytest.raises(cs.InputError, match="never matched by position"):
            read(*[nameless.reset_index()] * (1 if others else 2), **others)


@pytest.mark.parametrize("with_table", [True, False])
def test_features_join_shapes(read, tmp_path, with_table):
    _, table = write_blobs(tmp_path / "in")
    if not with_table:
        (tmp_path / "in" / "subjects.csv").unlink()
    study = read(clean(site=["x", "y"] * 6), sources=tmp_path / "in")
    assert len(study.subjects) == len(study.shapes[0].ids) == len(table)
    third = study.shapes[0].ids[2]
    assert held(study).loc[third].tolist() == clean().loc[2, NAMES].tolist()
    assert study.table.loc[third, "site"] == "x"
    assert ("group" in study.table) == with_table
    assert "no row of features for 12 subjects" in " ".join(study.notes)


def test_the_command_takes_several_files_and_reports_them(tmp_path, capfd):
    for seed in (0, 1):
        clean(seed, psa=np.arange(12) / 7).to_csv(tmp_path / f"{seed}.csv", index=False)
    files = [str(tmp_path / f"{seed}.csv") for seed in (0, 1)]
    main(["import", "--features", *files, "--subject-columns", "psa", "--name", "x", "--json"])
    summary = json.loads(capfd.readouterr().out)
    assert (summary["subjects"], summary["features"], summary["regions"]) == (IDS, NAMES, [])
    assert [(own["reading"], own["subjects"]) for own in summary["readings"]] == [(1, 12), (2, 12)]
    assert holds(cs.Workspace().open("x"), clean(1), reading=2)


def test_a_cut_off_archive_is_named(tmp_path):
    clean().to_csv(file := tmp_path / "f.csv.gz")
    file.write_bytes(file.read_bytes()[:200])
    with pytest.raises(cs.InputError, match=r"f\.csv\.gz is damaged"):
        cs.read_study(features=file)


def test_the_retest_table_needs_no_options(shared):
    file = shared / "data" / "qin-retest" / "features.csv"
    study, rows = cs.read_study(features=file), pd.read_csv(file, sep=";")
    assert (len(study.subjects), len(study.regions)) == (15, 4)
    assert sum(len(own.ids) for own in study.features) == len(rows)
    later = rows[rows["segmentedStructure"] == "WholeGland"].sort_values("study")[1::2]
    expected = later.filter(regex="_(shape|firstorder|gl..?m)_")
    assert list(held(study, "WholeGland", 2).columns) == list(expected.columns)
    assert np.allclose(held(study, "WholeGland", 2), expected, 1e-9, 0)


@pytest.mark.parametrize("name", ["Granata2021", "Ramella2018", "WORC-Lipo"])
def test_published_tables_keep_every_feature(shared, name):
    file = shared / "data" / "radmlbench" / f"{name}.csv.gz"
    study, rows = cs.read_study(file), pd.read_csv(file, dtype={"ID": str}, index_col="ID")
    assert np.allclose(held(study), rows.loc[list(study.subjects)], 1e-9, 1e-12)
    assert study.table["Target"].astype(int).to_dict() == rows["Target"].to_dict()

import numpy as np
import openpyxl
import pandas as pd
import pytest

import cohortshape as cs
from tests.cohorts import EGG, blob_study, reasons, write_blobs, write_mesh


@pytest.fixture
def cohort(tmp_path):
    """The folder of meshes, its table, and a reader for other ways to save that table."""
    _, table = write_blobs(tmp_path / "meshes", 12)
    table["group"] = table["group"].replace("control", "contrôle")

    def read(content, **spec):
        data = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (tmp_path / "table.csv").write_bytes(data.encode() if isinstance(data, str) else data)
        return cs.read_study(tmp_path / "meshes", tmp_path / "table.csv", cs.ImportSpec(**spec))

    return table, read


def csv(table, **options):
    return table.to_csv(index=False, **options)


SAVED_OTHERWISE = {
    "rows reversed": lambda t: csv(t[::-1]),
    "semicolons and decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: csv(t, decimal=","),
    "tabs in UTF-16": lambda t: csv(t, sep="\t").encode("utf-16"),
    "byte-order mark": lambda t: csv(t).encode("utf-8-sig"),
    "Windows-1252": lambda t: csv(t, lineterminator="\r\n").encode("cp1252"),
    "CR line ends": lambda t: csv(t, lineterminator="\r"),
    "title rows": lambda t: "Heart study, spring\nExported,2026\n\n" + csv(t),
    "group headings": lambda t: "who,who,body,body,body,body\n" + csv(t),
    "sep line": lambda t: "sep=;\n" + csv(t, sep=";"),
    "empty rows and columns": lambda t: ",,,,,,,\n" + csv(t).replace("\n", ",\n\n,").join(",\n"),
    "spaces": lambda t: csv(t).replace(",", " , "),
    "R's row names": lambda t: csv(t).removeprefix("subject,"),
    "unnamed id column": lambda t: csv(t).removeprefix("subject"),
    "ids in capitals": lambda t: csv(t.assign(subject=t["subject"].str.upper())),
    "ids as file names": lambda t: csv(t.assign(subject="C:\\meshes\\" + t["subject"] + ".ply")),
    "units in cells": lambda t: csv(t.assign(weight=t["weight"].astype(str) + " kg")),
    "spellings": lambda t: csv(t.assign(sex=["F", "f ", "M", "Male", "female", *t["sex"][5:]])),
    "a row twice": lambda t: csv(pd.concat([t, t[:1]])),
    "padding with NUL": lambda t: csv(t).replace("patient", "patient\0"),
}


@pytest.mark.parametrize("way", SAVED_OTHERWISE)
def test_a_table_as_people_save_it_equals_the_clean_one(cohort, way):
    table, read = cohort
    expected = read(table).table
    found = read(SAVED_OTHERWISE[way](table)).table
    assert found.rename(index=str.lower).equals(expected)
    assert expected["age"].tolist() == table["age"].tolist()


def test_an_untidy_workbook_equals_the_clean_table(cohort, tmp_path):
    table, read = cohort
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes", "on", "the", "study", "and", "much", "more"])
    workbook.active.append(["Ask", "before", "sharing"])
    sheet = workbook.create_sheet("Subjects")
    for row in [["Spring 2026"], [], table.columns, *table.itertuples(index=False)]:
        sheet.append([None, *row])
    workbook.save(tmp_path / "book.xlsx")
    assert cs.read_study(tmp_path / "meshes", tmp_path / "book.xlsx").table.equals(
        read(table).table
    )


def test_nobody_vanishes_in_the_join(cohort):
    table, read = cohort
    strangers = table[:2].assign(subject=["s100", "s3"], age=99.0)
    study = read(pd.concat([table[1:], strangers]))
    assert study.table.loc["s1"].isna().all()
    assert any("s1." in note for note in study.notes)
    assert "no shape" in reasons(study)["s100"]
    assert "Rows 3 and 14" in reasons(study)["s3"]
    assert study.table.loc["s10", "age"] == table["age"][9]


@pytest.mark.parametrize("ids", [["007", "010"], ["7", "10"]])
def test_ids_match_without_a_common_prefix_or_leading_zeros(tmp_path, ids):
    for name in ("sub-007_ED.vtk", "sub-010_ED.vtk"):
        write_mesh(tmp_path / name, EGG)
    (tmp_path / "t.csv").write_text(f"id,age\n{ids[1]},41\n{ids[0]},35\n")
    assert cs.read_study(tmp_path).table["age"].to_dict() == {"007": 35, "010": 41}


def test_an_id_that_fits_two_subjects_is_asked_about(tmp_path):
    for name in ("07", "007", "8"):
        write_mesh(tmp_path / f"{name}.ply", EGG)
    (tmp_path / "t.csv").write_text("id,age\n7,41\n8,35\n")
    study = cs.read_study(tmp_path)
    assert study.subjects == ("8",)
    assert "could mean 007 or 07" in reasons(study)["07"]


def test_the_table_settles_what_the_paths_leave_open(tmp_path):
    ids = [f"{ward}_{number}" for ward in ("north", "south") for number in (1, 2, 3)]
    for subject in ids:
        write_mesh(tmp_path / f"{subject}.ply", EGG)
    assert cs.read_study(tmp_path).structures == ("north", "south")
    pd.DataFrame({"subject": ids, "age": range(30, 36)}).to_csv(tmp_path / "t.csv", index=False)
    assert cs.read_study(tmp_path).subjects == tuple(ids)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "table.csv has no rows"),
        ("subject,age\n", "table.csv has no rows"),
        ("subject,age\nx1,30\nx2,40\n", "holds x1 and x2, but the files name s1"),
        ("age,bmi\n1,20\n2,21\n3,22\n", "No id in table.csv"),
        (
            "subject,site,age\ns1,Leeds,30\ns2,York, UK,41\ns3,Bath,50\n",
            "Row 3 of table.csv has more",
        ),
    ],
)
def test_a_table_that_cant_be_used_is_refused_with_its_cause(cohort, content, message):
    with pytest.raises(cs.InputError, match=message):
        cohort[1](content)


def column(cells, name="x", **others):
    study = blob_study(len(cells), **{name: cells}, **others)
    values = study.table[name]
    return [None if pd.isna(value) else value for value in values], " ".join(study.notes)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["4.5", "", "n/a", "-", "#DIV/0!", "NA", "\u22123"], [4.5, *[None] * 5, -3]),
        (["1,234.5", "2,000", "17"], [1234.5, 2000, 17]),
        (["1.234,5", "2.000", "17"], [1234.5, 2000, 17]),
        (["None", "Mild", "mild ", "Mild"], ["None", "Mild", "Mild", "Mild"]),
        (["EU", "NA", "AS"], ["EU", "NA", "AS"]),
        (["yes", "NA", "no"], ["yes", None, "no"]),
        (["+", "-", "-"], ["+", "-", "-"]),
        (["MI", "Unknown", "control"], ["MI", None, "control"]),
        (["41", "-999", "63"], [41, None, 63]),
        (["41", "99", "63"], [41, 99, 63]),
        ([*"34567", "ND", "ND", "<3"], [3, 4, 5, 6, 7, None, None, None]),
        (["0", "1.0", "1"], ["0", "1", "1"]),
        (["HER2+", "HER2-", "HER2+"], ["HER2+", "HER2-", "HER2+"]),
    ],
)
def test_cells_are_typed_as_meant(cells, expected):
    assert column(cells)[0] == expected


def test_a_cell_that_is_no_number_is_named():
    values, notes = column(["10", "11", "12", "13", "about 14"])
    assert values == [10, 11, 12, 13, None]
    assert "'about 14' (s5)" in notes


def test_a_mark_that_could_mean_decimals_or_thousands_is_not_guessed():
    values, notes = column(["1,234", "2,100", "950"], weight=["70,5", "80,1", "66"])
    assert values == ["1,234", "2,100", "950"]
    assert "'1,234' could stand for decimals or for thousands" in notes


def test_coded_sites_are_categories_and_any_type_can_be_changed(cohort):
    table, read = cohort
    coded = table.assign(site=[1, 2, 3] * 4, grade=[1, 2, 3] * 4)
    assert read(coded).table[["site", "grade"]].dtypes.tolist() == ["category", float]
    changed = read(coded, types={"site": "number", "Grade": "category"})
    assert changed.table[["site", "grade"]].dtypes.tolist() == [float, "category"]


@pytest.mark.parametrize(
    "body",
    [
        {"height": [180, 180], "weight": [81, 81]},
        {"height": [1.8, 1.8], "weight": [81, 81]},
        {"height": [180, 1.8], "weight": [81, 81]},
        {"Height (in)": [180 / 2.54] * 2, "weight_lb": [81 / 0.45359237] * 2},
    ],
)
def test_bsa_and_bmi_in_any_unit(body):
    table = cs.Study.from_arrays(np.stack([EGG] * 2), [[0, 1, 2]], pd.DataFrame(body)).table
    assert table["bmi"].tolist() == pytest.approx([25, 25])
    assert table["bsa"].tolist() == pytest.approx([2.007, 2.007], abs=1e-3)


def test_no_bsa_is_derived_from_unnamed_inches_and_pounds():
    study = blob_study(4, height=[70, 66, 64, 72], weight=[180, 150, 130, 200])
    assert "bsa" not in study.table
    assert "give no human BMI" in study.notes[0]


@pytest.fixture
def numbered(tmp_path):
    """Files 1 to 12, and ids in another order than the rows."""
    for number in range(1, 13):
        write_mesh(tmp_path / f"{number}.ply", EGG)
    return np.roll(np.arange(1, 13), 5)


@pytest.mark.parametrize(
    ("counter", "ids"), [("record_id", "subject"), ("No", "Patient number"), ("", "Kennung")]
)
def test_a_column_that_counts_the_rows_is_not_the_id(tmp_path, numbered, counter, ids):
    pd.DataFrame({counter: range(1, 13), ids: numbered, "age": numbered + 30}).to_csv(
        tmp_path / "t.csv", index=False
    )
    assert cs.read_study(tmp_path).table["age"].tolist() == list(range(31, 43))


def test_two_columns_that_could_be_the_id_are_asked_about(tmp_path, numbered):
    pd.DataFrame({"scan_id": numbered[::-1], "subject": numbered}).to_csv(
        tmp_path / "t.csv", index=False
    )
    with pytest.raises(cs.InputError, match="Both scan_id and subject"):
        cs.read_study(tmp_path)
    assert cs.read_study(tmp_path, spec=cs.ImportSpec(id_column="subject")).table.shape == (12, 1)


def test_ids_keep_the_files_case(tmp_path):
    for name in ("pat1", "pat2"):
        write_mesh(tmp_path / f"{name}.ply", EGG)
    (tmp_path / "t.csv").write_text("id,age\nPAT1,41\nPat2,35\n")
    assert cs.read_study(tmp_path).table["age"].to_dict() == {"pat1": 41, "pat2": 35}

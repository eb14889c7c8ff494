import html
import json
import re
import zipfile
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest

import cohortshape as cs
from analysis.data.features import FeatureSet
from analysis.data.study import Exclusion
from analysis.workflows.questions import QUESTIONS
from cohortshape.cli import main
from tests.analyses import COLUMN, FORMULA, SPECS, awkward_study
from tests.cohorts import FACES, blobs

IDENTIFYING = ("patient", "outliers", "slices")


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    workspace = cs.Workspace(tmp_path_factory.mktemp("reports"))
    workspace.save(awkward_study(), "a")
    return workspace


@pytest.fixture
def command(capfd):
    def run(*arguments, workspace=None):
        capfd.readouterr()
        main(
            [
                *map(str, arguments),
                "--json",
                *(["--workspace", str(workspace.folder)] if workspace else []),
            ]
        )
        return json.loads(capfd.readouterr().out)

    return run


def text_of(page, part):
    return html.unescape(re.search(rf'id="{part}">(.*?)</', page, re.DOTALL)[1])


def test_every_question_has_a_spec_here():
    assert SPECS.keys() == QUESTIONS.keys()


@pytest.mark.parametrize("question", SPECS)
def test_a_report_names_nobody_and_reruns_exactly(workspace, command, tmp_path, question):
    result = workspace.ask("a", question, SPECS[question])
    page = cs.write_report(result, tmp_path).read_text("utf-8")
    assert COLUMN not in page
    assert ("identifies people" in page) == (question in IDENTIFYING)
    if question not in IDENTIFYING:
        assert not re.search(r"(?i)person\d\d", page)
        assert "Excluded: [id] moved, unlike [id]" in page
    # Balance is the analysis of every column.
    assert ("unused" in page.partition("<script>")[0] + page.rpartition("<script>")[2]) == (
        question == "balance"
    )
    assert "\x02" not in text_of(page, "methods")

    expected = json.loads(json.dumps(result.to_dict()).replace("NaN", "null"))
    printed = command("rerun", "a", tmp_path / "report.html", workspace=workspace)
    assert {key: printed[key] for key in expected} == expected
    again = cs.rerun(workspace.open("a"), tmp_path / "spec.json")
    assert json.dumps(again.to_dict()) == json.dumps(result.to_dict())
    assert re.match(r"<[A-Z][\w ]+", repr(again))
    assert len(repr(again)) < 900

    for file in cs.export(result, tmp_path / "more", "xlsx"):
        cells = [cell for sheet in openpyxl.load_workbook(file) for row in sheet for cell in row]
        assert "f" not in {cell.data_type for cell in cells}


def test_the_flow_adds_up_and_the_methods_give_what_was_really_used(workspace, tmp_path):
    spec = cs.ModeSpec(
        "group", confounders=("age",), adjustment="deflation", pca_components=300, folds=50
    )
    result = cs.run(workspace.open("a"), spec)
    page = cs.write_report(result, tmp_path).read_text("utf-8")
    flow = re.findall(
        r"<tr><td>([^<]*)</td><td>\u2212?(\d+)</td></tr>", page.partition("Table 1")[0]
    )
    assert [count for _, count in flow] == ["30", "1", "1", "28"]
    assert flow[2][0] == "Left out: no value for age"
    methods = text_of(page, "methods")
    assert f"{result.scores['fold'].max()}-fold" in methods
    assert int(re.search(r"(\d+) principal components", methods)[1]) < 28
    assert "least squares within groups" in methods
    assert "Bernardino" in page
    ages = workspace.open("a").table.loc[
        result.scores.query("group == @result.picture.case").index, "age"
    ]
    assert f"{ages.mean():.1f} ({ages.std():.1f})" in page


def test_a_reason_loses_record_numbers_and_the_ids_that_the_import_left_out(tmp_path):
    vertices, table = blobs()
    table["subject"] = ["12", *(str(4471900 + number) for number in range(23))]
    study = replace(
        cs.Study.from_arrays(vertices, FACES, table), excluded=(Exclusion("Jones_J", "damaged"),)
    ).excluding("4471903", "Slice 12 is that of 4471911 or jones_j")
    page = cs.write_report(cs.run(study, cs.ModeSpec("group")), tmp_path).read_text("utf-8")
    assert "Excluded: Slice 12 is that of [id] or [id]<" in page


def test_the_flow_of_a_repeatability_counts_only_the_chosen_regions(tmp_path):
    study = awkward_study()
    main, repeat = study.features
    few = FeatureSet("few", 2, repeat.ids[:6], repeat.names, repeat.values[:6])
    study = replace(study, features=(main, repeat, replace(main, region="few"), few))
    result = cs.repeatability(study, cs.RepeatabilitySpec(regions=("few",)))
    assert "<td>Analysed</td><td>6</td>" in cs.write_report(result, tmp_path).read_text("utf-8")


def test_a_look_at_one_subject_is_no_try_however_the_question_is_spelled(tmp_path):
    workspace = cs.Workspace()
    workspace.save(awkward_study(), "a")
    workspace.ask("a", "Balance", SPECS["balance"])
    result = workspace.ask("a", "Slices", SPECS["slices"])
    assert [own.question for own in result.history] == ["balance", "slices"]
    tried = text_of(cs.write_report(result, tmp_path).read_text("utf-8"), "tried")
    assert tried.startswith("Tried on this study so far: 1 setting of all analyses together.")


def test_the_history_counts_each_setting_once_however_it_is_spelled(command, tmp_path):
    workspace = cs.Workspace()
    workspace.save(awkward_study(), "a")
    first = workspace.run("a", cs.ModeSpec("group"))
    workspace.run(
        "a",
        cs.ModeSpec(
            "Group",
            first.picture.case,
            structures=("liver", "spleen"),
            pca_components=20,
            principal_components=2,
        ),
    )
    command("modes", "a", "--outcome", "group", "--reducer", "pca")
    entries = command("history", "a", "--name", "2=Plain = PCA", "--primary", "Plain = PCA")[
        "history"
    ]
    assert [(own["name"], own["primary"]) for own in entries] == [
        ("", False),
        ("Plain = PCA", True),
    ]
    command("rerun", "a", "Plain = PCA", "--out", tmp_path / "out")
    tried = text_of((tmp_path / "out" / "report.html").read_text("utf-8"), "tried")
    assert "2 settings of this analysis" in tried
    assert "This one is marked as primary" in tried


def test_a_rerun_restores_the_exclusions_of_its_time_and_refuses_another_study(
    command, tmp_path, capfd
):
    workspace, spec = cs.Workspace(), tmp_path / "out" / "spec.json"
    workspace.save(awkward_study(), "a")
    before = command("modes", "a", "--outcome", "group", "--certainty", "--out", spec.parent)
    command("exclude", "a", "person02", "--reason", "later")
    assert command("rerun", "a", spec) == before
    assert command("rerun", "a", spec, "--changed")["n"] == before["n"] - 1
    workspace.save(awkward_study().including("person07"), "b")
    with pytest.raises(SystemExit):
        command("rerun", "b", spec)
    assert "numbers would differ" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [("[1", "is damaged"), ('{"outcome": "group", "fold": 3}', "no setting called 'fold'")],
)
def test_a_bad_spec_is_refused(workspace, tmp_path, text, message):
    (tmp_path / "spec.json").write_text(text)
    with pytest.raises(cs.InputError, match=message):
        cs.rerun(workspace.open("a"), tmp_path / "spec.json")


def test_a_restored_study_equals_the_original(workspace, command, tmp_path):
    workspace.run("a", SPECS["modes"])
    workspace.edit("a", lambda study: study.judging(FORMULA, "liver", "anatomy"))
    command("export", "a", tmp_path / "a.cohortshape", workspace=workspace)
    assert command("restore", tmp_path / "a.cohortshape") == {"name": "a"}
    one, other = workspace.open("a"), cs.Workspace().open("a")
    pd.testing.assert_frame_equal(one.table, other.table)
    for part in ("version", "withheld", "verdicts", "notes"):
        assert getattr(one, part) == getattr(other, part)
    assert (one.shapes[1].vertices == other.shapes[1].vertices).all()
    assert (one.features[1].values == other.features[1].values).all()
    assert (one.slices.pixels == other.slices.pixels).all()
    assert cs.Workspace().history("a").entries == workspace.history("a").entries
    with pytest.raises(cs.InputError, match="already a study"):
        cs.Workspace().restore(tmp_path / "a.cohortshape")


@pytest.mark.parametrize("fault", ["cut off", "flipped", "digest", "newer"])
def test_a_bad_archive_is_refused_by_name_and_leaves_nothing(workspace, tmp_path, fault):
    workspace.export("a", file := tmp_path / "theirs.cohortshape")
    content = bytearray(file.read_bytes())
    if fault in ("cut off", "flipped"):
        content[1000] ^= 1
        file.write_bytes(content[: len(content) // 2 if fault == "cut off" else None])
    else:
        with zipfile.ZipFile(file) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        manifest = json.loads(members["study.json"])
        manifest["shapes"][0]["digest"] = "../shapes/" + manifest["shapes"][0]["digest"]
        members["study.json"] = json.dumps(manifest | {"format": 99 if fault == "newer" else 2})
        with zipfile.ZipFile(file, "w") as archive:
            for name, own in members.items():
                archive.writestr(name, own)
    with pytest.raises(cs.InputError, match=r"theirs\.cohortshape"):
        cs.Workspace().restore(file)
    assert [own for own in cs.Workspace().folder.rglob("*") if own.is_file()] == []


def test_a_failed_export_says_why_and_leaves_no_file(workspace, command, tmp_path, capfd):
    asked = [
        "modes",
        "a",
        "--outcome",
        "group",
        "--out",
        tmp_path / "out",
        "--export",
        "xlsx,ply",
        "--along",
        "mode",
    ]
    with pytest.raises(SystemExit):
        command(*asked, "--step", "7", workspace=workspace)
    assert "from -3 to 3" in capfd.readouterr().err
    assert not (tmp_path / "out").exists()
    command(*asked, "--step", "-1.5", workspace=workspace)
    assert {"mode_-1.5.ply", "tables.xlsx", "report.html"} <= {
        own.name for own in (tmp_path / "out").iterdir()
    }

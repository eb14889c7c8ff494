import json
import subprocess
import sys

import pandas as pd
import pytest

import cohortshape as cs
from cohortshape.cli import main
from tests.cohorts import blob_study, write_blobs


@pytest.fixture
def command(capfd):
    def run(*arguments):
        capfd.readouterr()
        main([str(argument) for argument in arguments])
        out = capfd.readouterr().out
        return json.loads(out) if "--json" in arguments else out

    return run


def test_from_demo_files_to_a_report(command, tmp_path, athletes):
    command("demo", "athletes", tmp_path / "demo")
    table = pd.read_csv(tmp_path / "demo" / "subjects.csv")
    assert list(table) == ["subject", "group", "age", "sex", "height", "weight", "bsa", "bmi"]
    imported = command("import", tmp_path / "demo", "--name", "demo", "--json")
    assert (len(imported["subjects"]), imported["structures"], imported["excluded"]) == (
        166,
        ["lv_endo", "lv_epi", "rv"],
        [],
    )
    assert [entry["name"] for entry in command("studies", "--json")["studies"]] == ["demo"]
    rows = command("measure", "demo", "--json")["rows"]
    assert pd.DataFrame(rows).set_index("subject").to_numpy() == pytest.approx(
        cs.measure(athletes).to_numpy()
    )

    flags = [
        "modes",
        "demo",
        "--outcome",
        "group",
        "--confounders",
        "age, BSA,sex",
        "--adjustment",
        "both",
        "--seed",
        3,
    ]
    found = command(*flags, "--out", tmp_path / "out", "--json")
    spec = cs.ModeSpec.from_dict(json.loads((tmp_path / "out" / "spec.json").read_bytes()))
    expected = cs.run(athletes, spec)
    assert (spec.seed, found["n"], found["p_value"]) == (3, 166, expected.p_value)
    assert found["held_out"] == pytest.approx(expected.held_out.to_dict())
    assert found["response"] == pytest.approx(expected.response)
    assert f"LV mass +{found['difference']['lv_mass_g']['change']:.1f}" in command(*flags)
    assert "sim001" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert cs.read_study(tmp_path / "out" / "mean.vtp").structures == athletes.structures

    command("delete", "demo")
    assert "no studies" in command("studies")


def test_the_lab_and_the_quality_commands_give_the_apis_results(command, tmp_path):
    study = blob_study(40)
    cs.Workspace().save(study, "a")
    flags, spec = (
        ["--outcome", "group", "--confounders", "age,sex"],
        cs.StressSpec("group", confounders=("age", "sex"), bias_on="weight"),
    )
    assert command("stress", "a", *flags, "--bias-on", "weight", "--json")[
        "stability"
    ] == pytest.approx(cs.stress(study, spec).stability)
    assert "Table 1" in command("lab", "a", "balance", *flags, "--out", tmp_path)
    assert "age" in set(pd.read_csv(tmp_path / "table.csv")["variable"])
    found = command("modes", "a", "--outcome", "age", "--value", 55, "--certainty", "--json")
    assert found["held_out"] == pytest.approx({"r2": cs.run(study, cs.ModeSpec("age")).held_out.r2})
    assert f"{found['at_value']['55']['shape_volume_ml']:.4g}" in command(
        "modes", "a", "--outcome", "age", "--value", 55
    )
    command("exclude", "a", "s2", "--reason", "Artefact")
    assert "s2: Artefact" in command("quality", "a", "--agreement", "shape_volume_ml=weight")
    assert command("include", "a", "s2", "--json") == {"withheld": []}
    assert command("quality", "a", "--json")["statuses"] == {"complete": 40}


def test_corrections_as_flags(command, tmp_path):
    write_blobs(tmp_path / "in", name="{}_cast.ply")
    corrections = [
        "--rename",
        "cast=cavity",
        "--role",
        "cavity=lv_endo",
        "--type",
        "age=text",
        "--unit",
        "cm",
    ]
    found = command("import", tmp_path / "in", "--name", "a", *corrections, "--json")
    assert (found["roles"], found["columns"]["age"], found["unit"]) == (
        {"cavity": "lv_endo"},
        "text",
        "cm",
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("modes nothing --outcome group", "no study called 'nothing'"),
        ("modes a --outcome grop", "no column called 'grop'"),
        ("modes a --outcome group --reducer magic", "magic"),
        ("modes a", "--outcome"),
        ("import nowhere --name b", "doesn't exist"),
        ("import nowhere --name a", "already a study"),
    ],
)
def test_a_users_problem_exits_2_with_one_message(capfd, arguments, message):
    cs.Workspace().save(blob_study(), "a")
    with pytest.raises(SystemExit, match="2"):
        main([*arguments.split(), "--json"])
    out, errors = capfd.readouterr()
    assert not out
    assert message in errors
    assert "Traceback" not in errors


def test_users_text_stays_text_in_figures_terminals_and_spreadsheets(command, tmp_path):
    study = blob_study(group=["=1+1", "<b>[red]x</b>"] * 12)
    cs.Workspace().save(study, "a")
    assert "Mean: <b>[red]x</b>" in command(
        "modes", "a", "--outcome", "group", "--case", "=1+1", "--out", tmp_path
    )
    assert set(pd.read_csv(tmp_path / "scores.csv")["group"]) == {"'=1+1", "<b>[red]x</b>"}
    figures = cs.figures(cs.run(study, cs.ModeSpec("group")))
    assert set(figures) == {"mode", "difference", "response", "difference_response", "scores"}
    assert "&lt;b&gt;[red]x&lt;/b&gt;" in figures["scores"].layout.yaxis.ticktext


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [("import cohortshape.cli, app", "numpy"), ("import cohortshape as cs; cs.run", "dash")],
)
def test_imports_stay_light(code, unwanted):
    subprocess.run(
        [sys.executable, "-c", f"{code}; import sys; assert {unwanted!r} not in sys.modules"],
        check=True,
    )


def test_compare_and_patient_agree_with_the_api(command, tmp_path, athletes):
    cs.Workspace().save(athletes, "hearts")
    flags = ["hearts", "--outcome", "group", "--confounders", "age,sex", "--json"]
    spec = {"outcome": "group", "confounders": ("age", "sex")}
    models = command("compare", *flags, "--out", tmp_path / "compared")["models"]
    expected = cs.compare(athletes, cs.CompareSpec(**spec)).table["held_out_auc"].to_dict()
    assert {own["name"]: own["held_out"]["auc"] for own in models} == pytest.approx(expected)
    placed = command("patient", *flags, "--subject", "sim002", "--out", tmp_path / "placed")
    visit = cs.patient(athletes, cs.PatientSpec(**spec, subject="sim002")).visit
    assert placed["percentile"] == pytest.approx(visit.percentiles["control"])
    assert "ROC curves" in (tmp_path / "compared" / "report.html").read_text("utf-8")
    assert "research tool" in (tmp_path / "placed" / "report.html").read_text("utf-8")

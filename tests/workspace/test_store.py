import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import cohortshape as cs
from analysis.workflows import shape_space
from analysis.workspace import cache, store
from tests.cohorts import blob_study, volume_ml

SPEC = cs.ModeSpec("group", confounders=("age",))


@pytest.mark.parametrize("name", ["hearts", "../<b>Étude</b> =1+1", "心"])
def test_a_study_survives_a_restart_under_any_name(tmp_path, name):
    study = blob_study(remark=[f"note {n}" for n in range(23)] + [""], site=["007", "n/a"] * 12)
    cs.Workspace().save(study, name)
    reopened = cs.Workspace().open(name)
    pd.testing.assert_frame_equal(reopened.table, study.table)
    assert (reopened.shapes[0].vertices == study.shapes[0].vertices).all()
    assert (reopened.version, reopened.notes) == (study.version, study.notes)
    assert [entry.name for entry in cs.Workspace().studies()] == [name]
    assert [path.name for path in tmp_path.iterdir()] == ["workspace"]


def test_a_name_in_use_is_replaced_only_on_request_and_its_results_with_it():
    workspace, other = cs.Workspace(), blob_study(seed=1)
    workspace.save(blob_study(), "a")
    workspace.run("a", SPEC)
    with pytest.raises(cs.InputError, match="already a study called 'A'"):
        workspace.save(other, "A")
    cs.Workspace().save(other, "a", replace=True)
    assert workspace.run("a", SPEC).to_dict() == cs.run(other, SPEC).to_dict()


def test_a_failed_replacement_leaves_the_old_study_whole(monkeypatch):
    cs.Workspace().save(blob_study(), "a")

    def disk_full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(store, "write_whole", disk_full)
    with pytest.raises(OSError, match="No space"):
        cs.Workspace().save(blob_study(seed=1), "a", replace=True)
    assert (cs.Workspace().open("a").shapes[0].vertices == blob_study().shapes[0].vertices).all()


def test_results_are_cached_until_the_code_changes(monkeypatch):
    cs.Workspace().save(blob_study(), "a")
    first = cs.Workspace().run("a", SPEC)

    def recomputed(*_):
        raise AssertionError("recomputed")

    monkeypatch.setattr(shape_space, "_build", recomputed)
    assert cs.Workspace().run("a", SPEC).to_dict() == first.to_dict()
    assert cs.Workspace().run("a", cs.ModeSpec("sex")).n == 24
    monkeypatch.setattr(cache, "code_version", lambda: "newer")
    with pytest.raises(AssertionError, match="recomputed"):
        cs.Workspace().run("a", SPEC)


def test_the_cache_holds_none_of_our_classes_and_may_be_damaged():
    workspace = cs.Workspace()
    workspace.save(blob_study(), "a")
    first = workspace.run("a", SPEC)
    for file in workspace.folder.glob("studies/*/cache/*/*"):
        assert b"analysis." not in file.read_bytes()
        file.write_bytes(file.read_bytes()[:200])
    assert cs.Workspace().run("a", SPEC).to_dict() == first.to_dict()


def test_a_newer_format_is_refused_but_listed_and_can_be_deleted():
    workspace = cs.Workspace()
    workspace.save(blob_study(), "a")
    (manifest,) = workspace.folder.glob("studies/*/study.json")
    manifest.write_bytes(json.dumps({"format": store.FORMAT_VERSION + 1}).encode())
    with pytest.raises(cs.InputError, match="newer CohortShape"):
        workspace.open("a")
    workspace.delete(workspace.studies()[0].name)
    assert not manifest.parent.exists()


def test_a_study_stored_in_format_1_opens_whole(tmp_path):
    """The folder is frozen: if this fails, write a migration, and leave the folder as it is."""
    shutil.copytree(Path(__file__).parent / "format1", tmp_path / "old" / "studies")
    study = cs.Workspace(tmp_path / "old").open("Simulated spleens")
    volumes = [11.776, 17.408, 25.088]
    assert cs.measure(study)["spleen_volume_ml"].tolist() == pytest.approx(volumes, abs=1e-3)
    assert [own.volume_ml for own in study.inspections] == pytest.approx(volumes)
    assert study.table["group"].tolist() == ["a", "b", "a"]
    assert study.table["age"].dropna().to_dict() == {"s1": 50, "s3": 61.5}
    assert [(own.subject, own.reason) for own in study.withheld] == [("s2", "motion")]
    assert ([own.subject for own in study.excluded], study.labels) == (["s4"], {2: "spleen"})
    original = study.originals.get(("s3", "spleen", ""))
    assert volume_ml(original.vertices, original.faces) == pytest.approx(25.088, abs=0.01)


def test_a_study_stored_in_format_2_opens_whole(tmp_path):
    """Frozen like the one above."""
    shutil.copytree(Path(__file__).parent / "format2", tmp_path / "old" / "studies")
    workspace = cs.Workspace(tmp_path / "old")
    study = workspace.open("Simulated spleens")
    volumes = [study.masks.get((subject, "spleen", "")).volume_ml for subject in study.subjects]
    assert cs.measure(study)["spleen_volume_ml"].tolist() == pytest.approx(volumes, abs=1e-3)
    assert [(own.subject, own.judgement) for own in study.verdicts] == [("s1", "anatomy")]
    assert (study.features[0].names, study.features[0].values.sum()) == (("a", "b"), 15)
    assert study.slices.get("s1", "spleen").image.tolist() == [[1, 2], [3, 4]]
    (tried,) = workspace.history("Simulated spleens").entries
    assert (tried.question, tried.name, tried.primary) == ("outliers", "Audit", True)


def test_a_job_whose_result_has_left_the_cache_runs_again():
    workspace, spec = (
        cs.Workspace(),
        cs.StressSpec("group", confounders=("age",), repeats=5, keep=0.6),
    )
    workspace.save(blob_study(), "a")
    workspace.ask("a", "stress", spec)
    job = workspace.job("a", "stress", spec)
    assert workspace.is_answered("a", "stress", spec)
    job.folder.mkdir(parents=True)
    (job.folder / "state.json").write_text('{"status": "done"}')
    shutil.rmtree(job.folder.parents[1] / "results")
    assert not workspace.is_answered("a", "stress", spec)
    workspace.start_job("a", "stress", spec)
    assert job.state().status == "running"
    job.cancel()

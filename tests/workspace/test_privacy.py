"""Who can read a workspace, what deleting removes, and files that Windows holds on to."""

import io
import os
from pathlib import Path

import pytest

import cohortshape as cs
from analysis.workspace import store
from tests.cohorts import EGG, blob_study, write_mesh

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")


@posix_only
@pytest.mark.parametrize("holds_other_things", [False, True])
def test_a_folder_that_was_there_is_closed_to_others(tmp_path, holds_other_things):
    root = tmp_path / "there"
    for folder in (root, root / "studies", *[root / "papers"][:holds_other_things]):
        folder.mkdir()
        folder.chmod(0o755)
    cs.Workspace(root)
    modes = [(root / name).stat().st_mode & 0o777 for name in (".", "studies", "uploads")]
    assert modes == [0o755 if holds_other_things else 0o700, 0o700, 0o700]


def test_deleting_a_study_takes_its_patients_uploads_and_no_others(tmp_path):
    workspace, spec = cs.Workspace(), cs.PatientSpec("group")
    workspace.save(blob_study(), "a")
    patient, other = workspace.new_upload(), workspace.new_upload()
    patient.link(source := write_mesh(tmp_path / "p1.ply", EGG))
    other.receive("s1.ply", 0, 1, io.BytesIO(b"x"))
    workspace.patient("a", spec, patient, {})
    held = workspace.open("a")
    with workspace.checkpoints("a") as checkpoints:
        checkpoints.mkdir(parents=True)
        workspace.delete("a")
        cs.run(held, cs.ModeSpec("group", remove_size=True))
        assert [path.name for path in workspace.folder.glob("*/[!.]*")] == [other.id]
    assert source.exists()


@pytest.fixture
def mapped(monkeypatch):
    """The files in this set can't be deleted or replaced, as on Windows while they are mapped."""
    held, unlink, replace = set(), os.unlink, os.replace

    def check(path):
        if Path(path).name in held:
            raise PermissionError(13, "The file is being used by another process")

    monkeypatch.setattr(os, "unlink", lambda path, **rest: check(path) or unlink(path, **rest))
    monkeypatch.setattr(os, "replace", lambda old, new: check(new) or replace(old, new))
    return held


def test_a_study_that_is_mapped_can_be_replaced_and_deleted(mapped):
    workspace, other = cs.Workspace(), blob_study(seed=1)
    workspace.save(blob_study(), "a")
    mapped.update(path.name for path in workspace.folder.rglob("*.npy"))
    workspace.save(blob_study(), "a", replace=True)
    workspace.save(other, "a", replace=True)
    assert workspace.open("a").version == other.version
    workspace.delete("a")
    assert not workspace.studies()
    mapped.clear()
    workspace.save(other, "b")
    assert len(list(workspace.folder.glob("studies/*/"))) == 1


def test_a_study_that_is_replaced_as_it_opens_is_not_called_damaged(monkeypatch):
    cs.Workspace().save(blob_study(), "a")
    usual, other = store._study, blob_study(seed=1)

    def overtaken(*arguments):
        monkeypatch.setattr(store, "_study", usual)
        cs.Workspace().save(other, "a", replace=True)
        return usual(*arguments)

    monkeypatch.setattr(store, "_study", overtaken)
    assert cs.Workspace().open("a").version == other.version


def test_a_manifest_can_name_no_file_outside_its_folder():
    workspace, study = cs.Workspace(), blob_study()
    workspace.save(study, "a")
    (manifest,) = workspace.folder.glob("studies/*/study.json")
    digest = study.shapes[0].digest.encode()
    manifest.write_bytes(manifest.read_bytes().replace(digest, b"../shapes/" + digest))
    with pytest.raises(cs.InputError, match="damaged"):
        workspace.open("a")

import io
import os
import subprocess
import sys
import time

import psutil
import pytest

import cohortshape as cs
from analysis.workspace import jobs
from analysis.workspace.jobs import Job


def wait_for(job, holds):
    deadline = time.monotonic() + 60
    while not holds(state := job.state()):
        assert time.monotonic() < deadline, state
        time.sleep(0.02)
    return state


def linger_with_a_child(progress):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    progress("Waiting", child.pid, child.pid)
    child.wait()


def refuse(progress):
    raise cs.InputError("s1.ply is no good.")


def crash(progress):
    os._exit(1)


def fail_on_a_value(progress):
    return {}["Jane" + " Doe"]


def succeed(progress):
    progress("Working", 1, 1)


def test_cancelling_ends_the_whole_tree_and_the_job_can_start_again(tmp_path):
    Job(tmp_path).start(linger_with_a_child)
    child = psutil.Process(wait_for(Job(tmp_path), lambda state: state.done).done)
    Job(tmp_path).cancel()
    assert Job(tmp_path).state().status == "cancelled"
    assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE
    Job(tmp_path).start(succeed)
    assert wait_for(Job(tmp_path), lambda state: state.status != "running").status == "done"


@pytest.mark.parametrize(
    ("work", "status", "message"),
    [(refuse, "failed", "s1.ply is no good."), (crash, "interrupted", "stopped")],
)
def test_a_job_that_ends_badly_says_so(tmp_path, work, status, message):
    Job(tmp_path).start(work)
    state = wait_for(Job(tmp_path), lambda state: state.status != "running")
    assert state.status == status
    assert message in state.message


def test_a_jobs_fault_is_logged_without_its_values(tmp_path, capfd):
    Job(tmp_path).start(fail_on_a_value)
    state, log = wait_for(Job(tmp_path), lambda state: state.status == "failed"), capfd.readouterr()
    assert "in fail_on_a_value" in log.err
    assert "Jane Doe" not in log.err + state.message


def test_jobs_past_the_limits_wait_and_then_are_refused(tmp_path, monkeypatch):
    for name, value in {"MOST_RUNNING": 1, "MOST_WAITING": 1, "_queue": []}.items():
        monkeypatch.setattr(jobs, name, value)
    first, second, third = (Job(tmp_path / name) for name in "abc")
    first.start(linger_with_a_child)
    second.start(succeed)
    with pytest.raises(cs.InputError, match="which is the limit"):
        third.start(succeed)
    wait_for(second, lambda state: state.task.startswith("Waiting for other jobs"))
    first.cancel()
    wait_for(second, lambda state: state.status == "done")


def test_a_job_whose_files_are_damaged_can_start_again(tmp_path):
    for name in ("state.json", "process.json"):
        (tmp_path / name).write_bytes(b"\0\xff{")
    assert Job(tmp_path).state().status == "interrupted"


def test_an_uploaded_file_appears_only_when_whole():
    upload = cs.Workspace().upload("a" * 32)
    upload.receive("d/s1.ply", 0, 6, io.BytesIO(b"abc"))
    assert not upload.files()
    with pytest.raises(cs.InputError, match="went missing"):
        upload.receive("d/s1.ply", 4, 6, io.BytesIO(b"ef"))
    upload.receive("d/s1.ply", 3, 6, io.BytesIO(b"def"))
    assert [(file.name, file.path.read_bytes()) for file in upload.files()] == [
        ("d/s1.ply", b"abcdef")
    ]


@pytest.mark.parametrize("name", ["../x.ply", "/x.ply", "a/../../x.ply", ""])
def test_no_uploaded_name_leaves_its_folder(name):
    with pytest.raises(cs.InputError, match="can't be stored"):
        cs.Workspace().upload("a" * 32).receive(name, 0, 1, io.BytesIO(b"x"))

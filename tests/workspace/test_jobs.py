import io
import os
import subprocess
import sys
import time

import psutil
import pytest

import cohortshape as cs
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

"""Slow loops on a real Dask cluster, on this machine's loopback."""

import os
import socket
import sys
import time
from functools import partial

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import cohortshape as cs
from analysis.intake import cluster as cluster_module
from analysis.intake.parallel import Runner
from analysis.intake.scheduler import use_scheduler
from analysis.workspace.jobs import Job
from cohortshape.cli import main
from tests.cohorts import blob_study, write_blobs
from tests.feature_cohorts import feature_study
from tests.intake.test_images import write_pairs
from tests.workspace.test_jobs import wait_for

SPEC = cs.StressSpec("group", confounders=("age",), repeats=10, keep=0.6, folds=3)
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
    "threads_per_worker": 1,
    "silence_logs": 60,
}


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, scheduler_kwargs={"dashboard": False}, **LOOPBACK) as started:
        yield started


@pytest.fixture(autouse=True)
def _no_scheduler_after(monkeypatch):
    monkeypatch.setenv("COHORTSHAPE_SCHEDULER", "")


def finished_tasks(cluster):
    prefixes = cluster.scheduler.task_prefixes.values()
    return sum(own.state_counts["memory"] for own in prefixes if "version" not in own.name)


def slow_square(number):
    time.sleep(0.05)
    return number**2, os.getpid()


def square_or_die_once(mark, number):
    if number == 11 and not mark.exists():
        mark.write_text(str(os.getpid()))
        psutil.Process().kill()
    return slow_square(number)


def who_loaded(loader):
    return loader, os.getpid()


def load(number):
    return (os.getpid(),)


def square_in_a_job(path, progress):
    [(_, pid)] = Runner(progress).map("Squaring", slow_square, [(2,)], 1)
    path.write_text(str(pid))


def forbid_files(folder):
    def check(event, arguments):
        assert event != "open" or str(folder) not in str(arguments[0])

    sys.addaudithook(check)


def pids(cluster):
    return {nanny.pid for nanny in cluster.workers.values()}


def test_meshing_and_registration_give_the_same_study(cluster, tmp_path, capfd):
    write_blobs(tmp_path / "blobs", 12)
    command = ["import", str(tmp_path / "blobs"), "--register", "--vertices", "100", "--name"]
    main([*command, "here"])
    before = finished_tasks(cluster)
    main([*command, "there", "--scheduler", cluster.scheduler_address])
    assert "send their data to the Dask cluster" in capfd.readouterr().err
    assert finished_tasks(cluster) > before
    here, there = (cs.Workspace().open(name).shapes[0] for name in ("here", "there"))
    assert there.digest == here.digest


def test_texture_is_the_same_and_no_worker_opens_an_image(cluster, tmp_path):
    write_pairs(tmp_path)
    here, before = cs.read_study(tmp_path, images=tmp_path), finished_tasks(cluster)
    use_scheduler(cluster.scheduler_address)
    with Client(cluster, set_as_default=False) as client:
        client.run(forbid_files, tmp_path)
    there = cs.read_study(tmp_path, images=tmp_path)
    assert finished_tasks(cluster) > before
    assert here.features
    assert [own.digest for own in there.features] == [own.digest for own in here.features]


def test_resampling_and_the_grid_give_the_same_results(cluster):
    def answers():
        study = blob_study()
        return (
            cs.stress(study, SPEC).to_whole,
            cs.certainty(study, SPEC).stability,
            [cell.loss for cell in cs.model_choice(study, SPEC).cells],
        )

    here, before = answers(), finished_tasks(cluster)
    use_scheduler(cluster.scheduler_address)
    for ours, theirs in zip(here, answers(), strict=True):
        np.testing.assert_allclose(theirs, ours, rtol=1e-9)
    assert finished_tasks(cluster) - before == 10 + 20 + 3


def test_the_radiomics_grid_gives_the_same_results(cluster):
    study = feature_study(n=30, features=20, regions=("lv",), effect=1)
    spec = cs.RadiomicsSpec("group", approaches=("dafit",), classifiers=("ridge",), permutations=19)
    here, before = cs.radiomics(study, spec), finished_tasks(cluster)
    use_scheduler(cluster.scheduler_address)
    np.testing.assert_equal(cs.radiomics(study, spec).to_dict(), here.to_dict())
    assert finished_tasks(cluster) > before


def test_files_are_loaded_here_and_local_work_stays(cluster):
    use_scheduler(cluster.scheduler_address)
    [(loader, worker)] = Runner().map("Measuring", who_loaded, [(1,)], 1, load)
    assert loader == os.getpid()
    assert worker in pids(cluster)
    assert list(Runner(local=True).map("Reading", os.getpid, [()], 1)) == [os.getpid()]


def test_a_job_inherits_the_scheduler(cluster, tmp_path):
    use_scheduler(cluster.scheduler_address)
    Job(tmp_path / "job").start(partial(square_in_a_job, tmp_path / "pid"))
    assert wait_for(Job(tmp_path / "job"), lambda own: own.status != "running").status == "done"
    assert int((tmp_path / "pid").read_text()) in pids(cluster)


def test_a_worker_with_other_code_is_refused(cluster, monkeypatch):
    use_scheduler(cluster.scheduler_address)
    monkeypatch.setattr(cluster_module, "code_version", partial(str, "newer"))
    with pytest.raises(cs.InputError, match="other code"):
        list(Runner().map("Squaring", slow_square, [(2,)], 1))


def test_a_worker_that_is_killed_midway_loses_nothing(cluster, tmp_path):
    use_scheduler(cluster.scheduler_address)
    work, calls = partial(square_or_die_once, tmp_path / "died"), [(n,) for n in range(20)]
    found = list(Runner(checkpoints=tmp_path / "kept").map("Squaring", work, calls, 2))
    assert [square for square, _ in found] == [number**2 for number in range(20)]
    assert found[11][1] != int((tmp_path / "died").read_text())
    # The checkpoints are this machine's, and serve without the cluster.
    use_scheduler(None)
    assert list(Runner(checkpoints=tmp_path / "kept").map("Squaring", work, calls, 2)) == found


def test_work_that_kills_its_workers_ends_with_a_message(cluster, monkeypatch):
    use_scheduler(cluster.scheduler_address)
    monkeypatch.setattr(cluster.scheduler, "allowed_failures", 0)
    with pytest.raises(ConnectionError, match="workers keep dying"):
        list(Runner().map("Crashing", os._exit, [(1,)], 1))


def test_an_absent_scheduler_or_dask_is_named(monkeypatch):
    monkeypatch.setattr(cluster_module, "_CONNECT_S", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        use_scheduler(f"tcp://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(cs.InputError, match="No Dask scheduler answers"):
            cs.certainty(blob_study(), SPEC)
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(cs.InputError, match=r"pip install .*\[cluster\]"):
            cs.certainty(blob_study(), SPEC)

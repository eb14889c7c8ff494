"""Real servers, jobs and commands on one workspace: killed, crowded and side by side."""

import itertools
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPException

import psutil

import cohortshape as cs
from analysis.workspace.jobs import end_process_tree
from tests.cohorts import blob_study
from tests.organs import centred_affine, ellipsoid, save_nifti, world_grid
from tests.serving import started
from tests.trouble.client import Client, right_picture, wait_for

COMMAND = [sys.executable, "-m", "cohortshape"]
TOGGLES = [
    {"outcome": "group", "confounders": confounders, "reducer": reducer, "adjustment": adjustment}
    for confounders in (["age"], ["sex"], ["age", "sex"], ["age", "bsa"], ["age", "bsa", "sex"])
    for reducer in ("pca", "pls", "pca_pls", "lda")
    for adjustment in ("covariate", "deflation", "both")
]


@contextmanager
def server_on(workspace):
    with started([*COMMAND, "serve"], workspace.folder) as (server, address):
        yield psutil.Process(server.pid), Client(address)


def full_room(client, workspace, name, toggles, rng, each, pause_s=0.0):
    """Twenty people toggle while a job runs. Returns the seconds that each answer took."""
    truths = [right_picture(workspace.open(name), settings) for settings in toggles]
    spec = cs.StressSpec("group", confounders=("age",), repeats=1000, seed=rng.randrange(10**6))
    job, together = workspace.job(name, "stress", spec), threading.Barrier(20)
    job.start(_keep_busy)
    wait_for(job, lambda state: state.done)

    def toggle(choices):
        together.wait()
        for choice, pause in choices:
            time.sleep(pause)
            start = time.perf_counter()
            shown = client.picture(name, toggles[choice])
            seconds.append(time.perf_counter() - start)
            assert shown == truths[choice]

    seconds = []
    plans = [
        [(rng.randrange(len(toggles)), rng.uniform(0, 2 * pause_s)) for _ in range(each)]
        for _ in range(together.parties)
    ]
    try:
        with ThreadPoolExecutor(together.parties) as people:
            list(people.map(toggle, plans))
        assert job.state().status == "running"
    finally:
        job.cancel()
    return seconds


def _keep_busy(progress):
    """Stress tests without end, so that a job is running however long the room takes."""
    study = blob_study(60)
    for seed in itertools.count():
        cs.stress(study, cs.StressSpec("group", confounders=("age",), seed=seed), progress)


def side_by_side(workspace, rounds):
    """Two servers answer while commands change the study. Yields for each change."""
    study = blob_study()
    workspace.save(study, "shared", replace=True)
    subjects = study.subjects[:rounds]
    possible = [
        right_picture(_excluding(study, gone), TOGGLES[0])
        for count in range(rounds + 1)
        for gone in itertools.combinations(subjects, count)
    ]
    with server_on(workspace) as (_, one), server_on(workspace) as (_, other):
        options = ["--reason", "motion", "--workspace", workspace.folder]
        commands = [
            subprocess.Popen(
                [*COMMAND, "exclude", "shared", subject, *options], stdout=subprocess.DEVNULL
            )
            for subject in subjects
        ]
        while any(command.poll() is None for command in commands):
            for client in (one, other):
                assert client.picture("shared", TOGGLES[0]) in possible
            time.sleep(0.02)
        assert [command.returncode for command in commands] == [0] * rounds
        assert (
            one.picture("shared", TOGGLES[0]) == other.picture("shared", TOGGLES[0]) == possible[-1]
        )
    yield from subjects


def _excluding(study, subjects):
    for subject in subjects:
        study = study.excluding(subject, "motion")
    return study


def write_label_maps(folder, count):
    affine = centred_affine((2, 2, 2), (40, 40, 40))
    grid = world_grid(affine, (40, 40, 40))
    for n in range(count):
        radii = (15 + n % 5, 22 + n % 3, 28 + n % 7)
        save_nifti(folder / f"s{n + 1}.nii", ellipsoid(grid, 0, radii), affine)
    return sorted(folder.iterdir())


def killed_uploads(workspace, files, rng, count):
    for _ in range(count):
        upload_id = uuid.uuid4().hex
        with server_on(workspace) as (server, client):
            killer = threading.Timer(rng.uniform(0.02, 0.5), server.kill)
            killer.start()
            with suppress(OSError, HTTPException):
                for file in itertools.cycle(files):
                    list(client.upload(upload_id, file, 16_000))
        upload = workspace.upload(upload_id)
        for arrived in upload.sources:
            assert arrived.read_bytes() == (files[0].parent / arrived.name).read_bytes()
        upload.discard()
        yield


def killed_imports(workspace, files, rng, count):
    """The server, with or without its job, or the job alone is killed. The import resumes."""
    sources, duration = [file.read_bytes() for file in files], None
    truth = cs.read_study(files[0].parent).version
    for number in itertools.count():
        name, upload = f"import {number}", workspace.new_upload()
        upload.link(files[0].parent)
        job = upload.importing_job()
        with server_on(workspace) as (server, client):
            client.trigger("create", 1, name, upload.id)
            start = time.monotonic()
            if duration is None:  # A first, whole run shows how long there is to aim at.
                assert wait_for(job).status == "done"
                duration = time.monotonic() - start
                continue
            time.sleep(rng.uniform(0, duration))
            if not _kill_one(server, job, rng):
                continue
            state = wait_for(job)
        assert state.status == "done" or state.message
        workspace.start_import(upload, name)
        assert wait_for(job).status == "done"
        assert workspace.open(name).version == truth
        assert [file.read_bytes() for file in files] == sources
        yield
        if (count := count - 1) == 0:
            return


def killed_jobs(workspace, rng, count):
    """A stress test is killed midway. It says so, and a second start gives the right answer."""
    workspace.save(study := blob_study(60), "stressed", replace=True)
    for seed in range(count):
        settings = {"outcome": "group", "confounders": ["age"], "repeats": 300, "seed": seed}
        spec, at = cs.StressSpec.from_dict(settings), rng.uniform(0, 0.7)
        job = workspace.job("stressed", "stress", spec)
        workspace.start_job("stressed", "stress", spec)
        wait_for(job, lambda state, at=at: state.done > at * state.total)
        end_process_tree(job._process())
        assert job.state().status == "interrupted"
        workspace.start_job("stressed", "stress", spec)
        assert wait_for(job).status == "done"
        found = workspace.ask("stressed", "stress", spec)
        assert repr(found) == repr(cs.stress(study, spec))
        yield


def killed_workers(workspace, folder, rng, count):
    """One of an import's workers is killed. The job fails with a message, and resumes."""
    write_label_maps(folder, 44)
    truth = cs.read_study(folder).version
    for number in range(count):
        name, upload, at = f"workers {number}", workspace.new_upload(), rng.uniform(0, 0.5)
        upload.link(folder)
        workspace.start_import(upload, name)
        job = upload.importing_job()
        wait_for(job, lambda state, at=at: state.done > at * state.total)
        max(job._process().children(), key=lambda child: child.memory_info().rss).kill()
        # Between two steps, the pool replaces a dead worker and nothing fails.
        state = wait_for(job)
        assert state.status == "done" or "A worker" in state.message
        if state.status != "done":
            workspace.start_import(upload, name)
        assert wait_for(job).status == "done"
        assert workspace.open(name).version == truth
        yield


def _kill_one(server, job, rng):
    if job.state().status != "running" or not (process := job._process()):
        return False
    for victim in rng.choice([[server], [process], [server, process]]):
        with suppress(psutil.NoSuchProcess):
            victim.kill()
    return True

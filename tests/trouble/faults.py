"""Faults at every step that changes the disk, and what must hold after each.

Python's audit hook is called before each such step. A copy of the workspace made at that moment
is what a kill would leave there, and an error raised from it is a full disk.
"""

import errno
import io
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cohortshape as cs
from analysis.intake.parallel import Runner
from tests.cohorts import blob_study
from tests.trouble.inputs import DAMAGES

SPEC = cs.ModeSpec("group", confounders=("age",), folds=3, permutations=19)
_CHANGES = ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.truncate")
_NEEDING_ROOM = ("open", "os.mkdir", "os.rename")
_UPLOAD, _FILE = "a" * 32, bytes(range(256)) * 40
_watchers = []


@cache
def _install_hook():
    def hook(event, arguments):
        if _watchers and event in _CHANGES:
            is_reading = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if not is_reading and "__pycache__" not in str(arguments[0]):
                watcher = _watchers.pop()  # What it does itself is not watched.
                try:
                    watcher(event)
                finally:
                    _watchers.append(watcher)

    sys.addaudithook(hook)


@contextmanager
def before_each_change(watcher):
    _install_hook()
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.clear()


@cache
def old_and_new():
    return blob_study(12), blob_study(12, seed=1)


@cache
def right_answer():
    return cs.run(old_and_new()[0], SPEC).to_dict()


def state_of(folder):
    """All that a user has: each study, read to its last vertex, and each uploaded file."""
    workspace = cs.Workspace(folder)
    studies = {entry.name: workspace.open(entry.name) for entry in workspace.studies()}
    return {
        name: (study.version, [own.vertices.tobytes() for own in study.shapes])
        for name, study in studies.items()
    } | {path.name: path.read_bytes() for path in folder.glob("uploads/*/files/*")}


def _upload(workspace):
    for offset in range(0, len(_FILE), 4096):
        piece = io.BytesIO(_FILE[offset : offset + 4096])
        workspace.upload(_UPLOAD).receive("s1.ply", offset, len(_FILE), piece)


def _exclude(study):
    return study if study.withheld else study.excluding("s1", "motion")


def _analyse(workspace):
    assert workspace.run("old", SPEC).to_dict() == right_answer()


def _checkpoint(workspace):
    runner = Runner(checkpoints=workspace.folder / "uploads" / "import")
    assert list(runner.map("", pow, [(n, 2) for n in range(6)], 2)) == [0, 1, 4, 9, 16, 25]


ACTS: dict[str, Callable] = {
    "upload": _upload,
    "save": lambda own: own.save(old_and_new()[1], "new", replace=True),
    "replace": lambda own: own.save(old_and_new()[1], "old", replace=True),
    "edit": lambda own: own.edit("old", _exclude),
    "delete": lambda own: "old" in own and own.delete("old"),
    "analyse": _analyse,
    "checkpoint": _checkpoint,
}


@dataclass
class Scene:
    """An act on a workspace with one study, and the only two states that may follow a fault."""

    act: Callable
    scratch: Path

    def __post_init__(self):
        self._start = self.scratch / "start"
        cs.Workspace(self._start).save(old_and_new()[0], "old")
        self.before = state_of(self._start)
        self.act(cs.Workspace(done := self.fresh("done")))
        self.after = state_of(done)

    def fresh(self, name):
        return shutil.copytree(self._start, self.scratch / name)

    def check(self, folder):
        """Nothing is lost or half-written, a second try succeeds, and no remains are left."""
        assert state_of(folder) in (self.before, self.after)
        self.act(workspace := cs.Workspace(folder))
        assert state_of(folder) == self.after
        workspace.save(old_and_new()[1], "another")
        assert len(list(folder.glob("studies/*/shapes/*"))) == 2 * len(workspace.studies())
        shutil.rmtree(folder)


def kills(act, scratch, rng):
    """Each moment is tried twice: as it is, and with the file last written cut short."""
    scene, moments = Scene(act, scratch), []
    live = scene.fresh("live")
    with before_each_change(
        lambda _: moments.append(shutil.copytree(live, scratch / str(len(moments))))
    ):
        act(cs.Workspace(live))
    known = {path.relative_to(scratch / "start") for path in (scratch / "start").rglob("*")}
    for moment in moments:
        names = {path.relative_to(moment) for path in moment.rglob("*") if path.is_file()}
        # A file that has only just appeared, other than by being renamed, may be half-written.
        for name in names - known:
            if "cache" in name.parts or "import" in name.parts or name.suffix == ".partial":
                torn = shutil.copytree(moment, scratch / "torn")
                os.truncate(torn / name, int((torn / name).stat().st_size * rng.random()))
                scene.check(torn)
                yield
        known |= names
        scene.check(moment)
        yield


def full_disks(act, scratch, rng):
    """The disk fills up at each step in turn, and stays full."""
    scene, steps = Scene(act, scratch), []
    workspace = cs.Workspace(scene.fresh("counted"))
    with before_each_change(steps.append):
        act(workspace)
    for first in range(len(steps)):
        left = iter(range(first))

        def refuse(event, left=left):
            if next(left, None) is None and event in _NEEDING_ROOM:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        workspace = cs.Workspace(scene.fresh("full"))
        # Only what stores something may fail: an answer needs no cache.
        with before_each_change(refuse), suppress(*[OSError][: scene.before != scene.after]):
            act(workspace)
        scene.check(workspace.folder)
        yield


def damaged_caches(scratch, rng, count):
    workspace = cs.Workspace(scratch)
    workspace.save(old_and_new()[0], "old")
    _analyse(workspace)
    _checkpoint(workspace)
    for _ in range(count):
        files = sorted([*scratch.glob("studies/*/cache/*/*"), *scratch.glob("uploads/import/*")])
        for file in rng.sample(files, 3):
            if file.exists() and file.stat().st_size and rng.random() < 0.8:
                file.write_bytes(rng.choice(DAMAGES)(file.read_bytes(), rng))
            elif rng.random() < 0.5:
                file.unlink(missing_ok=True)
            else:
                shutil.rmtree(file.parent, ignore_errors=True)
        _analyse(rng.choice([workspace, cs.Workspace(scratch)]))
        _checkpoint(workspace)
        yield

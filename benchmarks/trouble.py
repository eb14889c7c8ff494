"""Many faults and bad inputs, counted: python -m benchmarks.trouble [faults inputs limits room]

It stops with a traceback at the first thing that is lost, misread or crashed. `--small-disk FOLDER`
adds a disk that really fills up; give it an empty file system of a few MB, such as a tmpfs.
"""

import argparse
import logging
import random
import shutil
import statistics
import sys
import time
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import psutil

import cohortshape as cs
from benchmarks.timing import report
from tests.cohorts import blob_study, write_blobs
from tests.trouble import servers
from tests.trouble.claims import write_claims
from tests.trouble.faults import ACTS, Scene, damaged_caches, full_disks, kills
from tests.trouble.inputs import contents, trials
from tests.trouble.samples import write_samples
from tests.trouble.specs import every_spec, import_trial, spec_trial

_MEMORY_CAP_BYTES, _LARGEST_SMALL_DISK = 3 * 10**9, 100e6


def show(name, outcomes):
    counts = Counter(outcomes)
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.most_common())
    print(f"{name:<56}{counts.total():>7,}  {kinds if None not in counts else ''}", flush=True)


def faults(fresh, rng, options):
    for name, inject in (
        ("Kills, at each step on disk", kills),
        ("Full disks, likewise", full_disks),
    ):
        show(name, (own for act in ACTS.values() for own in inject(act, fresh(), rng)))
    if options.small_disk:
        show("Full disks, on a real one", real_full_disks(options.small_disk, fresh))
    show("Damaged or deleted caches and checkpoints", damaged_caches(fresh(), rng, 200))
    workspace, files = cs.Workspace(fresh()), servers.write_label_maps(fresh(), 8)
    show("Servers killed in an upload", servers.killed_uploads(workspace, files, rng, 5))
    show("Servers or jobs killed in an import", servers.killed_imports(workspace, files, rng, 5))
    show("Workers killed in an import", servers.killed_workers(workspace, fresh(), rng, 2))
    show("Jobs killed in a stress test", servers.killed_jobs(workspace, rng, 3))
    edits = servers.side_by_side(workspace, 4)
    show("Commands that edit at once, beside two servers", (None for _ in edits))


def real_full_disks(disk, fresh):
    """Each act, with no free page, then one, and so on."""
    if shutil.disk_usage(disk).total > _LARGEST_SMALL_DISK:
        sys.exit(f"{disk} is on a disk of over 100 MB, which this will not fill.")
    for act in ACTS.values():
        scene = Scene(act, fresh())
        for pages in range(0, 24, 2):
            start = scene.fresh("copy")
            workspace = cs.Workspace(shutil.move(start, disk / "workspace"))
            (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 4096 * pages))
            with suppress(*[OSError][: scene.before != scene.after]):
                act(workspace)
            (disk / "filler").unlink()
            scene.check(workspace.folder)
            yield


def inputs(fresh, rng, options):
    samples = write_samples(fresh())
    damaged = (own for path in samples for own in trials(path, rng, options.each))
    show(f"Damaged files, of {len(samples)} kinds", damaged)
    study, specs = blob_study(), every_spec()
    settings = (
        spec_trial(kind, rng, study if kind is cs.ModeSpec else None)
        for kind in specs
        for _ in range(options.each)
    )
    show(f"Settings, for {len(specs)} specs", settings)
    write_blobs(cohort := fresh() / "cohort", 6)
    show("Corrections of an import", (import_trial(cohort, rng) for _ in range(options.each)))


def limits(fresh, rng, options):
    """Last, because the cap stays on this process and its children."""
    contents(write_samples(fresh())[0])
    if hasattr(psutil, "RLIMIT_DATA"):
        psutil.Process().rlimit(psutil.RLIMIT_DATA, (_MEMORY_CAP_BYTES,) * 2)
    seconds = {}
    for path in write_claims(fresh()):
        start = time.perf_counter()
        try:
            contents(path)
        except cs.InputError as problem:
            seconds[path] = time.perf_counter() - start
            print(f"  {seconds[path]:.2f} s  {problem}")
        assert path in seconds, path
    report(f"Slowest refusal of {len(seconds)} false claims", max(seconds.values()), "s", at_most=2)


def room(fresh, rng, options):
    workspace = cs.Workspace(fresh())
    for name, pause_s in (("every 2 s", 2), ("without a pause", 0)):
        workspace.save(cs.simulate_athletes().study(), name)
        with servers.server_on(workspace) as (_, client):
            client.picture(name, {"outcome": "sex"})
            seconds = servers.full_room(client, workspace, name, servers.TOGGLES, rng, 15, pause_s)
        slow = statistics.quantiles(seconds, n=20)[-1]
        report(
            f"Twenty clients toggling {name}, beside a job: median", statistics.median(seconds), "s"
        )
        report(f"  95th percentile of {len(seconds)} right answers", slow, "s", at_most=1)


def main():
    parts = {part.__name__: part for part in (faults, inputs, room, limits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--each", type=int, default=500, help="inputs for each reader and spec")
    parser.add_argument("--small-disk", type=Path)
    options = parser.parse_args()
    # The libraries remark on many of the damaged files.
    logging.disable(logging.ERROR)
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as scratch:
        for name in sorted(options.parts, key=list(parts).index):
            parts[name](lambda: Path(mkdtemp(dir=scratch)), random.Random(options.seed), options)


if __name__ == "__main__":
    main()

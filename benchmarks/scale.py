"""How cost grows with the cohort, and a biobank's 40,000 subjects."""

import time
import tracemalloc

import numpy as np

import cohortshape as cs
from analysis.methods.geometry.procrustes import generalised_procrustes
from benchmarks.cohorts import CONFOUNDERS, write_ventricles
from benchmarks.doors import command, dashboard, leave, visit
from benchmarks.features import FEATURES
from benchmarks.targets import toggles
from benchmarks.timing import Cost, in_a_process, report, seconds

BIOBANK = 40_000
# The pages that answer within a request. The grid, the stress test and the comparison refit often.
_BROWSED = ("Measurements", "Quality", "Balance", "Side by side", "Confounders", "Patient")


def _cost(work):
    """Processor seconds, and the peak of what Python and NumPy allocate, from separate runs."""
    times = []
    for _ in range(2):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([min(times), peak])


def _steps(folder, subjects, vertices):
    from joblib import parallel_config
    from threadpoolctl import threadpool_limits

    files = write_ventricles(folder / "files", subjects, vertices)
    some = write_ventricles(folder / "some", subjects // 20, vertices)
    # On one core, or only the larger cohort would be worth the workers.
    with parallel_config("sequential"), threadpool_limits(1):
        study = cs.read_study(files)
        arrays = {own.structure: own.vertices for own in study.shapes}, study.shapes[0].faces
        return {
            "import": _cost(lambda: cs.read_study(files)),
            "alignment": _cost(lambda: generalised_procrustes(study.shapes[0].vertices)),
            "measurement": _cost(lambda: cs.measure(cs.Study.from_arrays(*arrays))),
            "registration": _cost(lambda: cs.read_study(some, spec=cs.ImportSpec(register=True))),
        }


def scaling(scratch):
    """From 200 subjects of 4,446 vertices; registration takes a twentieth of the subjects."""
    base = in_a_process(_steps, scratch / "base", 200, 4446)
    for what, size in {"subjects": (2000, 4446), "vertices": (200, 44_460)}.items():
        for step, cost in in_a_process(_steps, scratch / what, *size).items():
            for kind, ratio in zip(("time", "memory"), cost / base[step], strict=True):
                report(f"Ten times the {what}: {step}'s {kind}", ratio, "x", at_most=12)


def biobank(scratch, subjects=BIOBANK):
    """It takes 10 GB of disk."""
    files, workspace = write_ventricles(scratch / "files", subjects, 4446), scratch / "workspace"
    steps = {
        "import": ("import", files, "--name", "big"),
        "align, reduce, fit and validate": ("modes", "big", "--outcome", "group"),
    }
    costs = {name: command(workspace, *step) for name, step in steps.items()}
    for name, cost in costs.items():
        print(f"{subjects:,} subjects x 4,446 vertices, {name}: {cost}")
    report("  together", sum(own.seconds for own in costs.values()), "s", at_most=300)
    report("  peak memory", max(own.gigabytes for own in costs.values()), "GB", at_most=6)
    stored = cs.Workspace(workspace)
    print(" ", *stored.picture("big", cs.ModeSpec("group")).notes)
    spec = cs.ModeSpec("group", confounders=CONFOUNDERS, reducer="pca")
    report("A new fit with its held-out figures", seconds(lambda: stored.run("big", spec), 1), "s")
    features = {own.name: own for own in FEATURES if own.cohort == "meshes"}
    with dashboard(workspace) as (page, address, server):
        for name in (*_BROWSED, "First mode"):
            leave(page, address)
            with Cost(server) as cost:
                visit(page, address, "big", features[name])
            print(f"Page, {name}: {cost}", flush=True)
        answered, _, drawn = toggles(page, ("Deflation", "None", "Both", "PLS", "LDA", "IMCA"))
    report("A toggle: the server's answer", answered, "ms", at_most=1000)
    report("  from the click until it is shown", drawn, "ms", at_most=1000)

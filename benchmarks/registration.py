"""Registration against rustcpd and probreg: python -m benchmarks.registration [ACDC_FOLDER]"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import rustcpd
from probreg import cpd

from analysis.data.shapes import Mesh
from analysis.intake.parallel import Runner
from analysis.intake.registration import Structure, register
from benchmarks.timing import report
from tests.organs import warped_organs

SUBJECTS, ORGAN_SEEDS = 30, (2027, 2028, 2029)
# The peers are slow, so they are timed on fewer subjects; errors are compared on those same ones.
FOR_RUSTCPD, FOR_PROBREG = 10, 2


def ours(template, meshes):
    surfaces = {(str(n), "organ", ""): Mesh(*mesh) for n, mesh in enumerate(meshes)}
    given = {("template", "organ", ""): Mesh(*template)}
    structures, volumes = {"organ": Structure("other", "organ")}, dict.fromkeys(surfaces, 1.0)
    found = register(
        surfaces,
        volumes,
        structures,
        given,
        {},
        vertices=1000,
        hungarian=False,
        runner=Runner(parallel=True),
    )
    return [fit.vertices for fit in found.fits.values()]


def with_rustcpd(template, meshes):
    def fit(target):
        start = rustcpd.register_affine(target, template[0], normalize=True).points
        return rustcpd.register_deformable(
            target, start, low_rank_method="pivoted_cholesky", normalize=True
        ).points

    return [fit(vertices) for vertices, _ in meshes[:FOR_RUSTCPD]]


def with_probreg(template, meshes):
    def fit(target):
        source, size = template[0], target.std()
        for kind in ("affine", "nonrigid"):
            warp = cpd.registration_cpd(source / size, target / size, kind).transformation
            source = warp.transform(source / size) * size
        return source

    return [fit(vertices) for vertices, _ in meshes[:FOR_PROBREG]]


def against_peers():
    cohorts = [warped_organs(SUBJECTS, seed) for seed in ORGAN_SEEDS]
    ours(
        cohorts[0][0], [mesh for mesh, _ in cohorts[0][1]]
    )  # Starts the workers, as an import has.
    seconds, errors = {}, {}
    for method in (ours, with_rustcpd, with_probreg):
        start = time.perf_counter()
        fits = [method(template, [mesh for mesh, _ in subjects]) for template, subjects in cohorts]
        seconds[method] = (time.perf_counter() - start) / sum(map(len, fits))
        errors[method] = np.mean(
            [
                np.linalg.norm(fit - truth, axis=1).mean()
                for own, (_, subjects) in zip(fits, cohorts, strict=True)
                for fit, (_, truth) in zip(own[:FOR_RUSTCPD], subjects, strict=False)
            ]
        )
        report(f"{method.__name__}: time a subject", 1000 * seconds[method], "ms")
        report(f"{method.__name__}: mean error of correspondence", errors[method], "mm")
    report("Speed-up over rustcpd", seconds[with_rustcpd] / seconds[ours], "x", at_least=4)
    report("Error over rustcpd's", errors[ours] / errors[with_rustcpd], "x", at_most=1)
    report("Speed-up over probreg", seconds[with_probreg] / seconds[ours], "x", at_least=20)


def import_of_acdc(folder):
    with tempfile.TemporaryDirectory() as workspace:
        sources = [folder / "labels", "--table", folder / "demographics.csv", "--labels", "acdc"]
        start, peak = time.perf_counter(), 0
        for arguments in (
            ["import", *sources, "--name", "a"],
            ["modes", "a", "--outcome", "group", "--case", "DCM"],
        ):
            command = [sys.executable, "-m", "cohortshape", *arguments, "--workspace", workspace]
            process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            while process.poll() is None:
                with suppress(psutil.Error):
                    tree = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in tree))
                time.sleep(0.1)
            assert process.returncode == 0
        report(
            "ACDC: from 200 label maps to the first mode",
            time.perf_counter() - start,
            "s",
            at_most=30,
        )
        report("ACDC: peak memory of all processes", peak / 1e9, "GB", at_most=2)


if __name__ == "__main__":
    if sys.argv[1:]:
        import_of_acdc(Path(sys.argv[1]))
    against_peers()

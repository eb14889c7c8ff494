"""MCIA, bagplots and geodesics against their peers: python -m benchmarks.organs

It needs R with ade4 and aplpack (Debian's r-cran-ade4 and r-cran-aplpack).
"""

import subprocess
import tempfile
from pathlib import Path

import igl
import numpy as np
import pyvista

from analysis.methods.geometry.descriptors import geodesics
from analysis.methods.statistics.bagplot import bagplot
from analysis.methods.statistics.mcia import fit_mcia, standardised
from benchmarks.timing import report, seconds
from tests.organs import warped_organs


def r_seconds(values, setup, work, repeats):
    """The median time of R code, which finds the values in the matrix x."""
    with tempfile.TemporaryDirectory() as folder:
        values.tofile(Path(folder) / "x")
        script = f"""x <- matrix(readBin("x", "double", {values.size}), {len(values)}, byrow=TRUE)
            {setup}
            cat(median(sapply(1:{repeats}, function(i) system.time({work})[[3]])))"""
        done = subprocess.run(
            ["Rscript", "-e", script], cwd=folder, capture_output=True, check=True
        )
    return float(done.stdout)


def compare(name, ours, peer, at_least):
    report(name, 1000 * ours, "ms")
    report(f"  speed-up over its peer's {peer:.3g} s", peer / ours, "x", at_least=at_least)


def time_mcia(rng):
    joined = rng.standard_normal((500, 8)) @ rng.standard_normal((8, 7500))
    joined += 3 * rng.standard_normal(joined.shape)
    tables = [np.ascontiguousarray(own) for own in np.split(joined, 5, axis=1)]
    peer = r_seconds(
        joined,
        "library(ade4); tables <- lapply(0:4, function(k) as.data.frame(x[, k * 1500 + 1:1500]))",
        "mcoa(ktab.list.dudi(lapply(tables, dudi.pca, scannf=FALSE)), scannf=FALSE, nf=10)",
        1,
    )
    ours = seconds(lambda: fit_mcia(list(map(standardised, tables)), 10))
    compare("MCIA of five 500 x 1,500 tables, ten axes (ade4)", ours, peer, 100)


def time_bagplot(points, repeats, at_least):
    work = "compute.bagplot(x, approx.limit=1e4)"
    peer = r_seconds(points, "suppressWarnings(library(aplpack))", work, repeats)
    ours = seconds(lambda: bagplot(points), repeats)
    compare(f"An exact bagplot of {len(points):,} points (aplpack)", ours, peer, at_least)


def time_geodesics(rng):
    (vertices, faces), _ = warped_organs(0, seed=11)
    faces, none = faces.astype(np.int64), np.empty(0, np.int64)
    pairs = np.array([rng.choice(len(vertices), 2, replace=False) for _ in range(500)])
    mesh = pyvista.PolyData.from_regular_faces(vertices, faces)
    methods = {
        "ours": lambda: geodesics(vertices, faces, pairs),
        "PyVista": lambda: [mesh.geodesic_distance(*pair) for pair in pairs],
    }
    compare("500 geodesics with no end in common (PyVista)", *map(seconds, methods.values()), 4)
    exact = [igl.exact_geodesic(vertices, faces, a[None], none, b[None], none)[0] for a, b in pairs]
    for name, method in methods.items():
        report(f"  mean error, {name}", 100 * np.abs(np.divide(method(), exact) - 1).mean(), "%")


if __name__ == "__main__":
    rng = np.random.default_rng(20)
    time_bagplot(rng.standard_normal((50, 2)), 21, 10)
    time_bagplot(rng.standard_normal((5000, 2)), 3, 2)
    time_geodesics(rng)
    time_mcia(rng)

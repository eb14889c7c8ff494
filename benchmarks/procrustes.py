"""Procrustes alignment against morphops: python -m benchmarks.procrustes"""

import morphops
import numpy as np

from analysis.methods.geometry.defects import radius
from analysis.methods.geometry.procrustes import generalised_procrustes, placed_on
from benchmarks.cohorts import cup, people, ventricles
from benchmarks.timing import peer_seconds, report, seconds

if __name__ == "__main__":
    rng = np.random.default_rng(2027)
    shapes = np.reshape(list(ventricles(people(166, rng), cup(2223)[0], rng)), (166, 4446, 3))
    found = []
    peer = peer_seconds(lambda: found.append(morphops.gpa(shapes, no_reflect=True)), 1)
    # morphops always removes size.
    ours = seconds(lambda: generalised_procrustes(shapes, remove_size=True), 15)
    report("Procrustes at 166 x 4,446", 1000 * ours, "ms")
    report("  morphops", peer, "s")
    report("  speed-up", peer / ours, "x", at_least=80)
    mine, theirs = (
        generalised_procrustes(shapes, remove_size=True).reshape(-1, 3),
        found[0]["aligned"].reshape(-1, 3),
    )
    theirs = theirs * radius(mine) / radius(theirs)
    report("  largest difference between them", np.abs(placed_on(theirs, mine) - mine).max(), "mm")

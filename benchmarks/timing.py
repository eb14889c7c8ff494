"""Timing, and printing each figure beside its target."""

import statistics
import time

from threadpoolctl import threadpool_limits


def seconds(work, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peer_seconds(work, repeats=3):
    """A peer's time under the better of one BLAS thread and the default; ours gets no such help."""
    with threadpool_limits(1):
        single = seconds(work, repeats)
    return min(single, seconds(work, repeats))


def report(name, value, unit, *, at_most=None, at_least=None):
    verdict = ""
    if at_most is not None:
        verdict = f"{'meets' if value <= at_most else 'MISSES'} at most {at_most:g}"
    if at_least is not None:
        verdict = f"{'meets' if value >= at_least else 'MISSES'} at least {at_least:g}"
    print(f"{name:<72}{float(f'{value:.3g}'):>9g} {unit:<4}{verdict}", flush=True)

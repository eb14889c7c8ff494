"""Timing, and printing each figure beside its target."""

import itertools
import multiprocessing
import statistics
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

import psutil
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


class Cost:
    """The seconds that a `with` block takes, and the peak resident memory of a process's tree.

    The memory counts mapped files, and is sampled fifty times a second.
    """

    def __init__(self, pid=None):
        self.pid, self.gigabytes, self._done = pid, 0.0, threading.Event()

    def __enter__(self):
        self._sampler = threading.Thread(target=self._sample, args=(psutil.Process(self.pid),))
        self._sampler.start()
        self._start = time.perf_counter()
        return self

    def __exit__(self, *_):
        self.seconds = self.so_far
        self._done.set()
        self._sampler.join()

    @property
    def so_far(self):
        return time.perf_counter() - self._start

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"

    def _sample(self, root):
        tree = []
        for sample in itertools.count():
            with suppress(psutil.Error):
                # Listing processes costs far more than asking one for its memory.
                tree = tree if sample % 10 else [root, *root.children(recursive=True)]
                resident = sum(own.memory_info().rss for own in tree if own.is_running())
                self.gigabytes = max(self.gigabytes, resident / 1e9)
            if self._done.wait(0.02):
                return


def in_a_process(work, *arguments):
    """So that no earlier imports, caches or memory count for or against it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(_then_end_workers, work, *arguments).result()


def _then_end_workers(work, *arguments):
    try:
        return work(*arguments)
    finally:
        # Or the process would wait five minutes for joblib's idle ones.
        for worker in multiprocessing.active_children():
            worker.terminate()

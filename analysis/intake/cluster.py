"""Sending the Runner's batches to a Dask cluster, which then holds the data that they work on."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from functools import partial
from typing import Any

from joblib import Parallel, ParallelBackendBase

from analysis.data.version import code_version
from analysis.errors import InputError

_CONNECT_S, _FIRST_WORKER_S = 10, 120
# Batches under way at once: enough for the workers that join later, too.
_LEAST_UNDER_WAY = 64
_INSTALL = "Install the same CohortShape, Python and libraries on its scheduler and workers."


@contextmanager
def workers_at(address: str) -> Iterator[Parallel]:
    """A joblib loop on the cluster. The work of a worker that dies is done again by another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            'A scheduler needs Dask. In CohortShape\'s folder, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as problem:
        raise InputError(
            f"No Dask scheduler answers at {address}. Give the address that it printed, such as "
            "tcp://host:8786."
        ) from problem
    with client:
        _check_ready(client, address)
        under_way = max(_LEAST_UNDER_WAY, 2 * sum(client.nthreads().values()))
        try:
            backend = _Backend(client.get_executor(pure=False))
            yield Parallel(-1, backend, "generator", batch_size=1, pre_dispatch=under_way)
        except (KilledWorker, CancelledError) as problem:
            raise ConnectionError(
                f"The cluster at {address} stopped, or its workers keep dying, perhaps for lack "
                "of memory. Nothing is lost: try again."
            ) from problem


def _check_ready(client: Any, address: str) -> None:
    """It sends no data, and makes a cluster that scales on demand start a worker."""
    try:
        client.submit(code_version, pure=False).result(_FIRST_WORKER_S)
    except TimeoutError:
        raise InputError(
            f"The cluster at {address} had no free worker for {_FIRST_WORKER_S} s. "
            "Try again once one has started."
        ) from None
    except (ImportError, RuntimeError) as problem:
        raise InputError(f"The cluster at {address} can't run CohortShape. {_INSTALL}") from problem


class _Backend(ParallelBackendBase):
    """joblib's own for Dask waits for ever on a failed task, and stays local if there is 1 core."""

    supports_retrieve_callback = True

    def __init__(self, executor: Any) -> None:
        super().__init__(nesting_level=0)
        self._executor = executor

    def effective_n_jobs(self, n_jobs: int) -> int:
        return 2

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Future[Any]:
        future: Future[Any] = self._executor.submit(partial(_run, code_version(), func))
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future[Any]) -> Any:
        return out.result()


def _run(version: str, batch: Callable[[], Any]) -> Any:
    if version != code_version():
        raise InputError(f"A worker of the cluster would compute with other code. {_INSTALL}")
    return batch()

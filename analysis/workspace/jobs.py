"""Slow work in a process of its own, with its state on disk, so that it survives a reload."""

import json
import multiprocessing
import pickle
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

import psutil
from filelock import FileLock

from analysis.data.logs import keep_values_out_of_logs, without_values
from analysis.data.progress import Progress
from analysis.errors import InputError
from analysis.workspace.files import write_whole

MOST_RUNNING, MOST_WAITING = 4, 20
_REPORT_EVERY_S = 0.1
_starting = threading.Lock()
Identity = tuple[int, float]
"""A process's number and when it began, for a number can be reused."""
_queue: list[Identity] = []


@dataclass(frozen=True)
class JobState:
    status: Literal["new", "running", "done", "failed", "cancelled", "dropped", "interrupted"]
    task: str = "Getting ready"
    done: int = 0
    total: int = 0
    message: str = ""


class Job:
    """A job is named by its folder. Its work stores its own result."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def start(self, work: Callable[[Progress], object]) -> None:
        """Run picklable work, unless it is running or done. It may wait its turn."""
        self.folder.mkdir(parents=True, exist_ok=True)
        # The file lock holds off another server on the same workspace.
        with _starting, FileLock(self.folder / ".lock"):
            if self.state().status in ("running", "done"):
                return
            _queue[:] = filter(_living, _queue)
            if len(_queue) >= MOST_RUNNING + MOST_WAITING:
                raise InputError(
                    f"{MOST_RUNNING} jobs are running and {MOST_WAITING} are waiting, which is the "
                    "limit. Try again when one has finished."
                )
            # Forking a process whose BLAS threads have run can hang, and Windows can't fork.
            process = multiprocessing.get_context("spawn").Process(
                target=self._run, args=(pickle.dumps(work), _queue[:], MOST_RUNNING)
            )
            for old in ("process.json", "state.json"):
                (self.folder / old).unlink(missing_ok=True)
            process.start()
            child = psutil.Process(process.pid)
            _queue.append((child.pid, child.create_time()))
            try:
                write_whole(self.folder / "process.json", json.dumps(_queue[-1]).encode())
            except OSError:
                end_process_tree(child)
                raise

    def state(self) -> JobState:
        # Looked at first: a job that ends between the two looks has then written its last state.
        started, alive = (self.folder / "process.json").exists(), self._process() is not None
        try:
            state = JobState(**json.loads((self.folder / "state.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            state = JobState("running" if started else "new")
        if state.status == "running" and not alive:
            return replace(
                state, status="interrupted", message="The job stopped before it finished."
            )
        return state

    def cancel(self, status: Literal["cancelled", "dropped"] = "cancelled") -> None:
        """A job is dropped when one user no longer needs it. Another who waits starts it again."""
        if self.state().status == "running" and (process := self._process()):
            end_process_tree(process)
            with suppress(OSError):  # On a full disk it is then called interrupted.
                self._record(JobState(status, message="The job was cancelled."))

    def _process(self) -> psutil.Process | None:
        try:
            pid, created = json.loads((self.folder / "process.json").read_bytes())
            return _living((pid, created))
        except (OSError, ValueError, TypeError):
            return None

    def _record(self, state: JobState) -> None:
        write_whole(self.folder / "state.json", json.dumps(asdict(state)).encode())

    def _run(self, work: bytes, ahead: list[Identity], most_running: int) -> None:
        """The work stays pickled until its turn, so that a waiting job imports nothing heavy."""
        keep_values_out_of_logs()
        last_report = 0.0

        def progress(task: str, done: int, total: int) -> None:
            nonlocal last_report
            if time.monotonic() - last_report > _REPORT_EVERY_S or done == total:
                last_report = time.monotonic()
                with suppress(OSError):
                    self._record(JobState("running", task, done, total))

        if _count_living(ahead) >= most_running:
            progress("Waiting for other jobs to finish", 0, 0)
            while _count_living(ahead) >= most_running:
                time.sleep(_REPORT_EVERY_S)
            progress(JobState.task, 0, 0)
        try:
            pickle.loads(work)(progress)
            state = JobState("done")
        except (InputError, OSError) as problem:
            state = JobState("failed", message=str(problem))
        except MemoryError:
            state = JobState("failed", message="The job ran out of memory.")
        except Exception as fault:
            print(without_values(fault), file=sys.stderr)
            message = f"The job failed with {type(fault).__name__}. The server's log has details."
            state = JobState("failed", message=message)
        with suppress(OSError):
            self._record(state)
        # Idle workers would keep this process, and so its place in the queue, for minutes.
        end_own_jobs()


def _living(identity: Identity) -> psutil.Process | None:
    multiprocessing.active_children()  # Reaps those that have ended.
    with suppress(psutil.Error):
        process = psutil.Process(identity[0])
        is_same = abs(process.create_time() - identity[1]) < 2
        if is_same and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def _count_living(identities: list[Identity]) -> int:
    return sum(_living(identity) is not None for identity in identities)


def end_process_tree(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
                while member.is_running() and member.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.005)


def end_own_jobs() -> None:
    for child in multiprocessing.active_children():
        with suppress(psutil.NoSuchProcess):
            end_process_tree(psutil.Process(child.pid))

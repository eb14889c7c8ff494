"""Slow work in a process of its own, with its state on disk, so that it survives a reload."""

import json
import multiprocessing
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

import psutil

from analysis.data.progress import Progress
from analysis.errors import InputError
from analysis.workspace.files import write_whole

_REPORT_EVERY_S = 0.1
_starting = threading.Lock()


@dataclass(frozen=True)
class JobState:
    status: Literal["new", "running", "done", "failed", "cancelled", "interrupted"]
    task: str = "Starting"
    done: int = 0
    total: int = 0
    message: str = ""


class Job:
    """A job is named by its folder. Its work stores its own result."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def start(self, work: Callable[[Progress], object]) -> None:
        """Run picklable work, unless it is running or done."""
        with _starting:
            if self.state().status in ("running", "done"):
                return
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / "state.json").unlink(missing_ok=True)
            # Forking a process whose BLAS threads have run can hang, and Windows can't fork.
            process = multiprocessing.get_context("spawn").Process(target=self._run, args=(work,))
            process.start()
            owner = [process.pid, psutil.Process(process.pid).create_time()]
            write_whole(self.folder / "process.json", json.dumps(owner).encode())

    def state(self) -> JobState:
        # Looked at first: a job that ends between the two looks has then written its last state.
        alive = self._process() is not None
        try:
            state = JobState(**json.loads((self.folder / "state.json").read_bytes()))
        except FileNotFoundError:
            state = JobState("running" if (self.folder / "process.json").exists() else "new")
        if state.status == "running" and not alive:
            return replace(
                state, status="interrupted", message="The job stopped before it finished."
            )
        return state

    def cancel(self) -> None:
        if self.state().status == "running" and (process := self._process()):
            end_process_tree(process)
            self._record(JobState("cancelled", message="The job was cancelled."))

    def _process(self) -> psutil.Process | None:
        multiprocessing.active_children()  # Reaps those that have ended.
        with suppress(FileNotFoundError, psutil.Error):
            pid, created = json.loads((self.folder / "process.json").read_bytes())
            process = psutil.Process(pid)
            # A process number can be reused.
            if (
                abs(process.create_time() - created) < 2
                and process.status() != psutil.STATUS_ZOMBIE
            ):
                return process
        return None

    def _record(self, state: JobState) -> None:
        write_whole(self.folder / "state.json", json.dumps(asdict(state)).encode())

    def _run(self, work: Callable[[Progress], object]) -> None:
        last_report = 0.0

        def progress(task: str, done: int, total: int) -> None:
            nonlocal last_report
            if time.monotonic() - last_report > _REPORT_EVERY_S or done == total:
                last_report = time.monotonic()
                # Windows refuses to replace a file while the page is reading it.
                with suppress(PermissionError):
                    self._record(JobState("running", task, done, total))

        try:
            work(progress)
        except (InputError, OSError) as problem:
            self._record(JobState("failed", message=str(problem)))
        except Exception as fault:
            traceback.print_exc()
            message = f"The job failed with {type(fault).__name__}. The server's log has details."
            self._record(JobState("failed", message=message))
        else:
            self._record(JobState("done"))


def end_process_tree(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
                while member.is_running() and member.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.005)


def end_own_jobs() -> None:
    for child in multiprocessing.active_children():
        end_process_tree(psutil.Process(child.pid))

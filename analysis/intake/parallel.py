"""Running an import's slow steps on all cores, so that an interrupted import can resume."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from analysis.data.progress import Progress, unreported
from analysis.intake.seal import Seal
from analysis.methods.threads import threads_for

T = TypeVar("T")
# Workers take about a second to start, which less work than this doesn't repay.
WORTH_WORKERS_S = 3.0


@dataclass(frozen=True)
class Runner:
    """With `checkpoints`, a folder, each finished batch is kept there and not computed again."""

    progress: Progress = unreported
    checkpoints: Path | None = None
    parallel: bool = False

    def map(
        self, task: str, work: Callable[..., T], calls: Sequence[tuple[Any, ...]], batch: int
    ) -> Iterator[T]:
        """The results of `work(*call)`, in order."""
        from joblib import Parallel, delayed

        batches = (
            delayed(_run_batch)(work, calls[i : i + batch], self.checkpoints)
            for i in range(0, len(calls), batch)
        )
        workers = Parallel(-1 if self.parallel else 1, return_as="generator", max_nbytes=None)
        done = 0
        self.progress(task, done, len(calls))
        try:
            for results in workers(batches):
                done += len(results)
                self.progress(task, done, len(calls))
                yield from results
        except BrokenExecutor as problem:
            raise ChildProcessError(
                f"A worker process was killed or crashed at '{task}', perhaps for lack of memory. "
                "Nothing is lost: try again."
            ) from problem


def _run_batch(
    work: Callable[..., T], calls: Sequence[tuple[Any, ...]], checkpoints: Path | None
) -> list[T]:
    if checkpoints is None:
        with threads_for(0):
            return [work(*call) for call in calls]
    import joblib

    # joblib.Memory would load a damaged file as long as it parses.
    name = joblib.hash((work, calls))
    seal, path = Seal(checkpoints, name), checkpoints / name
    with suppress(OSError), path.open("rb") as stream:
        if (kept := seal.load(stream)) is not None:
            return list(kept)
    results = _run_batch(work, calls, None)
    # A full disk costs the checkpoint, not the work.
    with suppress(OSError):
        checkpoints.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as stream:
            seal.dump(results, stream)
    return results

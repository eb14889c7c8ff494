"""Running an import's slow steps on all cores, so that an interrupted import can resume."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from analysis.data.progress import Progress, unreported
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
        from joblib import Memory, Parallel, delayed

        run = Memory(self.checkpoints, verbose=0).cache(_run_batch)
        batches = (delayed(run)(work, calls[i : i + batch]) for i in range(0, len(calls), batch))
        workers = Parallel(-1 if self.parallel else 1, return_as="generator", max_nbytes=None)
        done = 0
        self.progress(task, done, len(calls))
        for results in workers(batches):
            done += len(results)
            self.progress(task, done, len(calls))
            yield from results


def _run_batch(work: Callable[..., T], calls: Sequence[tuple[Any, ...]]) -> list[T]:
    with threads_for(0):
        return [work(*call) for call in calls]

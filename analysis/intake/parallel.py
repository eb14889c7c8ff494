"""Running slow loops on all cores or on a cluster, so that an interrupted one can resume."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from analysis.data.progress import Progress, unreported
from analysis.intake.scheduler import scheduler
from analysis.intake.seal import Seal
from analysis.methods.threads import threads_for

T = TypeVar("T")
# Workers take about a second to start, which less work than this doesn't repay.
WORTH_WORKERS_S = 3.0
Call = tuple[Any, ...]


@dataclass(frozen=True)
class Runner:
    """With `checkpoints`, a folder, each finished batch is kept there and not computed again.

    Where a scheduler is set, batches go to its cluster, unless they must stay `local`. A cluster
    needn't see this machine's disk, so work that opens files is local, or has a `load` step.
    """

    progress: Progress = unreported
    checkpoints: Path | None = None
    parallel: bool = False
    local: bool = False

    def map(
        self,
        task: str,
        work: Callable[..., T],
        calls: Sequence[Call],
        batch: int,
        load: Callable[..., Call] | None = None,
    ) -> Iterator[T]:
        """The results of `work(*call)`, or of `work(*load(*call))`, in order."""
        address = "" if self.local else scheduler()
        task += f", on the cluster at {address}" if address else ""
        self.progress(task, done := 0, len(calls))
        batches = [calls[i : i + batch] for i in range(0, len(calls), batch)]
        folder = self.checkpoints
        files = [_Checkpoint(folder, work, own) if folder else None for own in batches]
        kept = [file.load() if file else None for file in files]
        waiting = [own for own, results in zip(batches, kept, strict=True) if results is None]
        with closing(self._computed(task, work, waiting, load, address)) as computed:
            for file, results in zip(files, kept, strict=True):
                if results is None:
                    results = next(computed)
                    if file:
                        file.save(results)
                self.progress(task, done := done + len(results), len(calls))
                yield from results
            next(computed, None)

    def _computed(
        self,
        task: str,
        work: Callable[..., T],
        batches: list[Sequence[Call]],
        load: Callable[..., Call] | None,
        address: str,
    ) -> Generator[list[T], None, None]:
        from joblib import Parallel, delayed

        from analysis.intake.cluster import workers_at

        if address and batches:
            with workers_at(address) as workers:
                yield from workers(delayed(_run_batch)(work, _loaded(b, load)) for b in batches)
            return
        workers = Parallel(-1 if self.parallel else 1, return_as="generator", max_nbytes=None)
        try:
            yield from workers(delayed(_run_batch)(work, own, load) for own in batches)
        except BrokenExecutor as problem:
            raise ChildProcessError(
                f"A worker process was killed or crashed at '{task}', perhaps for lack of memory. "
                "Nothing is lost: try again."
            ) from problem


def _loaded(calls: Sequence[Call], load: Callable[..., Call] | None) -> list[Call]:
    return [load(*call) if load else call for call in calls]


def _run_batch(
    work: Callable[..., T], calls: Sequence[Call], load: Callable[..., Call] | None = None
) -> list[T]:
    with threads_for(0):
        return [work(*(load(*call) if load else call)) for call in calls]


class _Checkpoint:
    """joblib.Memory would load a damaged file as long as it parses."""

    def __init__(self, folder: Path, work: Callable[..., Any], calls: Sequence[Call]) -> None:
        import joblib

        name = joblib.hash((work, calls))
        self._seal, self._path = Seal(folder, name), folder / name

    def load(self) -> Any:
        with suppress(OSError), self._path.open("rb") as stream:
            return self._seal.load(stream)
        return None

    def save(self, results: list[Any]) -> None:
        # A full disk costs the checkpoint, not the work.
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("wb") as stream:
                self._seal.dump(results, stream)

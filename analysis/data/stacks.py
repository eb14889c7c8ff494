"""Going through a cohort's shapes a few at a time, so that no step holds a copy of them all."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Floats, Ints

# As float64, this many values stay in the processor's cache.
_CACHED_VALUES = 2**18
_KEPT_VALUES = 25_000_000


@dataclass(frozen=True)
class Joined:
    """Stands for the array (n, n_vertices, 3) of some `rows` of each stack, end to end."""

    stacks: Sequence[Floats]
    rows: Sequence[Ints]

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.rows[0]), sum(stack.shape[1] for stack in self.stacks), 3

    def __getitem__(self, batch: slice) -> Floats:
        parts = [stack[rows[batch]] for stack, rows in zip(self.stacks, self.rows, strict=True)]
        return np.concatenate(parts, axis=1)


Stack = Floats | Joined


def slices(count: int, each: int, values: int = _CACHED_VALUES) -> list[slice]:
    """Batches of about so many values, of `count` rows that hold `each`."""
    step = max(1, values // (each or 1))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def rereadable(
    read: Callable[[slice], Floats], count: int, each: int, values: int = 4 * _CACHED_VALUES
) -> Callable[[], Iterable[tuple[slice, Floats]]]:
    """For several passes over batches. A small cohort is read once, and kept as one batch."""
    if count * each <= _KEPT_VALUES:
        whole = [(slice(0, count), read(slice(0, count)))]
        return lambda: whole
    return lambda: ((rows, read(rows)) for rows in slices(count, each, values))

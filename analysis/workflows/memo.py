"""Keeping a study's slow intermediate results, so that each is computed once."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from analysis.data.study import Study

T = TypeVar("T")


class Memo:
    """The few values last asked for. A key must name everything that its value depends on."""

    def __init__(self, capacity: int = 4) -> None:
        self._capacity = capacity
        self._values: OrderedDict[str, Any] = OrderedDict()
        # Held while computing, so that simultaneous requests for a value share the work.
        self._lock = threading.RLock()

    def get(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        with self._lock:
            value: T = self._values[key] if key in self._values else self._miss(key, kind, compute)
            self._values[key] = value
            self._values.move_to_end(key)
            if len(self._values) > self._capacity:
                self._values.popitem(last=False)
            return value

    def _miss(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        return compute()


_memos: WeakKeyDictionary[Study, Memo] = WeakKeyDictionary()


def memo_of(study: Study) -> Memo:
    """The study's memo, which lives as long as the study does."""
    return _memos.setdefault(study, Memo())


def use_memo(study: Study, memo: Memo) -> None:
    _memos[study] = memo

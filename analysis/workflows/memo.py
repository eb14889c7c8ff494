"""Keeping a study's slow intermediate results, so that each is computed once."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

from analysis.data.study import Study

T = TypeVar("T")
_ABSENT: Any = object()
_turns: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
_registering = threading.Lock()


def turn_for(key: Hashable) -> AbstractContextManager[Any]:
    """A lock to hold while computing a value, so that simultaneous requests share the work."""
    with _registering:
        turn: AbstractContextManager[Any] = _turns.setdefault(key, threading.RLock())
        return turn


class Memo:
    """The few values last asked for. A key must name everything that its value depends on."""

    def __init__(self, capacity: int = 4) -> None:
        self._capacity = capacity
        self._values: OrderedDict[str, Any] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        with turn_for((self, key)):
            value: T = self._values.get(key, _ABSENT)
            if value is _ABSENT:
                value = self._miss(key, kind, compute)
            with self._lock:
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

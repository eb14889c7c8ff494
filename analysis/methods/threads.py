"""Running small linear algebra on one thread."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_SMALL_VALUES = 500_000
_lock = threading.Lock()
_limits = ExitStack()
_users = 0


@contextmanager
def threads_for(values: int) -> Iterator[None]:
    """Suit BLAS to matrices of this many values.

    On small ones its threads gain nothing, and wait for each other whenever a core is busy. The
    limit is the whole process's, so it is lifted only when its last user leaves.
    """
    global _users
    if values > _SMALL_VALUES:
        yield
        return
    with _lock:
        if not _users:
            _limits.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()

"""Running compiled code on a user's files in a process of its own, where it can do no harm.

VTK, libigl and calamine can crash, hang or take all memory on a damaged file, and print its lines.
A helper process serves call after call, and ends with its parent. It is no multiprocessing child,
which would run the user's script again.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar, cast

import psutil

from analysis.data.logs import RelayedError, without_values
from analysis.errors import InputError

T = TypeVar("T")
# What a file may cost its parser: this much, and so much more for each of its bytes.
_BYTES, _BYTES_A_BYTE = 400e6, 200
_CPU_SECONDS, _CPU_SECONDS_A_BYTE = 20, 5e-6
_LOOK_EVERY_S = 0.02
_START = "import pickle,sys; i=sys.stdin.buffer; sys.path[:]=pickle.load(i); pickle.load(i)()"


class Allowance(NamedTuple):
    """Time is the processor's, so that a slow disk or a busy machine refuses nothing."""

    memory_bytes: float
    seconds: float


class StoppedError(InputError):
    """The message is worded to follow a file's name."""


class Helper:
    """Its process starts at the first call, and again after a crash. Calls take turns."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        # By process, because a forked one must not share its parent's.
        self._children: dict[int, _Child] = {}
        atexit.register(self._end)

    def call(self, work: Callable[[], T], allowance: Allowance) -> T:
        """The result of picklable work, or its error, or a StoppedError."""
        with self._turn:
            child = self._children.pop(os.getpid(), None)
            if child is None or child.has_ended:
                child = _Child()
            try:
                value, problem = child.call(work, allowance)
            except BaseException:
                # After Ctrl+C too, or the next call would get this one's reply.
                child.end()
                raise
            self._children[os.getpid()] = child
        if problem:
            raise problem
        return cast(T, value)

    def _end(self) -> None:
        if child := self._children.pop(os.getpid(), None):
            child.end()


_parser = Helper()


def isolated(parse: Callable[[Path], T], path: Path) -> T:
    """`parse(path)`, within what a file of its size may cost."""
    size = path.stat().st_size
    allowance = Allowance(_BYTES + _BYTES_A_BYTE * size, _CPU_SECONDS + _CPU_SECONDS_A_BYTE * size)
    return _parser.call(partial(parse, path.absolute()), allowance)


class _Child:
    def __init__(self) -> None:
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        self._requests = cast(IO[bytes], self._popen.stdin)
        self._replies = cast(IO[bytes], self._popen.stdout)
        pickle.dump(list(map(os.path.abspath, sys.path)), self._requests)
        # On Windows the child is only a launcher, so the helper says who it is.
        self._process = psutil.Process(self._exchange(_serve))

    @property
    def has_ended(self) -> bool:
        return self._popen.poll() is not None

    def call(self, work: Callable[[], Any], allowance: Allowance) -> Any:
        finished = threading.Event()
        self._cause = "is damaged: it crashed the library that handles it"
        threading.Thread(target=self._watch, args=(finished, allowance), daemon=True).start()
        try:
            return self._exchange(work)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise StoppedError(self._cause) from None
        finally:
            finished.set()

    def end(self) -> None:
        with suppress(psutil.Error):
            self._process.kill()
        with suppress(OSError), self._popen:
            pass

    def _exchange(self, request: object) -> Any:
        pickle.dump(request, self._requests)
        self._requests.flush()
        return pickle.load(self._replies)

    def _watch(self, finished: threading.Event, allowance: Allowance) -> None:
        if finished.wait(_LOOK_EVERY_S):
            return
        with suppress(psutil.Error):
            before = self._used()
            while not finished.wait(_LOOK_EVERY_S):
                rows = zip(self._used(), before, allowance, strict=True)
                if any(now - then > most for now, then, most in rows):
                    self._cause = "is damaged: it takes far more memory or time than its size needs"
                    self._process.kill()

    def _used(self) -> Allowance:
        return Allowance(self._process.memory_info().rss, sum(self._process.cpu_times()[:2]))


def _serve() -> None:
    # What a library prints must not get among the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    reply: Any = os.getpid()
    while True:
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()
        work = pickle.load(sys.stdin.buffer)
        try:
            reply = work(), None
        except (InputError, OSError, MemoryError, ImportError) as problem:
            reply = None, problem
        except Exception as fault:
            # A library's own errors don't all survive pickling, and no traceback does.
            reply = None, RelayedError(without_values(fault))

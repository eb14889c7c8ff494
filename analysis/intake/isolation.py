"""Running a native parser in a process of its own, where a bad file can do no harm.

VTK, libigl and calamine can crash, hang or take all memory on a damaged file, and print its lines.
One process serves all files, and ends with its parent. It is no multiprocessing child, which would
run the user's script again.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import psutil

from analysis.errors import InputError

T = TypeVar("T")
# What a file may cost: this much, and so much more for each of its bytes.
_BYTES, _BYTES_A_BYTE = 400e6, 200
_CPU_SECONDS, _CPU_SECONDS_A_BYTE = 20, 5e-6
_LOOK_EVERY_S = 0.02
_START = "import pickle,sys; i=sys.stdin.buffer; sys.path[:]=pickle.load(i); pickle.load(i)()"


class ParserStoppedError(InputError):
    """The message is worded to follow the file's name."""


class _Parser:
    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        self._requests = cast(IO[bytes], self._child.stdin)
        self._replies = cast(IO[bytes], self._child.stdout)
        pickle.dump(list(map(os.path.abspath, sys.path)), self._requests)
        # On Windows the child is only a launcher, so the parser says who it is.
        self._process = psutil.Process(self._exchange(_serve))

    @property
    def has_ended(self) -> bool:
        return self._child.poll() is not None

    def parse(self, parse: Callable[[Path], Any], path: Path) -> tuple[Any, BaseException | None]:
        finished, size = threading.Event(), path.stat().st_size
        self._cause = "is damaged: it crashed the library that reads its format"
        threading.Thread(target=self._watch, args=(finished, size), daemon=True).start()
        try:
            return cast(tuple[Any, Any], self._exchange((parse, path)))
        except (EOFError, OSError, pickle.UnpicklingError):
            raise ParserStoppedError(self._cause) from None
        finally:
            finished.set()

    def end(self) -> None:
        with suppress(psutil.Error):
            self._process.kill()
        with suppress(OSError), self._child:
            pass

    def _exchange(self, request: object) -> Any:
        pickle.dump(request, self._requests)
        self._requests.flush()
        return pickle.load(self._replies)

    def _watch(self, finished: threading.Event, size: int) -> None:
        if finished.wait(_LOOK_EVERY_S):
            return
        with suppress(psutil.Error):
            most_bytes = self._process.memory_info().rss + _BYTES + _BYTES_A_BYTE * size
            # Counted in processor time, so that a slow disk or a busy machine refuses nothing.
            most_seconds = self._seconds() + _CPU_SECONDS + _CPU_SECONDS_A_BYTE * size
            while not finished.wait(_LOOK_EVERY_S):
                if self._process.memory_info().rss > most_bytes or self._seconds() > most_seconds:
                    self._cause = "is damaged: it takes far more memory or time than its size needs"
                    self._process.kill()

    def _seconds(self) -> float:
        return sum(self._process.cpu_times()[:2])


_turn = threading.Lock()
_parsers: dict[int, _Parser] = {}
"""By process, because a forked one must not share its parent's."""


def isolated(parse: Callable[[Path], T], path: Path) -> T:
    """`parse(path)`, or a ParserStoppedError. `parse` must be importable."""
    with _turn:
        parser = _parsers.pop(os.getpid(), None)
        if parser is None or parser.has_ended:
            parser = _Parser()
        try:
            value, problem = parser.parse(parse, path.absolute())
        except BaseException:
            # After Ctrl+C too, or the next file would get this one's reply.
            parser.end()
            raise
        _parsers[os.getpid()] = parser
    if problem:
        raise problem
    return cast(T, value)


@atexit.register
def _end_parser() -> None:
    if parser := _parsers.pop(os.getpid(), None):
        parser.end()


def _serve() -> None:
    # What a library prints must not get among the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    reply: Any = os.getpid()
    while True:
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()
        parse, path = pickle.load(sys.stdin.buffer)
        try:
            reply = parse(path), None
        except (InputError, OSError, MemoryError, ImportError) as problem:
            reply = None, problem
        except Exception as problem:
            # A library's own errors don't all survive pickling.
            reply = None, ValueError(repr(problem))

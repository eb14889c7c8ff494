"""Logging where a fault happened, but not its message, which may quote a patient's values."""

import logging
import traceback
from typing import Any


class RelayedError(RuntimeError):
    """A fault in another process. Its message is that fault's `without_values`."""


def without_values(fault: BaseException) -> str:
    """The traceback of a fault and its causes, with each one's type in place of its message."""
    parts: list[str] = []
    link: traceback.TracebackException | None = traceback.TracebackException.from_exception(fault)
    cause: Any = fault
    while link:
        code = f" (errno {cause.errno})" if isinstance(cause, OSError) else ""
        parts.insert(0, f"Traceback:\n{''.join(link.stack.format())}{type(cause).__name__}{code}")
        if isinstance(cause, RelayedError):
            parts.insert(0, str(cause))
        link, cause = link.__cause__ or link.__context__, cause.__cause__ or cause.__context__
    return "\n".join(parts)


def keep_values_out_of_logs() -> None:
    """For the whole process, since Flask, waitress and the cache log faults too."""
    logging.setLogRecordFactory(_Record)


class _Record(logging.LogRecord):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.exc_info and self.exc_info[1]:
            self.exc_text, self.exc_info = without_values(self.exc_info[1]), None

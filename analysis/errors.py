"""The one error that users see, and the wording that its messages share."""

from collections.abc import Iterable

CUT_OFF = "is damaged or cut off"


class InputError(ValueError):
    """A problem that the user can fix. Its message says what, where and what to do."""


def listing(names: Iterable[object], most: int = 6) -> str:
    """Join names as prose: "a, b and c", or "a, b and 7 more"."""
    words = [str(name) for name in names]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

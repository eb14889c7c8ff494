"""How slow work tells its caller where it stands."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how many steps are finished, and how many there are."""


def unreported(task: str, done: int, total: int) -> None:
    """The progress callback of a caller who doesn't watch."""

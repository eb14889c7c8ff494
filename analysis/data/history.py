"""The settings that a study has been analysed under. Live toggling invites fishing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from analysis.data.study import Exclusion


@dataclass(frozen=True)
class Tried:
    """One question under one set of settings and exclusions.

    Attributes
    ----------
    at
        When it was first asked, in UTC.
    look
        How the page showed it when it was named: its view, camera and colours.
    """

    question: str
    settings: dict[str, Any]
    study_version: str
    withheld: tuple[Exclusion, ...]
    at: str
    name: str = ""
    primary: bool = False
    look: str = ""

    def is_of(self, question: str, settings: dict[str, Any], study_version: str) -> bool:
        return (self.question, self.settings, self.study_version) == (
            question,
            settings,
            study_version,
        )


def tries(history: Sequence[Tried], question: str | None = None) -> int:
    """How many settings were tried. Looking at one subject tries nothing."""
    return sum(
        own.question == question if question else own.question not in ("patient", "slices")
        for own in history
    )

"""Statistical shape analysis of organs, with confounders.

Each name is imported when first used, so that the command starts quickly.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cohortshape.api import *  # noqa: F403

__all__ = [  # noqa: F405
    "ImportSpec",
    "InputError",
    "ModeResult",
    "ModeSpec",
    "StressSpec",
    "Study",
    "Workspace",
    "agreement",
    "balance",
    "certainty",
    "confounder_patterns",
    "embedding",
    "figures",
    "measure",
    "model_choice",
    "quality",
    "read_study",
    "run",
    "side_by_side",
    "simulate_athletes",
    "stress",
    "write_report",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cohortshape import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__

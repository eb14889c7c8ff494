"""Statistical shape analysis of organs, with confounders.

Each name is imported when first used, so that the command starts quickly.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cohortshape.api import *  # noqa: F403

__all__ = [  # noqa: F405
    "CompareSpec",
    "ImportSpec",
    "InputError",
    "ModeResult",
    "ModeSpec",
    "OutlierSpec",
    "PatientSpec",
    "RadiomicsSpec",
    "RepeatabilitySpec",
    "SliceSpec",
    "StressSpec",
    "Study",
    "Workspace",
    "agreement",
    "balance",
    "certainty",
    "close_up",
    "compare",
    "confounder_patterns",
    "embedding",
    "export",
    "figures",
    "index_distribution",
    "measure",
    "model_choice",
    "outliers",
    "patient",
    "quality",
    "radiomics",
    "read_patient",
    "read_study",
    "repeatability",
    "rerun",
    "run",
    "side_by_side",
    "simulate_abdomens",
    "simulate_athletes",
    "simulate_infarcts",
    "simulate_radiomics",
    "stress",
    "texture_slice",
    "use_scheduler",
    "write_cohort",
    "write_report",
    "write_shapes",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cohortshape import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__

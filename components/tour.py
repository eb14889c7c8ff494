"""The confounding story in five steps, on the athletes demo. assets/present.js steps through it."""

from components.widgets import address

_CONFOUNDERS = ["age", "bsa", "sex"]
STEPS: list[tuple[str, str, str, dict[str, object]]] = [
    (
        "The groups differ in more than sport",
        "These simulated athletes are leaner than their controls, "
        "and a smaller body has a smaller heart.",
        "lab",
        {"view": "balance"},
    ),
    (
        "Ignore that, and the heart seems to lose muscle",
        "The mode on the left has learnt body size too: towards the athletes, its LV mass falls.",
        "explore",
        {"adjustment": "none"},
    ),
    (
        "Allow for it, and the athlete's heart appears",
        "At equal age, body surface area and sex, the ventricles are both larger and "
        "heavier, as was planted.",
        "explore",
        {"adjustment": "covariate"},
    ),
    (
        "It matters that you adjust, more than how",
        "Covariates and deflation find nearly the same mode. The unadjusted one stands apart.",
        "lab",
        {"view": "side_by_side"},
    ),
    (
        "An adjusted mode withstands a worse cohort",
        "Here the controls are thinned out on purpose, keeping the heaviest. "
        "The adjusted modes change least.",
        "lab",
        {"view": "stress", "bias_on": "bmi"},
    ),
]


def tour(study: str) -> list[dict[str, str]]:
    return [
        {
            "name": name,
            "words": words,
            "address": address(
                page, study=study, outcome="group", confounders=_CONFOUNDERS, **settings
            ),
        }
        for name, words, page, settings in STEPS
    ]

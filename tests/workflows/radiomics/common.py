import json
from dataclasses import replace

import plotly.graph_objects as go

from analysis.workflows.radiomics.spec import RadiomicsSpec

CONFOUNDERS = ("age", "bmi", "bsa", "pressure")
SMALL = RadiomicsSpec(
    "group",
    approaches=("original", "dafit_icc2"),
    selectors="full",
    classifiers=("ridge", "lasso"),
    permutations=199,
)
LEAST = replace(SMALL, approaches="original", classifiers="linear")
WHOLE = replace(SMALL, confounders=CONFOUNDERS, region_sets="both", repeats=2, folds=3)


def with_features(study, change):
    changed = [change(own) for own in study.features]
    return replace(study, features=tuple(replace(own, digest="") for own in changed if own))


def drawable(shown):
    json.dumps(shown.to_dict(), allow_nan=False)
    return [go.Figure(panel.figure) for panel in shown.panels.values() if panel.figure]

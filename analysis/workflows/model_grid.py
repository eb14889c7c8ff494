"""The grid of models that a user may pick from, and how much picking flatters the result."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import get_args

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.choices import Recipe, Reducer
from analysis.methods.statistics.validation import optimism
from analysis.workflows.refits import Fitting
from analysis.workflows.setting import ADJUSTMENTS, Setting

SIZES: list[tuple[Reducer, int, int]] = [
    *(("pca", count, 0) for count in (1, 3, 5, 10, 20)),
    *(("pls", 0, count) for count in (1, 2, 3, 5)),
    *(("pca_pls", first, second) for first, second in product((10, 20, 40), (2, 3, 5))),
    *((name, 0, 0) for name in get_args(Reducer) if name not in ("pca", "pls", "pca_pls")),
]


@dataclass(frozen=True)
class ModelGrid:
    """`predictions` has a row for each size and, within it, each adjustment."""

    recipes: list[Recipe]
    predictions: Floats
    loss_optimism: float
    auc_optimism: float


def model_grid(setting: Setting) -> ModelGrid:
    sample, base = setting.sample, setting.spec.recipe
    recipes = [
        replace(base, reducer=reducer, pca_components=first, pls_components=second, adjustment=how)
        for (reducer, first, second), how in product(SIZES, ADJUSTMENTS)
        if reducer in setting.reducers
    ]
    folds, predictions = setting.folds(), np.empty((len(recipes), len(sample.ids)))
    tests = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    trains = [np.flatnonzero(folds != fold) for fold in np.unique(folds)]
    # The recipes share most of their work.
    found = setting.fitting.refit(
        "Validating the grid", partial(_predict_the_rest, recipes), trains, len(recipes) // 4
    )
    predictions[:, np.concatenate(tests)] = np.hstack(found)
    flattery = optimism(sample.values, predictions, setting.random(2))
    return ModelGrid(recipes, predictions, *flattery)


def _predict_the_rest(recipes: list[Recipe], fitting: Fitting, train: Ints) -> Floats:
    unseen = [np.delete(own, train, axis=0) for own in (fitting.shapes, fitting.design)]
    return np.array([model.predict(*unseen) for model in map(fitting.training(train).fit, recipes)])

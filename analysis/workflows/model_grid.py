"""The grid of models that a user may pick from, and how much picking flatters the result."""

from dataclasses import dataclass, replace
from itertools import product

from analysis.data.arrays import Floats
from analysis.data.choices import Recipe, Reducer
from analysis.methods.statistics.validation import cross_validate, optimism
from analysis.workflows.setting import ADJUSTMENTS, Setting

SIZES: list[tuple[Reducer, int, int]] = [
    *(("pca", count, 0) for count in (1, 3, 5, 10, 20)),
    *(("pls", 0, count) for count in (1, 2, 3, 5)),
    *(("pca_pls", first, second) for first, second in product((10, 20, 40), (2, 3, 5))),
    ("lda", 0, 0),
    ("imca", 0, 0),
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
    held_out = cross_validate(
        setting.shapes, sample.design, sample.values, recipes, setting.folds()
    )
    flattery = optimism(sample.values, held_out.predictions, setting.random(2))
    return ModelGrid(recipes, held_out.predictions, *flattery)

"""Does the choice of model matter? The modes' similarity, and held-out loss over a grid."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats
from analysis.data.choices import Recipe
from analysis.data.study import Study
from analysis.methods.statistics.resampling import similarities
from analysis.workflows.mode_result import Performance, performance
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.model_grid import model_grid
from analysis.workflows.result import Result, answers
from analysis.workflows.setting import Setting


@dataclass(frozen=True)
class Cell:
    """`held_out` ranks the cells; `corrected` is what to report for one that was picked."""

    recipe: Recipe
    loss: float
    held_out: Performance
    corrected: Performance


@dataclass(frozen=True, repr=False)
class ModelChoice(Result):
    """`similarity` has a row and a column for each of `strategies`: a reducer and an adjustment."""

    spec: ModeSpec
    cells: list[Cell]
    strategies: list[tuple[str, str]]
    similarity: Floats

    @property
    def best(self) -> Cell:
        return min(self.cells, key=lambda cell: cell.loss)

    @property
    def table(self) -> pd.DataFrame:
        return pd.json_normalize(list(map(_plain, self.cells)), sep="_").set_index("reducer")

    def to_dict(self) -> dict[str, Any]:
        names = [" ".join(strategy) for strategy in self.strategies]
        similarity = pd.DataFrame(self.similarity, names, names).to_dict()
        return {
            "best": _plain(self.best),
            "grid": list(map(_plain, self.cells)),
            "similarity": similarity,
        }


@answers
def model_choice(study: Study, spec: ModeSpec) -> ModelChoice:
    setting = Setting(study, spec)
    values, strategies = setting.sample.values, setting.every_strategy(setting.reducers)
    with setting.threads():
        grid, training = model_grid(setting), setting.training()
        weights = np.array([training.fit(recipe).weights for recipe in strategies.values()])
    cells = []
    for recipe, predictions in zip(grid.recipes, grid.predictions, strict=True):
        own = performance(values, predictions)
        corrected = performance(values, predictions, grid.loss_optimism, grid.auc_optimism)
        cells.append(Cell(recipe, own.loss, own, corrected))
    return ModelChoice(
        spec,
        cells,
        [(r, a) for r, a in strategies],
        similarities(setting.reference, weights, weights),
    )


def _plain(cell: Cell) -> dict[str, Any]:
    recipe = cell.recipe
    settings = {
        key: getattr(recipe, key) or None
        for key in ("reducer", "pca_components", "pls_components", "adjustment")
    }
    return settings | {"held_out": cell.held_out.to_dict(), "corrected": cell.corrected.to_dict()}

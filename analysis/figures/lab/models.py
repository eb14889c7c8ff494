"""The grid of models, the modes' similarity, and the non-linear embedding."""

from itertools import combinations
from typing import Any

import numpy as np

from analysis.data.choices import REDUCER_LABELS, Recipe
from analysis.figures.panels import Panel, Presentation, heat_map
from analysis.figures.theme import (
    SIGNED_SCALE,
    as_text,
    axis,
    colour_scale,
    layout,
)
from analysis.figures.wording import METRICS, variable
from analysis.workflows.lab.embedding import Embedding
from analysis.workflows.lab.models import ModelChoice
from analysis.workflows.mode_result import Performance
from analysis.workflows.setting import ADJUSTMENTS


def present_models(found: ModelChoice) -> Presentation:
    cells, best, width = found.cells, found.best, len(ADJUSTMENTS)
    metric = "log_loss" if best.held_out.r2 is None else "r2"
    values = np.reshape([cell.held_out.to_dict()[metric] for cell in cells], (-1, width))
    grid = heat_map(
        values,
        [how.capitalize() for how in ADJUSTMENTS],
        [_size(cell.recipe) for cell in cells[::width]],
        3,
    )
    grid["data"][0] |= {
        "reversescale": metric == "log_loss",
        "customdata": np.arange(len(cells)).reshape(-1, width).tolist(),
    }
    choices = [
        {
            key: getattr(cell.recipe, key) or None
            for key in ("reducer", "adjustment", "pca_components", "pls_components")
        }
        | {"picked": "true"}
        for cell in cells
    ]
    names = [f"{REDUCER_LABELS[reducer]}, {how}" for reducer, how in found.strategies]
    pairs = list(combinations(enumerate(found.strategies), 2))
    across = [
        np.median([found.similarity[i, j] for (i, a), (j, b) in pairs if holds(a, b)])
        for holds in (lambda a, b: a[1] == b[1], lambda a, b: a[0] == b[0] and a[1] == "none")
    ]
    finding = (
        f"The best model is {_size(best.recipe)} with adjustment '{best.recipe.adjustment}'. "
        "Allowing "
        f"for having picked it, it has {_figures(best.corrected)} (uncorrected: "
        f"{_figures(best.held_out)}). "
        f"Modes have a median similarity of {across[0]:.2f} between reducers, and {across[1]:.2f} "
        "between unadjusted and adjusted."
    )
    panels = {
        "model_choice": Panel(
            f"Held-out {METRICS[metric].replace('Log', 'log')}",
            "Darker is better. Click a cell to explore that model.",
            grid,
            height=560,
            wide=True,
            choices=choices,
        ),
        "similarity": Panel(
            "Similarity of the modes",
            "The correlation of their scores on the whole cohort, deflated within groups.",
            heat_map(found.similarity, names, names, 2),
            height=640,
            wide=True,
        ),
    }
    return Presentation(finding, panels)


def present_embedding(found: Embedding) -> Presentation:
    name = variable(found.strongest)
    panels = {}
    for kind, points in found.points.items():
        marker: dict[str, Any] = {
            "color": found.strongest_values.round(3).tolist(),
            "colorscale": colour_scale(SIGNED_SCALE),
            "cmid": 0,
            "size": 8 if len(points) < 400 else 5,
            "line": {"color": "#778090", "width": 0.5},
            "colorbar": {
                "title": {"text": as_text(f"{name} (SD)"), "side": "right"},
                "thickness": 10,
                "outlinewidth": 0,
            },
        }
        if found.values.dtype == bool:
            marker["symbol"] = np.where(found.values, "diamond", "circle").tolist()
        trace = {
            "type": "scatter",
            "mode": "markers",
            "x": points[:, 0].tolist(),
            "y": points[:, 1].tolist(),
            "marker": marker,
            "hoverinfo": "skip",
        }
        axes = {"xaxis": axis("Isomap 1 (mm)"), "yaxis": axis("Isomap 2 (mm)")}
        shapes = " Diamonds are cases." if found.values.dtype == bool else ""
        panels[kind.replace(" ", "_")] = Panel(
            f"Shapes {kind}",
            f"Coloured by {name}.{shapes}",
            {"data": [trace], "layout": layout(**axes)},
            height=420,
        )
    before, after = found.explained.values()
    finding = (
        f"In a non-linear embedding of {len(found.ids):,} subjects, the confounders explain "
        f"{before:.0%} of the layout as the shapes are, and {after:.0%} after deflation."
    )
    return Presentation(
        finding, panels, ["An embedding gives scores only; it can't be turned back into shapes."]
    )


def _size(recipe: Recipe) -> str:
    parts = {"PCA": recipe.pca_components, "PLS": recipe.pls_components}
    return (
        " + ".join(f"{name} {count}" for name, count in parts.items() if count)
        or recipe.reducer.upper()
    )


def _figures(own: Performance) -> str:
    return ", ".join(
        f"{METRICS[name].replace('Log', 'log')} {value:.3f}"
        for name, value in own.to_dict().items()
    )

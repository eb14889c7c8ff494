"""The permutation test, and what the features add to the confounders."""

from typing import Any

from analysis.errors import listing
from analysis.figures.panels import LEGEND, Panel
from analysis.figures.radiomics.labels import APPROACHES, shortened
from analysis.figures.theme import INK, SERIES, as_text, axis, layout
from analysis.figures.wording import variable
from analysis.workflows.radiomics.result import Partition, RadiomicsResult

_PARTS = {
    "confounders_only": ("Confounders", SERIES[5]),
    "shared": ("Shared", SERIES[-1]),
    "predictions_only": ("Features", SERIES[1]),
}
_REFITS = {
    "kernels": (
        "Best held-out correlation",
        "For each shuffle, linear and radial ridge models are refitted under every approach and "
        "selector, and the best is picked. It tests whether the features differ between the "
        "groups, not the headline model.",
    ),
    "grid": (
        "Best held-out AUC",
        "For each shuffle, the whole grid is refitted on the first repeat's folds, and the best "
        "model is picked.",
    ),
}


def p_words(value: float) -> str:
    return f"p = {value:.2g}"


def permutation_test(found: RadiomicsResult) -> dict[str, Panel]:
    if (test := found.permutation) is None:
        return {}
    statistic, how = _REFITS[found.spec.permute]
    bars = {"type": "histogram", "x": test.shuffled.round(4).tolist(), "marker": {"color": INK}}
    at = {"x": test.observed, "yref": "paper", "y": 1}
    line = {"type": "line", "yref": "paper", "x0": at["x"], "x1": at["x"], "y0": 0, "y1": 1}
    figure = {
        "data": [bars | {"opacity": 0.6, "hoverinfo": "skip"}],
        "layout": layout(
            xaxis=axis(statistic),
            yaxis=axis("Shuffles"),
            bargap=0.05,
            shapes=[line | {"line": {"color": SERIES[0], "width": 3}}],
            annotations=[at | {"text": "Observed", "showarrow": False, "yanchor": "bottom"}],
        ),
    }
    about = f"{how} With {len(test.shuffled):,} shuffles, the smallest p is {test.smallest_p:.2g}."
    title = f"Permutation test: {p_words(test.p_value)}"
    return {"permutation": Panel(title, about, figure, height=310)}


def deviance(found: RadiomicsResult) -> dict[str, Panel]:
    names = found.sample.confounders
    together = [own for own in found.partitions if own.confounders == names]
    if not together:
        return {}
    jointly = " together" if len(names) > 1 else ""
    panels = {
        "deviance": Panel(
            "Deviance explained",
            f"By {listing(map(variable, names))}{jointly}, and by each "
            "approach's best model, held out. "
            "Picking flatters the shares. The p-values test whether the features add, "
            "and allow for picking.",
            _bars(together, [APPROACHES[own.approach] for own in together]),
            height=260,
        )
    }
    if len(names) > 1:
        singly = [
            own
            for own in found.partitions
            if own.confounders != names and own.approach == found.best.approach
        ]
        panels["deviance_singly"] = Panel(
            "One confounder at a time",
            "For the best model. A mere proxy for several confounders adds to each one singly, "
            "so judge by all of them together.",
            _bars(singly, [shortened(variable(own.confounders[0]), 24) for own in singly]),
            height=max(260, 80 + 28 * len(singly)),
        )
    return panels


def _bars(partitions: list[Partition], labels: list[str]) -> dict[str, Any]:
    places = list(range(len(labels)))
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": [round(100 * getattr(own, part), 2) for own in partitions],
            "y": places,
            "marker": {"color": colour},
            "hovertemplate": "%{x:.1f} %",
        }
        for part, (name, colour) in _PARTS.items()
    ]
    beside = {"xref": "paper", "x": 1, "xanchor": "left", "showarrow": False}
    ticks = {"tickvals": places, "ticktext": list(map(as_text, labels)), "ticklabelstandoff": 6}
    return {
        "data": traces,
        "layout": layout(
            barmode="relative",
            legend=LEGEND | {"traceorder": "normal"},
            margin={"l": 52, "r": 70, "t": 18, "b": 38},
            xaxis=axis("% of the outcome's deviance"),
            yaxis=axis("", autorange="reversed", showgrid=False, zeroline=False, **ticks),
            annotations=[
                beside | {"y": place, "text": p_words(own.p_value)}
                for place, own in enumerate(partitions)
                if own.p_value is not None
            ],
        ),
    }

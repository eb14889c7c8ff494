"""The stress test: similarities, bands of response curves, and the dummy variable."""

from typing import Any

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.choices import REDUCER_LABELS
from analysis.figures.panels import LEGEND, Panel, Presentation, adjustment_line
from analysis.figures.response import band_trace
from analysis.figures.theme import ADJUSTMENT_COLOURS, SERIES, Figure, axis, layout
from analysis.figures.wording import group_label, variable
from analysis.workflows.deformation import GRID
from analysis.workflows.lab.stress import DUMMY_NOISE_SD, StressResult
from analysis.workflows.setting import ADJUSTMENTS, REACH_SD

_FITS = {"within": "Within groups", "controls": "Controls only", "pooled": "Pooled"}


def present_stress(found: StressResult) -> Presentation:
    name, spec, reducer = variable(found.variable), found.spec, REDUCER_LABELS[found.spec.reducer]
    panels = {
        "stability": Panel(
            "Similarity to the whole-cohort mode",
            f"Over {spec.repeats} unbalanced cohorts. Near 1 is a mode that withstands the "
            "imbalance.",
            _boxes(found, found.to_whole),
            height=290,
        ),
        "contamination": Panel(
            f"Similarity to the pattern of {name}",
            "Diamonds are the whole cohort's modes. A shift from them is the imbalance leaking in.",
            _boxes(found, found.to_variable, found.whole_to_variable),
            height=290,
        ),
    }
    positions = REACH_SD * GRID
    for measurement, first in list(found.bands["none"].items())[:6]:
        traces = []
        for how, own in found.bands.items():
            band = own[measurement]
            median = 100 * (band.values[1] / band.values[1, len(GRID) // 2] - 1)
            traces += [
                band_trace(band, positions, ADJUSTMENT_COLOURS[how], relative=True),
                adjustment_line(how, positions.tolist(), median.tolist()),
            ]
        axes = {"xaxis": axis("SD along the mode, towards the cases"), "yaxis": axis("Change (%)")}
        panels[measurement] = Panel(
            first.label,
            f"{reducer}: the median and 95 % range over the unbalanced cohorts.",
            {"data": traces, "layout": layout(legend=LEGEND, hovermode="x", **axes)},
        )
    dummy = (
        f"A made-up confounder, the group plus noise of SD {DUMMY_NOISE_SD}, "
        "has no effect on shape."
    )
    panels["dummy_kept"] = Panel(
        "Dummy variable: the effect that survives",
        f"{dummy} Deflating it should keep all of the group difference.",
        _by_fit(found.dummy_kept, "Share of the difference kept"),
    )
    panels["dummy_cosine"] = Panel(
        "Dummy variable: its pattern",
        "Its pattern should be unlike the group difference.",
        _by_fit(found.dummy_cosine, "Cosine with the difference"),
    )
    rows = [
        [f"{REDUCER_LABELS[r]}, {how}", f"{whole:.2f}", f"{own:+.2f}"]
        for (r, how), (whole, own) in found.table.iterrows()
    ]
    panels["medians"] = Panel(
        "Medians",
        "Of the two similarities above.",
        table=[["Strategy", "To the whole cohort", f"To {name}"], *rows],
    )
    stability = ", ".join(f"{value:.2f} with {how}" for how, value in found.stability.items())
    finding = (
        f"Keeping {found.kept} of {found.of} in {group_label(spec.outcome, found.group)} "
        f"moves their mean {name} from "
        f"{found.shift[0]:.3g} to {found.shift[1]:.3g}. The {reducer} mode then has a median "
        "similarity "
        f"to the whole cohort's of {stability.replace('with none', 'unadjusted')}."
    )
    return Presentation(finding, panels)


def _boxes(found: StressResult, values: Floats, marks: Floats | None = None) -> Figure:
    reducers = list(dict.fromkeys(reducer for reducer, _ in found.strategies))
    places = [
        reducers.index(r) + 0.2 * (list(map(str, ADJUSTMENTS)).index(how) - 1.5)
        for r, how in found.strategies
    ]
    traces: list[dict[str, Any]] = [
        {
            "type": "box",
            "name": how.capitalize(),
            "legendgroup": how,
            "showlegend": reducer == reducers[0],
            "x0": place,
            "width": 0.16,
            "y": own.round(4).tolist(),
            "marker": {"color": ADJUSTMENT_COLOURS[how], "size": 3},
            "line": {"width": 1.3},
            "hoverinfo": "y",
        }
        for (reducer, how), place, own in zip(found.strategies, places, values, strict=True)
    ]
    if marks is not None:
        marker = {
            "symbol": "diamond",
            "size": 8,
            "color": "#fff",
            "line": {"color": "#222", "width": 1.2},
        }
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": places,
                "y": marks.tolist(),
                "marker": marker,
                "showlegend": False,
                "hoverinfo": "y",
            }
        )
    names = axis(
        "",
        tickvals=list(range(len(reducers))),
        ticktext=[REDUCER_LABELS[r] for r in reducers],
        showgrid=False,
        zeroline=False,
    )
    return {
        "data": traces,
        "layout": layout(xaxis=names, yaxis=axis("Similarity", hoverformat=".2f"), legend=LEGEND),
    }


def _by_fit(values: dict[str, Floats], title: str) -> Figure:
    traces = [
        {
            "type": "box",
            "name": _FITS[fit],
            "y": np.round(own, 4).tolist(),
            "marker": {"color": SERIES[2], "size": 3},
            "hoverinfo": "y",
        }
        for fit, own in values.items()
    ]
    return {
        "data": traces,
        "layout": layout(
            xaxis=axis("Deflation fitted"), yaxis=axis(title, hoverformat=".2f"), showlegend=False
        ),
    }

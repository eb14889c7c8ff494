"""Table 1, standardised differences, and each confounder's overlap."""

from typing import Any

import numpy as np

from analysis.errors import listing
from analysis.figures.panels import LEGEND, Panel, Presentation
from analysis.figures.theme import CASE, CONTROL, INK, SERIES, as_text, axis, layout
from analysis.figures.wording import group_label, p_text, variable
from analysis.workflows.lab.balance import Balance, Row

_UNBALANCED = 0.25


def present_balance(found: Balance) -> Presentation:
    case, control = (group_label(found.outcome, group) for group in (found.case, found.control))
    rows = [
        [
            _name(row),
            *(summary_text(own, bool(row.level)) for own in (row.case, row.control)),
            f"{row.standardised_difference:+.2f}".replace("+nan", "no overlap"),
            p_text(row.p_value),
            str(row.missing),
        ]
        for row in found.rows
    ]
    panels = {
        "table_1": Panel(
            "Table 1",
            "Mean (SD) with Mann and Whitney's test, or count (%) with Fisher's.",
            table=[["Variable", case, control, "Std. difference", "p", "Missing"], *rows],
            wide=True,
        ),
        "differences": Panel(
            "Standardised differences",
            f"In pooled SD, {case} minus {control}. Filled points are the chosen confounders.",
            _love_plot(found),
            height=max(200, 70 + 22 * len(rows)),
        ),
    }
    for name in found.confounders:
        if own := [row for row in found.rows if row.variable == name]:
            figure = _overlap(found, name, own, (case, control))
            panels[f"overlap_{name}"] = Panel(
                f"Overlap in {variable(name)}",
                "Adjustment rests on the range that both groups share.",
                figure,
                height=200,
            )
    apart = dict.fromkeys(
        variable(r.variable)
        for r in found.rows
        if not abs(r.standardised_difference) <= _UNBALANCED
    )
    finding = (
        f"differ by more than {_UNBALANCED} SD in {listing(apart, 10) or 'none of the columns'}."
    )
    return Presentation(f"The groups {case} and {control} {finding}", panels, found.warnings)


def _name(row: Row) -> str:
    return f"{row.variable}: {row.level}" if row.level else variable(row.variable)


def summary_text(figures: tuple[float, float], is_count: bool) -> str:
    first, second = figures
    if is_count:
        return f"{first:.0f} ({second:.0%})"
    # Three digits of the larger, and as many decimals of the other.
    size = np.nanmax([abs(first), second, 1e-9])
    decimals = max(0, 2 - int(np.floor(np.log10(size)))) if size > 1e-9 else 0
    return f"{first:.{decimals}f} ({second:.{decimals}f})"


def _love_plot(found: Balance) -> dict[str, Any]:
    rows = found.rows
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": [row.standardised_difference for row in rows],
        "y": list(range(len(rows))),
        "marker": {
            "color": SERIES[0],
            "size": 10,
            "symbol": [
                "circle" if row.variable in found.confounders else "circle-open" for row in rows
            ],
        },
        "hovertemplate": "%{x:+.2f}<extra></extra>",
    }
    zone = {
        "type": "rect",
        "yref": "paper",
        "x0": -_UNBALANCED,
        "x1": _UNBALANCED,
        "y0": 0,
        "y1": 1,
        "fillcolor": INK,
        "opacity": 0.1,
        "line": {"width": 0},
    }
    names = axis(
        "",
        tickvals=points["y"],
        ticktext=[as_text(_name(row)) for row in rows],
        range=[len(rows) - 0.5, -0.5],
        zeroline=False,
    )
    return {
        "data": [points],
        "layout": layout(xaxis=axis("Standardised difference"), yaxis=names, shapes=[zone]),
    }


def _overlap(found: Balance, name: str, rows: list[Row], groups: tuple[str, str]) -> dict[str, Any]:
    traces: list[dict[str, Any]] = []
    for side, (group, colour) in enumerate(zip(groups, (CASE, CONTROL), strict=True)):
        common = {"name": as_text(group), "marker": {"color": colour}}
        if name in found.values:
            bins = {"type": "histogram", "histnorm": "percent", "bingroup": "both", "opacity": 0.6}
            traces.append(common | bins | {"x": found.values[name][side].tolist()})
        else:
            shares = [100 * (row.case, row.control)[side][1] for row in rows]
            traces.append(
                common | {"type": "bar", "x": [as_text(row.level) for row in rows], "y": shares}
            )
    is_number = name in found.values
    along = axis(variable(name), type="linear" if is_number else "category")
    return {
        "data": traces,
        "layout": layout(
            xaxis=along,
            yaxis=axis("% of the group"),
            barmode="overlay" if is_number else "group",
            legend=LEGEND,
        ),
    }

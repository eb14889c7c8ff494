"""The grid's models side by side: heat maps, the top three, and each approach's best."""

from typing import Any

import numpy as np

from analysis.figures.panels import LEGEND, Panel, heat_map
from analysis.figures.radiomics.labels import (
    APPROACH_COLOURS,
    APPROACHES,
    CLASSIFIERS,
    SELECTORS,
    explained,
    region_names,
    shortened,
)
from analysis.figures.theme import INK, SERIES, SIGNED_SCALE, as_text, axis, colour_scale, layout
from analysis.figures.wording import p_text
from analysis.workflows.radiomics.result import Cell, RadiomicsResult

_MOST_FEATURES = 15
_DOTTED = {"color": INK, "width": 1, "dash": "dot"}


def auc_maps(found: RadiomicsResult) -> dict[str, Panel]:
    """One for each set of regions, the best model's first, on one colour scale."""
    sets = list(dict.fromkeys([found.best.regions, *(cell.regions for cell in found.cells)]))
    return {
        f"auc_{number + 1}" if number else "auc": _auc_map(found, regions, len(sets) > 1)
        for number, regions in enumerate(sets)
    }


def _auc_map(found: RadiomicsResult, regions: tuple[str, ...], named: bool) -> Panel:
    cells = [cell for cell in found.cells if cell.regions == regions]
    approaches = list(dict.fromkeys(APPROACHES[cell.approach] for cell in cells))
    selectors = [SELECTORS[name] for name in found.spec.grid.selectors]
    classifiers = [CLASSIFIERS[name] for name in found.spec.grid.classifiers]
    values = np.reshape([cell.auc for cell in cells], (-1, len(classifiers))).T
    figure = heat_map(values, [], classifiers, 2)
    places = list(range(values.shape[1]))
    crowded = len(places) >= 16
    ticks = [f"{name[:3]}." if crowded and len(name) > 4 else name for name in selectors]
    figure["data"][0] |= {
        "x": places,
        # A scale fitted to the models would paint noise as signal.
        "zmin": 0.5,
        "zmax": 1,
        "showscale": True,
        "colorbar": {
            "thickness": 10,
            "outlinewidth": 0,
            "dtick": 0.25,
            "ticklabeloverflow": "allow",
        },
        "texttemplate": "%{z:.2f}",
        "textfont": {"size": 10 if crowded else 11},
        "customdata": [[f"{one}, {other}" for one in approaches for other in selectors]]
        * len(classifiers),
        "hovertemplate": "%{customdata}, %{y}: %{z:.3f}<extra></extra>",
    }
    width = len(selectors)
    figure["layout"]["xaxis"] |= {
        "tickvals": places,
        "ticktext": ticks * len(approaches),
        "tickangle": 0,
        "tickfont": {"size": 10 if crowded else 11},
        "zeroline": False,
    }
    figure["layout"]["margin"]["t"] = 46
    heading = {"yref": "paper", "y": 1, "yanchor": "bottom", "yshift": 20, "showarrow": False}
    figure["layout"]["annotations"] = [
        heading | {"x": width * (number + 0.5) - 0.5, "text": f"<b>{name}</b>"}
        for number, name in enumerate(approaches)
    ]
    shapes: list[dict[str, Any]] = [
        {"type": "line", "yref": "paper", "x0": at - 0.5, "x1": at - 0.5, "y0": 0, "y1": 1}
        | {"line": {"color": INK, "width": 2}}
        for at in places[width::width]
    ]
    for x, y in (divmod(n, len(classifiers)) for n, own in enumerate(cells) if own is found.best):
        shapes.append(
            {"type": "rect", "x0": x - 0.5, "x1": x + 0.5, "y0": y - 0.5, "y1": y + 0.5}
            | {"line": {"color": SERIES[0], "width": 3}}
        )
    figure["layout"]["shapes"] = shapes
    return Panel(
        f"Held-out AUC: {region_names(regions)}" if named else "Held-out AUC of every model",
        "The mean over folds, by approach, selector and classifier. The best is outlined; its "
        "figure flatters it, since it was picked. Colours run from chance, 0.5, to 1. "
        + explained(cell.approach for cell in cells),
        figure,
        height=56 + len(classifiers) * (34 if len(classifiers) < 6 else 25),
        wide=True,
    )


def top_three(found: RadiomicsResult) -> Panel:
    named = len({cell.regions for cell in found.cells}) > 1

    def row(cell: Cell, first: bool) -> list[str]:
        figures = cell.to_dict()
        return [
            APPROACHES[cell.approach] if first else "",
            *([region_names(cell.regions)] if named else []),
            SELECTORS[cell.selector],
            CLASSIFIERS[cell.classifier],
            *(f"{figures[key]:.3f}" for key in ("auc", "sd", "median", "min", "max")),
        ]

    rows = [
        row(cell, not place)
        for leader in found.leaders
        for place, cell in enumerate(
            [own for own in found.ranked if own.approach == leader.cell.approach][:3]
        )
    ]
    header = ["Approach", *(["Regions"] if named else []), "Selector", "Classifier"]
    return Panel(
        "The top three of each approach",
        f"AUC over {found.best.aucs.size} folds, not corrected for picking.",
        table=[[*header, "Mean", "SD", "Median", "Min", "Max"], *rows],
        wide=True,
    )


def boxes(found: RadiomicsResult) -> Panel:
    traces = [
        {
            "type": "box",
            "name": APPROACHES[own.cell.approach].replace(" + ", "<br>+ "),
            "y": own.cell.aucs.ravel().round(4).tolist(),
            "boxpoints": "all",
            "pointpos": 0,
            "jitter": 0.5,
            "marker": {"color": APPROACH_COLOURS[own.cell.approach], "size": 5},
            "line": {"width": 1.5},
            "hoverinfo": "y",
        }
        for own in found.leaders
    ]
    # A scale that starts at the lowest dot would make trifling differences look large.
    lowest = min(0.5, *(float(own.cell.aucs.min()) for own in found.leaders)) - 0.02
    return Panel(
        "AUC by fold",
        "The best model of each approach; a dot is a fold.",
        {
            "data": traces,
            "layout": layout(
                xaxis=axis(""), yaxis=axis("AUC", range=[lowest, 1.02]), showlegend=False
            ),
        },
        height=340,
    )


def roc_curves(found: RadiomicsResult) -> Panel:
    curves = [(own.cell, own.roc, f"{own.cell.auc:.2f}") for own in found.leaders]
    figure = _curves(curves, "lines", "1 - specificity", "Sensitivity")
    about = "The best model of each approach, averaged over its folds, with its AUC."
    return Panel("ROC curves", about, figure, height=340)


def calibration(found: RadiomicsResult) -> Panel:
    curves = [(own.cell, own.calibration, f"{own.brier:.2f}") for own in found.leaders]
    figure = _curves(curves, "lines+markers", "Predicted chance", "Share of cases")
    about = "In equal groups of subjects; the diagonal is ideal. In brackets is the Brier score."
    return Panel("Calibration", about, figure, height=340)


def _curves(curves: list[tuple[Cell, Any, str]], mode: str, x: str, y: str) -> dict[str, Any]:
    diagonal = {"type": "scatter", "mode": "lines", "x": [0, 1], "y": [0, 1], "line": _DOTTED}
    traces = [
        {
            "type": "scatter",
            "mode": mode,
            "name": f"{APPROACHES[cell.approach]} ({figure})",
            "x": points[0].round(4).tolist(),
            "y": points[1].round(4).tolist(),
            "line": {"color": APPROACH_COLOURS[cell.approach], "width": 2},
        }
        for cell, points, figure in curves
    ]
    axes = {"xaxis": axis(x, range=[-0.02, 1.02]), "yaxis": axis(y, range=[-0.02, 1.02])}
    return {
        "data": [diagonal | {"showlegend": False, "hoverinfo": "skip"}, *traces],
        "layout": layout(legend=LEGEND | {"font": {"size": 11}}, showlegend=True, **axes),
    }


def paired_comparisons(found: RadiomicsResult) -> dict[str, Panel]:
    panels = {}
    for kind, title in {"approach": "approaches", "regions": "regions"}.items():
        if not (pairs := [pair for pair in found.pairs if pair.kind == kind]):
            continue
        names = list(dict.fromkeys([pairs[0].first, *(pair.second for pair in pairs)]))
        values, text = np.full((len(names) - 1,) * 2, None), np.full((len(names) - 1,) * 2, "", "O")
        for pair in pairs:
            place, gain = (names.index(pair.second) - 1, names.index(pair.first)), -pair.difference
            values[place] = round(gain, 4)
            text[place] = f"{round(gain, 3) + 0:+.3f}<br>p {p_text(pair.p_value)}"
        labels = [
            as_text(APPROACHES[name] if kind == "approach" else name).replace(" + ", "<br>+ ")
            for name in names
        ]
        figure = heat_map(np.zeros(0), labels[:-1], labels[1:], 3)
        reach = max(0.15, *(abs(pair.difference) for pair in pairs))
        figure["data"][0] |= {
            "z": values.tolist(),
            "text": text.tolist(),
            "texttemplate": "%{text}",
            "textfont": {"size": 11},
            "colorscale": colour_scale(SIGNED_SCALE),
            "zmin": -reach,
            "zmax": reach,
            "hoverongaps": False,
        }
        figure["layout"]["xaxis"] |= {"side": "bottom", "type": "category"}
        figure["layout"]["yaxis"] |= {"type": "category"}
        panels[f"paired_{title}"] = Panel(
            f"Paired comparisons of the {title}",
            "The row's best AUC less the column's, on the same folds. The p-values are "
            "approximate, and allow neither for picking nor for the number of pairs.",
            figure,
            height=320,
        )
    return panels


def chosen_features(found: RadiomicsResult) -> dict[str, Panel]:
    table = found.chosen
    table = table[table.any(axis=1)].head(_MOST_FEATURES)
    if table.empty:
        return {}
    figure = heat_map(table.to_numpy(), [APPROACHES[name] for name in table], [], 0)
    places, names = list(range(len(table))), list(table.index)
    figure["data"][0] |= {
        "y": places,
        "zmin": 0,
        "zmax": 1,
        "texttemplate": "%{z:.0%}",
        "textfont": {"size": 11},
        "customdata": [[as_text(name)] * table.shape[1] for name in names],
        "hovertemplate": "%{customdata} | %{x}: %{z:.0%}<extra></extra>",
    }
    ticks = [as_text(shortened(name, 64)) for name in names]
    figure["layout"]["yaxis"] |= {"tickvals": places, "ticktext": ticks, "zeroline": False}
    about = (
        "The share of folds in which each approach's best lasso or elastic net, or else its best "
        "filter, kept a feature. Correlated features stand in for each other."
    )
    height = 40 + 23 * len(table)
    return {"chosen": Panel("The features chosen most", about, figure, height=height, wide=True)}

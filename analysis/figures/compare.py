"""The comparison of models, and the distribution of an index."""

from itertools import cycle
from typing import Any

import numpy as np

from analysis.data.choices import REDUCER_LABELS
from analysis.errors import counted, listing
from analysis.figures import wording
from analysis.figures.panels import LEGEND, Panel, Presentation, heat_map, score_histogram
from analysis.figures.scene import scene_data
from analysis.figures.theme import (
    CASE,
    CONTROL,
    INK,
    SERIES,
    SIGNED_SCALE,
    Figure,
    as_text,
    axis,
    colour_scale,
    layout,
)
from analysis.workflows.compare import BASELINE, Comparison, Model, Relation
from analysis.workflows.index import IndexDistribution

_CHECKS = {
    "normal_cases_p": "The cases' index is normal (Shapiro-Wilk p)",
    "normal_controls_p": "The controls' index is normal (Shapiro-Wilk p)",
    "variance_ratio": "Variance of the cases' index over the controls'",
    "equal_variance_p": "The two variances are equal (Levene p)",
    "equal_covariance_p": "The leading components' covariances are equal (Box p)",
}


def present_comparison(found: Comparison) -> Presentation:
    models, groups = (
        found.models,
        [wording.group_label(found.outcome, g) for g in (found.case, found.control)],
    )
    best, baseline = models[0], next(model for model in models if model.name == BASELINE)
    held_out = [
        [
            _title(m),
            *(_with_interval(m.held_out, key) for key in ("log_loss", "auc")),
            "" if m is best else wording.p_text(m.held_out["p_against_best"]),
        ]
        for m in models
    ]
    in_sample = [
        [
            _title(m),
            f"{m.in_sample['auc']:.3f}",
            *(f"{m.in_sample[key]:.1f}" for key in ("deviance", "aic", "bic")),
            _odds(m),
            "" if m is baseline else wording.p_text(m.in_sample["delong_p_against_baseline"]),
        ]
        for m in models
    ]
    correlations = found.correlations
    names = list(map(as_text, correlations.columns))
    matrix = heat_map(correlations.to_numpy(), names, names, 2)
    matrix["data"][0] |= {"colorscale": colour_scale(SIGNED_SCALE), "zmin": -1, "zmax": 1}
    panels = {
        "held_out": Panel(
            "Held out",
            "Ranked by log-loss, with 95 % intervals. The test against the best is approximate.",
            table=[["Model", "Log-loss", "AUC", "p against the best"], *held_out],
            wide=True,
        ),
        "in_sample": Panel(
            "In sample",
            "As papers report them. They flatter an index, "
            "which was fitted to these same subjects. Odds ratios are per SD; * is Firth's.",
            table=[
                ["Model", "AUC", "Deviance", "AIC", "BIC", "Odds ratio", "DeLong p"],
                *in_sample,
            ],
            wide=True,
        ),
        "roc": Panel("ROC curves", "Held out.", _curves(found, "roc", 1), height=400),
        "roc_corner": Panel(
            "The corner", "The same curves, enlarged.", _curves(found, "roc", 0.3), height=400
        ),
        "calibration": Panel(
            "Calibration",
            "A well-calibrated model follows the diagonal.",
            _curves(found, "calibration", 1),
            height=400,
        ),
        "correlations": Panel(
            "Correlations", "Between the held-out indices and the measurements.", matrix, height=400
        ),
    }
    for number, own in enumerate(found.relations):
        slopes = (
            f"Slopes {own.lines[0][0]:.2f} and {own.lines[1][0]:.2f}; "
            f"p {wording.p_text(own.p_value)} that they are equal."
        )
        panels[f"relation_{number + 1}"] = Panel(
            f"{own.y_label} against {own.x_label}",
            slopes,
            _relation(own, found, groups),
            height=320,
        )
    checks = [
        [
            text,
            f"{found.assumptions[key]:.2f}"
            if "ratio" in key
            else wording.p_text(found.assumptions[key]),
        ]
        for key, text in _CHECKS.items()
    ]
    panels["assumptions"] = Panel(
        "LDA's assumptions",
        "Where they fail, IMCA may do better; the held-out figures say whether it does.",
        table=[["Check", "Result"], *checks],
    )
    adds = (
        "Shape adds to the baseline"
        if found.shape_adds <= 0.05
        else "Shape is not shown to add to the baseline"
    )
    finding = (
        f"The best of {len(models)} models is {_title(best)}, with a held-out AUC of "
        f"{_with_interval(best.held_out, 'auc')} against the baseline's "
        f"{baseline.held_out['auc']:.3f}. "
        f"{adds} (p {'≤' if found.shape_adds <= 1 / (1 + found.permutations) else '='} "
        f"{found.shape_adds:.2g}, by {found.permutations} permutations)."
    )
    who = listing(f"{out.subject} ({out.reason})" for out in found.left_out)
    left_out = [f"Left out {counted(len(found.left_out), 'subject')}: {who}."] if who else []
    return Presentation(finding, panels, found.notes, left_out=left_out)


def present_index(found: IndexDistribution) -> Presentation:
    picture, evidence = found.picture, found.evidence
    groups, scores = (
        wording.group_names(picture),
        (evidence.scores[evidence.values], evidence.scores[~evidence.values]),
    )
    marks = {f"{percentile}th": own["score"] for percentile, own in found.to_dict().items()}
    panel = Panel(
        "The index by group",
        "Held-out scores, with the percentiles whose shapes are above.",
        score_histogram(scores, groups, marks),
        height=280,
        wide=True,
    )
    means = [
        f"{own.mean():+.2f} (SD {own.std(ddof=1):.2f}) in {group}"
        for own, group in zip(scores, groups, strict=True)
    ]
    finding = f"The {REDUCER_LABELS[picture.spec.reducer]} index averages {listing(means)}."
    scene = scene_data(picture, fixed=True) | {
        "panes": list(picture.deformations),
        "compared": True,
    }
    return Presentation(
        finding, {"distribution": panel}, list(picture.notes), scene, wording.left_out(picture)
    )


def _title(model: Model) -> str:
    return model.name if model.name == BASELINE else f"{BASELINE} + {model.name}"


def _with_interval(figures: dict[str, Any], key: str) -> str:
    low, high = figures[f"{key}_interval"]
    return f"{figures[key]:.3f} ({low:.3f} to {high:.3f})"


def _odds(model: Model) -> str:
    ratios, mark = model.in_sample["odds_ratios"], "*" * model.in_sample["firth"]
    if len(ratios) == 1:
        return "{:.3g} ({:.3g} to {:.3g})".format(*next(iter(ratios.values()))) + mark
    return (
        ", ".join(f"{name.split(' (')[0]} {own[0]:.3g}" for name, own in list(ratios.items())[:3])
        + mark
    )


def _curves(found: Comparison, kind: str, reach: float) -> Figure:
    traces: list[dict[str, Any]] = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": [0, 1],
            "y": [0, 1],
            "line": {"color": INK, "width": 1, "dash": "dot"},
            "showlegend": False,
            "hoverinfo": "skip",
        }
    ]
    for number, (model, colour) in enumerate(zip(found.models, cycle(SERIES), strict=False)):
        x, y = np.round(getattr(model, kind), 4).tolist()
        line = {"color": colour, "width": 2, "dash": "solid" if number < len(SERIES) else "dash"}
        traces.append(
            {
                "type": "scatter",
                "mode": "lines" if kind == "roc" else "lines+markers",
                "name": as_text(model.name),
                "x": x,
                "y": y,
                "line": line,
                "marker": {"size": 4},
            }
        )
    titles = (
        ("1 - specificity", "Sensitivity")
        if kind == "roc"
        else ("Predicted chance", "Share of cases")
    )
    axes = {
        "xaxis": axis(titles[0], range=[-0.01 * reach, reach]),
        "yaxis": axis(titles[1], range=[1 - reach, 1 + 0.01 * reach]),
    }
    return {
        "data": traces,
        "layout": layout(legend=LEGEND | {"font": {"size": 10}}, hovermode="closest", **axes),
    }


def _relation(own: Relation, found: Comparison, groups: list[str]) -> Figure:
    traces = []
    sides = zip(groups, (CASE, CONTROL), (found.is_case, ~found.is_case), own.lines, strict=True)
    for group, colour, members, (slope, intercept) in reversed(list(sides)):
        x, common = own.x[members], {"type": "scatter", "name": as_text(group), "hoverinfo": "skip"}
        ends = np.array([x.min(), x.max()])
        traces.append(
            common
            | {
                "mode": "markers",
                "x": x.round(2).tolist(),
                "y": own.y[members].round(2).tolist(),
                "marker": {"color": colour, "size": 4, "opacity": 0.5},
            }
        )
        traces.append(
            common
            | {
                "mode": "lines",
                "x": ends.tolist(),
                "y": (slope * ends + intercept).tolist(),
                "line": {"color": colour, "width": 2.5},
                "showlegend": False,
            }
        )
    return {
        "data": traces,
        "layout": layout(xaxis=axis(own.x_label), yaxis=axis(own.y_label), legend=LEGEND),
    }

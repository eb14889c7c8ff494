"""The comparison of models, and the distribution of an index."""

from itertools import cycle
from textwrap import wrap
from typing import Any

import numpy as np

from analysis.data.choices import REDUCER_LABELS
from analysis.data.families import TEXTURE
from analysis.errors import listing
from analysis.figures import wording
from analysis.figures.panels import (
    LEGEND,
    Panel,
    Presentation,
    heat_map,
    score_histogram,
)
from analysis.figures.radiomics.labels import features_in_words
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
from analysis.figures.thinning import saying_shown, thinned
from analysis.workflows.certainty import ALPHA
from analysis.workflows.compare import BASELINE, INDEX_NAMES, Comparison, Model, Relation
from analysis.workflows.index import IndexDistribution

_DASHES = ("solid", "6px,3px", "2px,2px", "8px,2px,2px,2px")
_LEGEND_CHARACTERS = 17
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
    height = 340 + 11 * len(models)  # The legend takes a row for every two.
    panels = {
        "held_out": Panel(
            "Held out",
            f"{_definitions(found)} Ranked by log-loss, with 95 % intervals. The test against the "
            "best is approximate.",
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
        "roc": Panel("ROC curves", "Held out.", _curves(found, "roc", 1), height=height),
        "roc_corner": Panel(
            "The corner", "The same curves, enlarged.", _curves(found, "roc", 0.3), height=height
        ),
    }
    for number, own in enumerate(found.relations):
        slopes = (
            f"The slope is {own.lines[0][0]:.2f} in {groups[0]} and {own.lines[1][0]:.2f} in "
            f"{groups[1]}; "
            f"p {'= ' if own.p_value >= 0.001 else ''}{wording.p_text(own.p_value)} "
            "for the difference."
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
    panels["calibration"] = Panel(
        "Calibration",
        "A well-calibrated model follows the diagonal.",
        _curves(found, "calibration", 1),
        height=height,
    )
    panels["assumptions"] = Panel(
        "LDA's assumptions",
        "Where they fail, IMCA may do better; the held-out figures say whether it does.",
        table=[["Check", "Result"], *checks],
        prose=True,
    )
    panels["correlations"] = Panel(
        "Correlations",
        "Between the held-out indices and the measurements.",
        matrix,
        height=110 + 24 * min(len(names), 30),
        wide=True,
    )
    where = f", where {found.spec.subgroup}" if found.spec.subgroup else ""
    finding = (
        f"For {groups[0]} ({found.is_case.sum():,}) against {groups[1]} "
        f"({(~found.is_case).sum():,}){where}, the best of {len(models)} models is {_title(best)}, "
        f"with a held-out AUC of {_with_interval(best.held_out, 'auc')}. The baseline, "
        f"{_baseline(found)}, gives {baseline.held_out['auc']:.3f}. "
        f"{_verdict('Shape', 'it', found.shape_adds, found.permutations)}{_texture_verdicts(found)}"
    )
    return Presentation(finding, panels, found.notes, left_out=wording.left_out(found.left_out))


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
        finding,
        {"distribution": panel},
        list(picture.notes),
        scene,
        wording.left_out(picture.left_out),
    )


def _baseline(found: Comparison) -> str:
    names = listing(map(wording.variable, found.confounders))
    return f"{names} alone" if names else "a guess without predictors"


def _definitions(found: Comparison) -> str:
    words = f"Baseline is {_baseline(found)}; every other model adds to it."
    if texture := found.texture:
        regions = listing(filter(None, texture.regions))
        words += f" {texture.name} is a ridge score of {features_in_words(texture.families)}"
        words += f" of {regions}." if regions else "."
    return words


def _verdict(subject: str, rival: str, p_value: float, draws: int) -> str:
    adds = "adds" if p_value <= ALPHA else "is not shown to add"
    sign = "≤" if p_value <= 1 / (1 + draws) else "="
    return f"{subject} {adds} to {rival} (p {sign} {p_value:.2g})."


def _texture_verdicts(found: Comparison) -> str:
    if not (texture := found.texture):
        return ""
    subject = "texture" if texture.name == TEXTURE else "the score of features with geometry"
    words = ""
    for name, p_value in texture.p_values.items():
        rival = "the baseline" if name == BASELINE else f"the baseline with {name.lower()}"
        if p_value is not None:
            words += f" {_verdict(subject.capitalize(), rival, p_value, texture.draws)}"
        elif texture.p_values[BASELINE] is not None:
            words += (
                f" Whether it adds to {rival} can't be tested: one of those separates the groups."
            )
    return words


def _title(model: Model) -> str:
    return model.name if model.name == BASELINE else f"{BASELINE} + {model.name}"


def _with_interval(figures: dict[str, Any], key: str) -> str:
    low, high = figures[f"{key}_interval"]
    return f"{figures[key]:.3f} ({low:.3f} to {high:.3f})"


def _odds(model: Model) -> str:
    ratios, mark = model.in_sample["odds_ratios"], "*" if model.in_sample["firth"] else ""
    if not ratios:
        return ""
    if len(ratios) == 1:
        return "{} ({} to {})".format(*map(_ratio, next(iter(ratios.values())))) + mark
    shown = [f"{name.split(' (')[0]} {_ratio(own[0])}" for name, own in list(ratios.items())[:3]]
    return ", ".join(shown) + (", …" if len(ratios) > 3 else "") + mark


def _ratio(value: float) -> str:
    if not 0.001 <= value <= 10_000:
        return "< 0.001" if value < 1 else "> 10,000"
    return f"{float(f'{value:.3g}'):,g}"


def _lines(models: list[Model]) -> dict[str, dict[str, Any]]:
    """A colour for each kind of model, whatever its rank. An index's phases differ in dashes."""
    kinds: dict[str, list[str]] = {}
    for name in sorted((model.name for model in models), key=lambda own: (-len(own), own)):
        first = name.split()[0]
        kinds.setdefault(first if first in INDEX_NAMES else name, []).append(name)
    order = sorted(kinds.keys() - {BASELINE}, key=lambda own: (own not in INDEX_NAMES, own))
    colours = dict(zip(order, cycle(SERIES[:-1]))) | {BASELINE: SERIES[-1]}
    return {
        name: {"color": colours[kind], "width": 2, "dash": dash}
        for kind, names in kinds.items()
        for name, dash in zip(names, cycle(_DASHES))
    }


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
    lines = _lines(found.models)
    for model in found.models:
        x, y = np.round(getattr(model, kind), 4).tolist()
        traces.append(
            {
                "type": "scatter",
                "mode": "lines" if kind == "roc" else "lines+markers",
                "name": "<br>".join(map(as_text, wrap(model.name, _LEGEND_CHARACTERS))),
                "x": x,
                "y": y,
                "line": lines[model.name],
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
    traces, shown = [], 0
    sides = zip(groups, (CASE, CONTROL), (found.is_case, ~found.is_case), own.lines, strict=True)
    for group, colour, members, (slope, intercept) in reversed(list(sides)):
        x, common = own.x[members], {"type": "scatter", "name": as_text(group), "hoverinfo": "skip"}
        ends, rows = np.array([x.min(), x.max()]), np.flatnonzero(members)[thinned(x)]
        shown += len(rows)
        traces.append(
            common
            | {
                "mode": "markers",
                "x": own.x[rows].round(2).tolist(),
                "y": own.y[rows].round(2).tolist(),
                "marker": {"color": colour, "size": 6 if len(own.x) < 300 else 4, "opacity": 0.6},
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
    title = saying_shown(own.x_label, shown, len(own.x))
    return {
        "data": traces,
        "layout": layout(xaxis=axis(title), yaxis=axis(own.y_label), legend=LEGEND),
    }

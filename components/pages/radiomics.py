"""The Radiomics page: the grid of models, the features' repeatability, and the slices."""

from dataclasses import fields
from typing import Any

import dash_mantine_components as dmc
from dash import html

from analysis.data.groups import likely_outcomes
from analysis.data.study import Study
from analysis.data.subgroups import example_subgroup
from analysis.figures.radiomics.labels import APPROACHES, CLASSIFIERS, SELECTORS, explained
from analysis.workflows.measure import measure
from analysis.workflows.radiomics.spec import RadiomicsSpec
from analysis.workspace.workspace import Workspace
from components.controls import (
    field,
    group_controls,
    number,
    options,
    segments,
    select,
    several,
    usable_columns,
)
from components.families import families_control
from components.panel_page import own_panel_page, view_tabs
from components.settings import group_facts, spec_of, spelled_out
from components.widgets import Query, address, empty_page, link, required

_REGION_SETS = {
    "preset": "As the preset",
    "combined": "Combined",
    "singly": "Singly",
    "both": "Both",
}


def layout(workspace: Workspace, query: Query) -> html.Main:
    name = required(query, "study")
    study = workspace.open(name)
    if not study.features:
        words = "This study holds no radiomic features. Import it with images or a table of them."
        return empty_page(words, link("Go to the first page", address("")))
    outcomes = {column: own for column, own in likely_outcomes(study.table).items() if own}
    spec = spec_of({"outcome": list(outcomes) or [""]} | query, RadiomicsSpec)
    views = {"radiomics": "Models"} if outcomes else {}
    views |= {"repeatability": "Repeatability"} | ({"slices": "Slices"} if study.slices else {})
    facts: dict[str, Any] = {
        "study": name,
        "unwritten": {own.name: str(own.default).lower() for own in fields(RadiomicsSpec)},
    }
    column: list[Any] = []
    if outcomes:
        spec = spelled_out(study, spec)
        facts |= group_facts(study, outcomes, spec)
        column.append(html.Div(_model_controls(study, outcomes, spec), className="only-radiomics"))
    either = [
        select(
            "icc",
            "ICC",
            options({"agreement": "Agreement, ICC(A,1)", "consistency": "Consistency, ICC(3,1)"}),
            spec.icc,
            "Consistency forgives a bias between readings.",
        )
    ]
    if len(study.regions) > 1:
        either.insert(
            0,
            several(
                "regions",
                "Regions",
                list(study.regions),
                list(spec.regions),
                "Whose features are used.",
            ),
        )
    column.append(html.Div(either, className="not-slices"))
    if study.slices:
        imaged = list(dict.fromkeys(subject for subject, _ in study.slices.places))
        who = field("subject", "Subject", query.get("subject", [None])[0], None)
        choice = dmc.Select(data=imaged, placeholder=imaged[0], searchable=True, limit=100, **who)
        column.append(html.Div(choice, className="only-slices"))
    if outcomes:
        column.append(
            html.Details(
                [html.Summary("Expert settings"), *_expert_controls(spec)],
                className="only-radiomics",
            )
        )
    else:
        column.append(
            html.P(
                "Models need a table with two groups, and this study has none.", className="help"
            )
        )
    tabs = view_tabs(query, views, next(iter(views)))
    return own_panel_page(html.Aside(column, className="controls"), facts, [tabs], [])


def _model_controls(study: Study, outcomes: dict[str, list[str]], spec: RadiomicsSpec) -> list[Any]:
    measured = list(measure(study).columns) if study.shapes else []
    confounders = list(dict.fromkeys([*usable_columns(study), *measured, *spec.confounders]))
    example = example_subgroup(study.table, spec.outcome)
    hint = f"Such as {example}." if example else "COLUMN=VALUE or COLUMN>=NUMBER."
    hint += " Begin with “cases:” to keep all controls."
    subgroup = field("subgroup", "Only these subjects", spec.subgroup or "", hint)
    return [
        *group_controls(outcomes, spec, "The groups to tell apart."),
        several(
            "confounders",
            "Confounders",
            confounders,
            list(spec.confounders),
            "Do the features add to these?",
        ),
        families_control(study, spec.families, "All", "Texture, too, depends on a region's size."),
        dmc.TextInput(placeholder="Everyone", debounce=True, **subgroup),
        segments(
            "preset",
            "Grid",
            {"quick": "Quick", "full": "Full"},
            spec.preset,
            "The full grid can take half an hour. It shows results as they come.",
        ),
    ]


def _expert_controls(spec: RadiomicsSpec) -> list[Any]:
    parts = {"approaches": APPROACHES, "selectors": SELECTORS, "classifiers": CLASSIFIERS}
    refits = {"kernels": "Kernel ridge models", "grid": "The whole grid"}
    return [
        *(
            several(
                key,
                key.capitalize(),
                options(labels),
                list(getattr(spec, key)),
                explained(labels) or None,
                "As the preset",
            )
            for key, labels in parts.items()
        ),
        select("region_sets", "Regions are modelled", options(_REGION_SETS), spec.region_sets),
        number("folds", "Folds", spec, "By subject."),
        number("repeats", "Repeats", spec, "Empty means as the preset."),
        number("tuning_folds", "Tuning folds", spec, "Within each training set."),
        select(
            "permute",
            "The permutation test refits",
            options(refits),
            spec.permute,
            "The whole grid takes a run for each shuffle.",
        ),
        number("permutations", "Shuffles", spec, "More allow a smaller p-value."),
        number("seed", "Seed", spec, "Draws the folds, the noise and the shuffles."),
    ]

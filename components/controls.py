"""The settings column. assets/settings.js writes each "setting" control into the address."""

from dataclasses import replace
from typing import Any

import dash_mantine_components as dmc
from dash import html

from analysis.data.choices import REDUCER_LABELS
from analysis.data.columns import column_type
from analysis.data.groups import REST
from analysis.data.study import Study
from analysis.figures.wording import ADJUSTMENT_WORDS
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.spec import Spec

OTHERS = {"value": REST, "label": "All others"}
_HELP_BELOW = ["label", "input", "description"]


def setting(name: str) -> dict[str, str]:
    return {"setting": name}


def usable_columns(study: Study) -> list[Any]:
    return [name for name in study.table.columns if column_type(study.table[name]) != "text"]


def controls(study: Study, outcomes: dict[str, list[str]], spec: ModeSpec) -> html.Aside:
    """`spec` has its outcome and both groups spelled as in the study."""
    columns = usable_columns(study)
    sets = study.select(spec.structures, spec.phases)
    structures = [{"value": name, "label": study.label_of(name)} for name in study.structures]
    adjustments = {name: name.capitalize() for name in ADJUSTMENT_WORDS}
    fits = {"within": "Within groups", "controls": "Controls only", "pooled": "Pooled"}
    expert = [
        select(
            "deflation_fit",
            "Deflation is fitted on",
            options(fits),
            spec.deflation_fit,
            "Pooled also removes part of the group's effect.",
        ),
        number(
            "deflation_components",
            "Deflation components",
            spec,
            "Empty means all: least squares.",
        ),
        select(
            "remove_size",
            "Size",
            options({"false": "Keep", "true": "Remove"}),
            str(spec.remove_size).lower(),
            "Remove it to compare shape alone.",
        ),
        select(
            "value_shape",
            "Shape for a value",
            options({"regression": "Expected", "mahalanobis": "Least Mahalanobis distance"}),
            spec.value_shape,
            "For a continuous outcome. The second exaggerates.",
        ),
        select(
            "picked",
            "Model",
            options({"false": "Chosen beforehand", "true": "Picked from the lab's grid"}),
            str(spec.picked).lower(),
            "Held-out figures allow for picking.",
        ),
        select(
            "divergence",
            "IMCA maximises",
            options(
                {"bhattacharyya": "Bhattacharyya distance", "kl": "Kullback-Leibler divergence"}
            ),
            spec.divergence,
            "The second depends on the densities' floor.",
        ),
        number(
            "further_modes",
            "Further IMCA modes",
            spec,
            "They appear in each view's menu.",
        ),
        number("folds", "Folds", spec, "For the held-out figures."),
        number("permutations", "Sign flips", spec, "More allow a smaller p-value."),
        number("seed", "Seed", spec, "Draws the folds and the sign flips."),
        html.Div(
            number("principal_components", "Components shown", spec),
            hidden=True,
        ),
    ]
    column = [
        *group_controls(outcomes, spec, "Groups to compare, or a number such as BMI."),
        several(
            "confounders",
            "Confounders",
            columns,
            list(spec.confounders),
            "Subjects are compared at equal values of these.",
        ),
        segments("adjustment", "Adjustment", adjustments, spec.adjustment),
        segments("reducer", "Reducer", REDUCER_LABELS, spec.reducer),
        html.Div(
            [
                number(
                    "pca_components",
                    "PCA components",
                    replace(spec, pca_components=spec.recipe.pca_components or None),
                ),
                number("pls_components", "PLS components", spec),
            ],
            className="pair components",
        ),
    ]
    subgroups = [f"{name}={group}" for name, own in outcomes.items() for group in own]
    subgroups = list(dict.fromkeys([*subgroups, *filter(None, [spec.subgroup])]))
    if subgroups:
        only = field("subgroup", "Only these subjects", spec.subgroup, None)
        column.append(dmc.Select(data=subgroups, placeholder="Everyone", clearable=True, **only))
    if len(study.structures) > 1:
        chosen = list(dict.fromkeys(shapes.structure for shapes in sets))
        column.append(
            several("structures", "Structures", structures, chosen, "These are analysed together.")
        )
    if len(study.phases) > 1:
        chosen = list(dict.fromkeys(shapes.phase for shapes in sets if shapes.phase))
        column.append(
            several("phases", "Phases", list(study.phases), chosen, "These are analysed together.")
        )
    return html.Aside(
        [*column, html.Details([html.Summary("Expert settings"), *expert])], className="controls"
    )


def group_controls(outcomes: dict[str, list[str]], spec: Any, help_text: str) -> list[Any]:
    groups = outcomes[spec.outcome]
    choices = [*groups, OTHERS] if len(groups) > 2 else groups
    return [
        select(
            "outcome",
            "Outcome",
            list(outcomes),
            spec.outcome,
            help_text,
        ),
        html.Div(
            [
                select("case", "Case", choices, spec.case),
                select("control", "Control", choices, spec.control),
            ],
            id="groups",
            className="pair",
            hidden=not groups,
        ),
    ]


def options(labels: dict[str, str]) -> list[Any]:
    return [{"value": value, "label": label} for value, label in labels.items()]


def field(name: str, label: str, value: Any, help_text: str | None) -> dict[str, Any]:
    return {
        "id": setting(name),
        "label": label,
        "value": value,
        "description": help_text,
        "size": "xs",
        "inputWrapperOrder": _HELP_BELOW,
    }


def select(
    name: str, label: str, data: list[Any], value: str | None, help_text: str | None = None
) -> dmc.Select:
    return dmc.Select(data=data, allowDeselect=False, **field(name, label, value, help_text))


def several(
    name: str,
    label: str,
    data: list[Any],
    value: list[str],
    help_text: str | None,
    empty: str = "The usual ones",
) -> dmc.MultiSelect:
    return dmc.MultiSelect(
        data=data,
        searchable=True,
        hidePickedOptions=True,
        placeholder="None" if name == "confounders" else empty,
        **field(name, label, value, help_text),
    )


def number(name: str, label: str, spec: Spec, help_text: str | None = None) -> dmc.NumberInput:
    (least, most), value = spec.LIMITS[name], getattr(spec, name)
    return dmc.NumberInput(
        min=least, max=most, allowDecimal=False, **field(name, label, value, help_text)
    )


def segments(
    name: str, label: str, labels: dict[str, str], value: str, help_text: str = ""
) -> html.Fieldset:
    choice = dmc.SegmentedControl(
        id=setting(name),
        data=options(labels),
        value=value,
        size="xs",
        fullWidth=True,
        color="brand",
        transitionDuration=0,
    )
    return html.Fieldset(
        [html.Legend(label), choice, html.P(help_text, id=f"{name}-help", className="help")],
        className=name,
    )

"""The settings column. assets/settings.js writes each "setting" control into the address."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from analysis.data.columns import column_type
from analysis.data.groups import REST
from analysis.data.study import Study
from analysis.figures.wording import ADJUSTMENT_WORDS, REDUCER_LABELS
from analysis.workflows.mode_spec import ModeSpec

REDUCER_HELP = {
    "pca": "Keeps the largest variations in shape.",
    "pls": "Keeps what varies most with the outcome.",
    "pca_pls": "PCA drops noise, then PLS follows the outcome.",
    "lda": "One index, for groups that vary alike.",
    "imca": "One index, for groups of any distribution.",
}
OTHERS = {"value": REST, "label": "All others"}
_HELP_BELOW = ["label", "input", "description"]


def setting(name: str) -> dict[str, str]:
    return {"setting": name}


def usable_columns(study: Study) -> list[Any]:
    return [name for name in study.table.columns if column_type(study.table[name]) != "text"]


def controls(study: Study, outcomes: dict[str, list[str]], spec: ModeSpec) -> html.Aside:
    """`spec` has its outcome and both groups spelled as in the study."""
    groups = outcomes[spec.outcome]
    columns = usable_columns(study)
    sets = study.select(spec.structures, spec.phases)
    structures = [{"value": name, "label": study.label_of(name)} for name in study.structures]
    adjustments = {name: name.capitalize() for name in ADJUSTMENT_WORDS}
    fits = {"within": "Within groups", "controls": "Controls only", "pooled": "Pooled"}
    expert = [
        _select(
            "deflation_fit",
            "Deflation is fitted on",
            _options(fits),
            spec.deflation_fit,
            "Pooled also removes part of the group's effect.",
        ),
        _number(
            "deflation_components",
            "Deflation components",
            spec.deflation_components,
            "Empty means all: least squares.",
        ),
        _select(
            "remove_size",
            "Size",
            _options({"false": "Keep", "true": "Remove"}),
            str(spec.remove_size).lower(),
            "Remove it to compare shape alone.",
        ),
        _select(
            "value_shape",
            "Shape for a value",
            _options({"regression": "Expected", "mahalanobis": "Least Mahalanobis distance"}),
            spec.value_shape,
            "For a continuous outcome. The second exaggerates.",
        ),
        _select(
            "picked",
            "Model",
            _options({"false": "Chosen beforehand", "true": "Picked from the lab's grid"}),
            str(spec.picked).lower(),
            "Held-out figures allow for picking.",
        ),
        _select(
            "divergence",
            "IMCA maximises",
            _options(
                {"bhattacharyya": "Bhattacharyya distance", "kl": "Kullback-Leibler divergence"}
            ),
            spec.divergence,
            "The second depends on the densities' floor.",
        ),
        _number(
            "further_modes",
            "Further IMCA modes",
            spec.further_modes,
            "They appear in each view's menu.",
        ),
        _number("folds", "Folds", spec.folds, "For the held-out figures."),
        _number("permutations", "Sign flips", spec.permutations, "More allow a smaller p-value."),
        _number("seed", "Seed", spec.seed, "Draws the folds and the sign flips."),
        html.Div(
            _number("principal_components", "Components shown", spec.principal_components),
            hidden=True,
        ),
    ]
    column = [
        _select(
            "outcome",
            "Outcome",
            list(outcomes),
            spec.outcome,
            "Groups to compare, or a number such as BMI.",
        ),
        html.Div(
            [
                _select("case", "Case", [*groups, *[OTHERS][: len(groups) > 2]], spec.case),
                _select(
                    "control", "Control", [*groups, *[OTHERS][: len(groups) > 2]], spec.control
                ),
            ],
            id="groups",
            className="pair",
            hidden=not groups,
        ),
        _several(
            "confounders",
            "Confounders",
            columns,
            list(spec.confounders),
            "Subjects are compared at equal values of these.",
        ),
        _segments("adjustment", "Adjustment", adjustments, spec.adjustment),
        _segments("reducer", "Reducer", REDUCER_LABELS, spec.reducer),
        html.Div(
            [
                _number("pca_components", "PCA components", spec.recipe.pca_components or None),
                _number("pls_components", "PLS components", spec.pls_components),
            ],
            className="pair components",
        ),
    ]
    subgroups = [f"{name}={group}" for name, own in outcomes.items() for group in own]
    subgroups = list(dict.fromkeys([*subgroups, *filter(None, [spec.subgroup])]))
    if subgroups:
        field = _field("subgroup", "Only these subjects", spec.subgroup, None)
        column.append(dmc.Select(data=subgroups, placeholder="Everyone", clearable=True, **field))
    if len(study.structures) > 1:
        chosen = list(dict.fromkeys(shapes.structure for shapes in sets))
        column.append(
            _several("structures", "Structures", structures, chosen, "These are analysed together.")
        )
    if len(study.phases) > 1:
        chosen = list(dict.fromkeys(shapes.phase for shapes in sets if shapes.phase))
        column.append(
            _several("phases", "Phases", list(study.phases), chosen, "These are analysed together.")
        )
    return html.Aside(
        [*column, html.Details([html.Summary("Expert settings"), *expert])], className="controls"
    )


def _options(labels: dict[str, str]) -> list[Any]:
    return [{"value": value, "label": label} for value, label in labels.items()]


def _field(name: str, label: str, value: Any, help_text: str | None) -> dict[str, Any]:
    return {
        "id": setting(name),
        "label": label,
        "value": value,
        "description": help_text,
        "size": "xs",
        "inputWrapperOrder": _HELP_BELOW,
    }


def _select(
    name: str, label: str, data: list[Any], value: str | None, help_text: str | None = None
) -> dmc.Select:
    return dmc.Select(data=data, allowDeselect=False, **_field(name, label, value, help_text))


def _several(
    name: str, label: str, data: list[Any], value: list[str], help_text: str
) -> dmc.MultiSelect:
    return dmc.MultiSelect(
        data=data,
        searchable=True,
        hidePickedOptions=True,
        placeholder="None" if name == "confounders" else "The usual ones",
        **_field(name, label, value, help_text),
    )


def _number(
    name: str, label: str, value: int | None, help_text: str | None = None
) -> dmc.NumberInput:
    least, most = ModeSpec.LIMITS[name]
    return dmc.NumberInput(
        min=least, max=most, allowDecimal=False, **_field(name, label, value, help_text)
    )


def _segments(name: str, label: str, labels: dict[str, str], value: str) -> html.Fieldset:
    choice = dmc.SegmentedControl(
        id=setting(name),
        data=_options(labels),
        value=value,
        size="xs",
        fullWidth=True,
        color="brand",
        transitionDuration=0,
    )
    return html.Fieldset(
        [html.Legend(label), choice, html.P(id=f"{name}-help", className="help")], className=name
    )

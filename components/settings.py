"""The frame of every analysis page: a column of settings, held in the address."""

from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import parse_qs

from dash import ALL, Dash, Input, Output, State, dcc, html

from analysis.data.choices import REDUCER_HELP
from analysis.data.groups import (
    choose_groups,
    groups_of,
    is_continuous,
    likely_control,
    likely_outcomes,
)
from analysis.data.names import find_name, folded
from analysis.data.study import Study
from analysis.figures.wording import ADJUSTMENT_WORDS
from analysis.workflows.mode_spec import DEFAULT_PCA_COMPONENTS, ModeSpec
from analysis.workflows.questions import QUESTIONS
from analysis.workflows.spec import Spec
from components.controls import OTHERS, controls, setting, usable_columns
from components.widgets import Query, address, empty_page, link, required, script

S = TypeVar("S", bound=Spec)
# These stay out of the address while they have their defaults.
_EXPERT_SETTINGS = (
    "deflation_fit",
    "remove_size",
    "value_shape",
    "picked",
    "divergence",
    "further_modes",
    "folds",
    "permutations",
    "seed",
    "principal_components",
)


def spec_of(query: Query, kind: type[S]) -> S:
    return kind.from_dict(
        {key: own if key in kind.lists() else own[0] for key, own in query.items()}
    )


def asked(settings: str, kind: type[S]) -> tuple[str, S]:
    """The study and the spec of an address's query."""
    query = parse_qs(settings)
    return required(query, "study"), spec_of(query, kind)


def question_of(settings: str) -> tuple[str, str, Any]:
    """The study, the question and the spec of an address's query. Explore has no view."""
    view = parse_qs(settings).get("view", ["modes"])[0].partition(".")[0]
    question = find_name(view, QUESTIONS, "analysis")
    name, spec = asked(settings, QUESTIONS[question].spec)
    return name, question, spec


def analysis_page(
    study: Study, query: Query, results: list[Any], above: list[Any], stores: list[str]
) -> html.Main:
    """`results` fade while new ones are awaited; `above` stays as it is."""
    name, outcomes = required(query, "study"), likely_outcomes(study.table)
    if not study.shapes:
        words = "This study holds radiomic features, but no shapes."
        return empty_page(words, link("Analyse its features", address("radiomics", study=name)))
    if not outcomes:
        return empty_page(
            "Comparing shapes takes a subject table with an outcome, "
            "and this study has none. Import it again with one.",
            link("See its shapes and measurements", address("cohort", study=name)),
        )
    spec = spelled_out(study, spec_of({"outcome": list(outcomes)} | query, ModeSpec))
    facts = {
        "study": name,
        **group_facts(study, outcomes, spec),
        "sharesSettings": True,
        "columns": usable_columns(study),
        "unwritten": {key: str(getattr(ModeSpec, key)).lower() for key in _EXPERT_SETTINGS},
        "pcaComponents": DEFAULT_PCA_COMPONENTS,
        "help": {"adjustment": ADJUSTMENT_WORDS, "reducer": REDUCER_HELP},
    }
    return settings_page(controls(study, outcomes, spec), facts, results, above, stores)


def settings_page(
    column: html.Aside,
    facts: dict[str, Any],
    results: list[Any],
    above: list[Any],
    stores: list[str],
) -> html.Main:
    """`facts` are for assets/settings.js: the study, and defaults to keep out of the address."""
    refusal = html.Div(id="refusal", className="problem", role="alert")
    return html.Main(
        [
            column,
            html.Div(
                [*above, refusal, html.Div(results, className="of-picture")],
                id="results",
                className="results",
            ),
            dcc.Store(id="facts", data=facts),
            *(dcc.Store(id=store) for store in ("settings", *stores)),
        ],
        className="analysis",
    )


def group_facts(study: Study, outcomes: dict[str, list[str]], spec: Any) -> dict[str, Any]:
    """What the script needs to offer each outcome's groups. The spec's joins the `outcomes`."""
    outcomes[spec.outcome] = groups_of(study.table[spec.outcome]) if spec.case else []
    groups = {
        column: {"groups": own, "control": likely_control(own) if own else None}
        for column, own in outcomes.items()
    }
    return {"outcomes": groups, "others": OTHERS}


def spelled_out(study: Study, spec: Any) -> Any:
    """The spec with its columns and groups spelled as the controls offer them."""
    outcome = find_name(spec.outcome, study.table.columns, "column")
    columns = {folded(name): name for name in study.table.columns}
    confounders = tuple(columns.get(folded(name), name) for name in spec.confounders)
    spec = replace(spec, outcome=outcome, confounders=confounders)
    case, control, groups = spec.case, spec.control, groups_of(study.table[outcome])
    if case is None and control is None:
        if is_continuous(study.table[outcome]):
            return spec
        control = likely_control(groups) if groups else None
        case = next((group for group in groups if group != control), None)
    case, control = choose_groups(study.table[outcome], case, control)
    return replace(spec, case=case, control=control)


def register_settings(app: Dash) -> None:
    def in_browser(function: str, *wiring: Any, at_start: bool = False) -> None:
        app.clientside_callback(
            script("settings", function),
            *wiring,
            State("facts", "data"),
            prevent_initial_call=not at_start,
        )

    groups = [setting("case"), setting("control")]
    in_browser(
        "chooseGroups",
        *(Output(control, prop) for prop in ("value", "data") for control in groups),
        Output("groups", "hidden"),
        *(Input(control, "value") for control in (setting("outcome"), *groups)),
    )
    in_browser(
        "resetComponents",
        Output(setting("pca_components"), "value"),
        Input(setting("reducer"), "value"),
    )
    in_browser(
        "explain",
        *(Output(setting(name), "disabled") for name in ("pca_components", "pls_components")),
        *(Output(f"{name}-help", "children") for name in ("reducer", "adjustment")),
        *(Input(setting(name), "value") for name in ("reducer", "adjustment", "confounders")),
        at_start=True,
    )
    in_browser(
        "writeAddress", Output("settings", "data"), Input({"setting": ALL}, "value"), at_start=True
    )

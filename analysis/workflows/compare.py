"""Does a shape index tell the groups apart better than what is measured anyway?"""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from analysis.data.arrays import Flags, Floats, Ints
from analysis.data.confounders import terms_of
from analysis.data.families import GEOMETRY, TEXTURE, family_sizes
from analysis.data.names import find_name, words
from analysis.data.progress import Progress, unreported
from analysis.data.study import Exclusion, Study
from analysis.errors import InputError, listing
from analysis.methods.statistics.comparison import (
    auc_interval,
    box_m_p_value,
    calibration_points,
    corrected_t_p_value,
    delong_p_value,
    roc_points,
)
from analysis.methods.statistics.contrast import Contrast
from analysis.methods.statistics.logistic import fit_logistic
from analysis.methods.statistics.reducers import INDICES
from analysis.methods.statistics.validation import auc, cross_validate, losses
from analysis.workflows.added_value import added_value_p
from analysis.workflows.measure import measurements
from analysis.workflows.mode_spec import CompareSpec
from analysis.workflows.result import Result, answers
from analysis.workflows.setting import Setting

BASELINE = "Baseline"
INDEX_NAMES = tuple(reducer.upper() for reducer in INDICES)
"""What the names of the shape models begin with."""


@dataclass(frozen=True)
class Model:
    """Intervals are 95 %. `added` is what it has beyond the baseline: held out, for an index."""

    name: str
    roc: Floats
    calibration: Floats
    added: dict[str, Floats]
    held_out: dict[str, Any]
    in_sample: dict[str, Any]


@dataclass(frozen=True)
class Relation:
    """Two measurements, each group's slope and intercept (cases first), and a test of slopes."""

    x_label: str
    y_label: str
    x: Floats
    y: Floats
    lines: list[tuple[float, float]]
    p_value: float


@dataclass(frozen=True)
class TextureTest:
    """Whether the features add to the baseline, and to that with the usual measurements.

    `p_values` are by the name of the model added to; None where the test can't be made.
    """

    name: str
    regions: tuple[str, ...]
    families: dict[str, int]
    p_values: dict[str, float | None]
    draws: int


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """`models` are ranked by held-out log-loss. `shape_adds` tests LDA on all the chosen phases."""

    spec: CompareSpec
    outcome: str
    case: str
    control: str
    confounders: tuple[str, ...]
    is_case: Flags
    models: list[Model]
    shape_adds: float
    permutations: int
    texture: TextureTest | None
    relations: list[Relation]
    assumptions: dict[str, float]
    left_out: tuple[Exclusion, ...]
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        return pd.json_normalize(self.to_dict()["models"], sep="_").set_index("name")

    @property
    def correlations(self) -> pd.DataFrame:
        """Between the held-out indices and the measurements."""
        return (
            pd.DataFrame({name: own for model in self.models for name, own in model.added.items()})
            .sort_index(axis=1)
            .corr()
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "n": len(self.is_case),
            "case": self.case,
            "control": self.control,
            "baseline": list(self.confounders),
            "models": [
                {"name": m.name, "held_out": m.held_out, "in_sample": m.in_sample}
                for m in self.models
            ],
            "shape_adds_p_value": self.shape_adds,
            "texture": self.texture
            and {
                "regions": list(self.texture.regions),
                "families": self.texture.families,
                "adds_p_values": self.texture.p_values,
            },
            "slopes": {
                f"{r.y_label} against {r.x_label}": {"lines": r.lines, "p_value": r.p_value}
                for r in self.relations
            },
            "lda_assumptions": self.assumptions,
            "left_out": [dict(vars(exclusion)) for exclusion in self.left_out],
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.models)} models; the best is {self.models[0].name}>"


def prepare_comparison(study: Study, spec: CompareSpec) -> Setting:
    extra = [find_name(name, study.table.columns, "column") for name in spec.columns]
    setting = Setting(study, spec, also_needs=extra)
    setting.sample.groups("Comparing models")
    if (outcome := setting.sample.outcome) in extra:
        raise InputError(f"{outcome} is the outcome, so it can't predict it. Pick other columns.")
    return setting


@answers
def compare(study: Study, spec: CompareSpec, progress: Progress = unreported) -> Comparison:
    setting = prepare_comparison(study, spec)
    sample, folds = setting.sample, setting.folds()
    is_case, design, notes = sample.values, sample.design, list(sample.notes)
    column_sets, relations = _measured(setting, spec.columns, notes)
    fits = []
    for name, columns in {BASELINE: {}, **column_sets}.items():
        terms = np.column_stack([design, *columns.values()])
        held_out = cross_validate(terms[:, :0], terms, is_case, [], folds).baseline
        fits.append((name, held_out, columns, columns))
    texture = None
    if study.features:
        texture, textured = _texture(setting, next(iter(column_sets.items())), folds, notes)
        fits += textured

    phases = list(dict.fromkeys(shapes.phase for shapes in setting.sets))
    choices = [*([[phase] for phase in phases] if 1 < len(phases) <= 3 else []), phases]
    for done, chosen in enumerate(choices):
        progress("Validating the indices", done, len(choices))
        shapes = setting.shapes_at(chosen)
        recipes = [replace(spec.recipe, reducer=reducer) for reducer in INDICES]
        with setting.threads(with_imca=True):
            found = cross_validate(shapes, design, is_case, recipes, folds)
            training = setting.training(shapes=shapes)
            for recipe, log_odds, scores in zip(
                recipes, found.predictions, found.scores, strict=True
            ):
                name = f"{recipe.reducer.upper()} {' + '.join(chosen)}".strip()
                fits.append(
                    (
                        name,
                        log_odds,
                        {name: scores},
                        {name: training.fit(recipe).scores(shapes, design)},
                    )
                )

    lda = replace(
        spec,
        reducer="lda",
        adjustment="covariate",
        pca_components=spec.recipe.pca_components or None,
    )
    with setting.threads():
        model = setting.training().fit(lda.recipe)
        axes = model.analysed.principal(model.reduction.principal_count)[0]
        # Fewer permutations keep a large cohort's wait about the same.
        count = 199 if len(is_case) < 1000 else 99
        reduced = replace(setting.fitting, spec=lda, shapes=setting.shapes[:, : 2 * len(axes)])
        p_value = added_value_p(reduced, folds, count, setting.random(8), progress)
    assumptions = _assumptions(
        model.scores(setting.shapes, design), model.analysed.values @ axes.T, is_case
    )
    models = _scored(fits, design, is_case, folds)
    return Comparison(
        spec,
        sample.outcome,
        sample.case,
        sample.control,
        sample.confounders,
        is_case,
        models,
        p_value,
        count,
        texture,
        relations,
        assumptions,
        sample.left_out,
        notes,
    )


def _measured(
    setting: Setting, extra: tuple[str, ...], notes: list[str]
) -> tuple[dict[str, dict[str, Floats]], list[Relation]]:
    """The models made of measurements and table columns, and the relations between volumes."""
    study, sample = setting.study, setting.sample
    table = study.table.loc[list(sample.ids)]
    found = measurements(study, setting.sets, setting.space.sizes)
    values = {name: own.values[sample.rows] for name, own in found.items()}
    usual = {own.label: values[name] for name, own in found.items() if own.headline}
    sets = {"Volumes and mass" if "lv_mass_g" in found else "Measurements": usual}
    relations = []
    if {"lv_edv_ml", "lv_esv_ml"} <= set(values):
        bsa = next(
            (
                table[name]
                for name in table
                if words(name)[:1] == ["bsa"] and table[name].dtype == float
            ),
            None,
        )
        volumes = {"EDV (mL)": values["lv_edv_ml"], "ESV (mL)": values["lv_esv_ml"]}
        if bsa is not None and bsa.notna().all():
            volumes = {
                f"{name[:3]}I (mL/m²)": own / bsa.to_numpy() for name, own in volumes.items()
            }
            sets["ESVI and EDVI"] = volumes
        else:
            notes.append("ESVI and EDVI need every subject's BSA, so they are left out.")
        edv, esv = volumes.items()
        relations = [
            _relation(*pair, sample.values)
            for pair in ((edv, esv), (esv, ("EF (%)", values["lv_ef_percent"])))
        ]
    if names := [find_name(name, table.columns, "column") for name in extra]:
        terms = {
            f"{name} {level}".strip(): own
            for name in names
            for level, own in terms_of(table[name]).items()
        }
        title = listing(names)
        sets[f"Column {title}" if title in (BASELINE, *sets) else title] = terms
    return sets, relations


def _relation(x: tuple[str, Floats], y: tuple[str, Floats], is_case: Flags) -> Relation:
    lines = [np.polyfit(x[1][own], y[1][own], 1).tolist() for own in (is_case, ~is_case)]
    interaction = Contrast.of(x[1] * is_case, np.column_stack([x[1], is_case]))
    p_value = float(interaction.p_values(y[1][:, None])[0])
    return Relation(
        x[0], y[0], x[1], y[1], [(slope, intercept) for slope, intercept in lines], p_value
    )


def _assumptions(index: Floats, scores: Floats, is_case: Flags) -> dict[str, float]:
    from scipy.stats import levene, shapiro

    groups = index[is_case], index[~is_case]
    leading = scores[:, : min(5, min(map(len, groups)) - 2)]
    return {
        "normal_cases_p": float(shapiro(groups[0][:5000]).pvalue),
        "normal_controls_p": float(shapiro(groups[1][:5000]).pvalue),
        "variance_ratio": float(groups[0].var(ddof=1) / groups[1].var(ddof=1)),
        "equal_variance_p": float(levene(*groups).pvalue),
        "equal_covariance_p": box_m_p_value(leading[is_case], leading[~is_case]),
    }


_Fit = tuple[str, Floats, dict[str, Floats], dict[str, Floats]]
"""A name, held-out log-odds, and the added columns as held out and as in the sample."""


def _texture(
    setting: Setting, usual: tuple[str, dict[str, Floats]], folds: Ints, notes: list[str]
) -> tuple[TextureTest | None, list[_Fit]]:
    """The score with the baseline, and with the `usual` measurements too."""
    # Loading the classifiers takes a second, which a study without features is spared.
    from analysis.workflows.radiomics.score import DRAWS, texture_features, texture_score

    sample, spec = setting.sample, cast(CompareSpec, setting.spec)
    if (found := texture_features(setting.study, sample, spec, notes)) is None:
        return None, []
    families, rivals = family_sizes(found.names), dict([(BASELINE, {}), usual])
    name = "Features" if GEOMETRY in families else TEXTURE
    designs = [_joined(sample.design, own) for own in rivals.values()]
    score = texture_score(found.values, sample.values, designs, folds, spec.seed)
    fits: list[_Fit] = [
        (
            f"{rival} + {name}" if columns else name,
            log_odds,
            {name: score.held_out} | columns,
            {name: score.in_sample} | columns,
        )
        for (rival, columns), log_odds in zip(rivals.items(), score.log_odds, strict=True)
    ]
    p_values = dict(zip(rivals, score.adds_p_values, strict=True))
    return TextureTest(name, tuple(found.counts), families, p_values, DRAWS), fits


def _joined(design: Floats, columns: dict[str, Floats]) -> Floats:
    standardised = [(own - own.mean()) / (own.std(ddof=1) or 1) for own in columns.values()]
    return np.column_stack([design, *standardised])


def _scored(fits: list[_Fit], design: Floats, is_case: Flags, folds: Ints) -> list[Model]:
    best = min((losses(is_case, log_odds) for _, log_odds, _, _ in fits), key=np.mean)
    baseline = fit_logistic(design, is_case)
    models = []
    for name, log_odds, added, columns in fits:
        own = losses(is_case, log_odds)
        # With no predictors, the folds' slightly different shares of cases are no ranking.
        ranking = log_odds if design.size or columns else np.zeros_like(log_odds)
        held_out = {
            "auc": auc(is_case, ranking),
            "auc_interval": auc_interval(is_case, ranking),
            "log_loss": float(own.mean()),
            "log_loss_interval": (
                own.mean() + np.array([-1.96, 1.96]) * own.std(ddof=1) / np.sqrt(len(own))
            )
            .clip(0)
            .tolist(),
            "p_against_best": corrected_t_p_value(own - best, folds),
        }
        fit = fit_logistic(_joined(design, columns), is_case)
        last = slice(1 + design.shape[1], None)
        ratios = np.exp(
            (fit.coefficients[last, None] + np.outer(fit.errors[last], [0, -1.96, 1.96])).clip(
                max=700
            )
        )
        in_sample = {
            "auc": auc(is_case, fit.log_odds),
            "deviance": fit.deviance,
            "aic": fit.aic,
            "bic": fit.bic,
            "odds_ratios": dict(zip(columns, ratios.tolist(), strict=True)),
            "firth": fit.is_firth,
            "delong_p_against_baseline": delong_p_value(is_case, fit.log_odds, baseline.log_odds),
        }
        models.append(
            Model(
                name,
                roc_points(is_case, ranking),
                calibration_points(is_case, log_odds),
                added,
                held_out,
                in_sample,
            )
        )
    return sorted(models, key=lambda model: model.held_out["log_loss"])

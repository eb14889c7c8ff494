"""Does a mode survive a cohort that is unbalanced on purpose?"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats, Ints
from analysis.data.choices import Adjustment, DeflationFit, Recipe, Reducer
from analysis.data.columns import column_type
from analysis.data.confounders import numbers_of
from analysis.data.names import find_name
from analysis.data.progress import Progress, unreported
from analysis.data.sample import SMALLEST_GROUP
from analysis.data.study import Study
from analysis.errors import InputError
from analysis.methods.statistics.contrast import Contrast
from analysis.methods.statistics.deflation import confounder_effects
from analysis.methods.statistics.discriminant import Training
from analysis.methods.statistics.reducers import INDICES
from analysis.methods.statistics.resampling import biased_rows, similarities
from analysis.workflows.deformation import Band, bands_of
from analysis.workflows.mode_spec import StressSpec
from analysis.workflows.refits import Fitting
from analysis.workflows.result import Result, answers
from analysis.workflows.setting import ADJUSTMENTS, REACH_SD, Setting

DUMMY_NOISE_SD = 0.5


@dataclass(frozen=True, repr=False)
class StressResult(Result):
    """Arrays have a value for each repeat. `strategies` are pairs of a reducer and an adjustment.

    Attributes
    ----------
    to_whole : (n_strategies, n_repeats)
        The similarity of each unbalanced cohort's mode to the same strategy's on the whole cohort.
    to_variable, whole_to_variable
        Those modes' and the whole cohort's similarity to the biased variable's own pattern.
    bands
        For the spec's reducer: adjustment -> measurement -> the band of the response curves.
    dummy_kept, dummy_cosine
        With a confounder that is only the group plus noise, for each way to fit deflation: the
        share of the group difference that survives, and how like it the dummy's pattern is.
    """

    spec: StressSpec
    variable: str
    group: str
    kept: int
    of: int
    shift: tuple[float, float]
    strategies: list[tuple[str, str]]
    to_whole: Floats
    to_variable: Floats
    whole_to_variable: Floats
    bands: dict[str, dict[str, Band]]
    dummy_kept: dict[str, Floats]
    dummy_cosine: dict[str, Floats]

    @property
    def table(self) -> pd.DataFrame:
        """Medians for each reducer and adjustment."""
        columns = {"to_whole_cohort": self.to_whole, "to_variable": self.to_variable}
        index = pd.MultiIndex.from_tuples(self.strategies, names=["reducer", "adjustment"])
        return pd.DataFrame({name: np.median(own, axis=1) for name, own in columns.items()}, index)

    @property
    def stability(self) -> dict[str, float]:
        """For the spec's reducer: adjustment -> median similarity to the whole-cohort mode."""
        return self.table.loc[self.spec.reducer]["to_whole_cohort"].to_dict()

    @property
    def response(self) -> dict[str, dict[str, float]]:
        """Adjustment -> measurement -> the median change, in percent, at +1 SD."""
        return {
            how: {name: band.response() for name, band in own.items()}
            for how, own in self.bands.items()
        }

    def to_dict(self) -> dict[str, Any]:
        dummy = {
            fit: {
                "effect_kept": float(np.median(kept)),
                "cosine": float(np.median(self.dummy_cosine[fit])),
            }
            for fit, kept in self.dummy_kept.items()
        }
        return {
            "bias_on": self.variable,
            "kept": self.kept,
            "stability": self.stability,
            "response": self.response,
            "strategies": self.table.reset_index().to_dict("records"),
            "dummy": dummy,
        }

    def __repr__(self) -> str:
        return (
            f"<StressResult on {self.variable}: "
            f"{ ({k: round(v, 2) for k, v in self.stability.items()}) }>"
        )


@answers
def stress(study: Study, spec: StressSpec, progress: Progress = unreported) -> StressResult:
    setting, variable, count = prepare(study, spec)
    # IMCA takes many times as long as the others, so the indices are stressed only when chosen.
    reducers = [name for name in setting.reducers if name not in INDICES or name == spec.reducer]
    sample, recipes, rng = setting.sample, setting.every_strategy(reducers), setting.random(6)
    values = numbers_of(study.table.loc[list(sample.ids), variable])
    thinned, sign = (sample.values, -1) if spec.downsample == "cases" else (~sample.values, 1)
    with setting.threads():
        whole = np.array([model.weights for model in map(setting.training().fit, recipes.values())])
        # The variable's own pattern is what predicts it among subjects of one group.
        group = sample.values[:, None].astype(float)
        within = values - group[:, 0] * (
            values[sample.values].mean() - values[~sample.values].mean()
        )
        pattern = (
            Training(setting.shapes, group, within)
            .fit(replace(recipes["pls", "deflation"], deflation_fit="pooled"))
            .weights
        )
        dummy_kept, dummy_cosine = _dummy_experiment(setting, spec.repeats)
    draws = [biased_rows(thinned, sign * values, count, rng) for _ in range(spec.repeats)]
    refits = setting.fitting.refit(
        "Refitting unbalanced cohorts", partial(_refit, recipes), draws, len(reducers), progress
    )
    weights, steps = map(np.array, zip(*refits, strict=True))
    means = [values[rows[thinned[rows]]].mean() for rows in draws]
    progress("Measuring the modes", spec.repeats, spec.repeats)
    by_strategy, reference = weights.transpose(1, 0, 2), setting.reference
    return StressResult(
        spec=spec,
        variable=variable,
        group=sample.case if spec.downsample == "cases" else sample.control,
        kept=count,
        of=int(thinned.sum()),
        shift=(float(values[thinned].mean()), float(np.mean(means))),
        strategies=[(reducer, how) for reducer, how in recipes],
        to_whole=np.array(
            [similarities(reference, *pair) for pair in zip(by_strategy, whole, strict=True)]
        ),
        to_variable=similarities(reference, by_strategy, pattern),
        whole_to_variable=similarities(reference, whole, pattern),
        bands={
            how: bands_of(setting.curves(steps[:, row], REACH_SD))
            for row, how in enumerate(ADJUSTMENTS)
        },
        dummy_kept=dummy_kept,
        dummy_cosine=dummy_cosine,
    )


def prepare(study: Study, spec: StressSpec) -> tuple[Setting, str, int]:
    """The setting, the variable and how many of the group to keep, or an InputError."""
    if not spec.confounders:
        raise InputError("Pick at least one confounder, so that there is something to adjust for.")
    variable = find_name(spec.bias_on or spec.confounders[0], study.table.columns, "column")
    setting = Setting(study, spec, also_needs=[variable])
    is_case, column = (
        setting.sample.groups("The stress test"),
        study.table.loc[list(setting.sample.ids), variable],
    )
    thinned = is_case if spec.downsample == "cases" else ~is_case
    is_unordered = column_type(column) != "number" and column.nunique() > 2
    if is_unordered or column_type(column) == "text" or column[thinned].nunique() < 2:
        raise InputError(
            f"{variable} doesn't rank the {spec.downsample}. "
            "Unbalance a number or a two-level column."
        )
    count = round(spec.keep * thinned.sum())
    if count < SMALLEST_GROUP:
        raise InputError(
            f"Keeping {spec.keep:.0%} of {thinned.sum()} {spec.downsample} leaves {count}, and a "
            f"fit takes at least {SMALLEST_GROUP}. Keep more."
        )
    return setting, variable, count


def _refit(
    recipes: dict[tuple[Reducer, Adjustment], Recipe], fitting: Fitting, rows: Ints
) -> tuple[list[Floats], list[Floats]]:
    """Each strategy's weights, and the step of the spec's reducer under each adjustment."""
    models = dict(zip(recipes, map(fitting.training(rows).fit, recipes.values()), strict=True))
    steps = [models[fitting.spec.reducer, how].step() for how in ADJUSTMENTS]
    return [model.weights for model in models.values()], steps


def _dummy_experiment(
    setting: Setting, repeats: int
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    shapes, is_case, rng = setting.reference, setting.sample.values, setting.random(7)
    contrast = Contrast.of(is_case, setting.sample.design[:, :0])
    difference = contrast.difference(shapes)
    dummies = is_case[:, None] + rng.normal(0, DUMMY_NOISE_SD, (repeats, len(is_case), 1))
    kept: dict[str, Floats] = {}
    cosines: dict[str, Floats] = {}
    for fit in get_args(DeflationFit):
        effects = np.concatenate([confounder_effects(shapes, own, is_case, fit) for own in dummies])
        along = effects @ difference / (difference @ difference)
        kept[fit] = 1 - contrast.difference(dummies[..., 0].T) * along
        cosines[fit] = along * np.linalg.norm(difference) / np.linalg.norm(effects, axis=1)
    return kept, cosines

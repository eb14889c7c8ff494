"""What does adjustment change? The four strategies side by side, and each confounder's shape."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.data.study import Study
from analysis.errors import InputError
from analysis.methods.statistics.deflation import confounder_effects, partial_r2
from analysis.workflows.mode_result import Difference, ModePicture
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.modes import ModeAnalysis
from analysis.workflows.result import Result, answers
from analysis.workflows.setting import ADJUSTMENTS


@dataclass(frozen=True, repr=False)
class SideBySide(Result):
    """The picture is an adjusted one, whose deformations are the mode under each adjustment."""

    spec: ModeSpec
    picture: ModePicture
    unadjusted: dict[str, Difference]

    def to_dict(self) -> dict[str, Any]:
        differences = {"unadjusted": self.unadjusted, "adjusted": self.picture.differences}
        return {
            "response": {name: own.response() for name, own in self.picture.deformations.items()},
            "difference": {
                kind: {
                    name: {"change": d.change, "low": d.low, "high": d.high}
                    for name, d in own.items()
                }
                for kind, own in differences.items()
            },
        }


@dataclass(frozen=True, repr=False)
class ConfounderPatterns(Result):
    """The picture's deformations are the terms', and its `variance_shares` their partial R²."""

    spec: ModeSpec
    picture: ModePicture

    def to_dict(self) -> dict[str, Any]:
        return {
            key.removeprefix("confounder:"): {
                "partial_r2": self.picture.variance_shares[key],
                "response": own.response(),
            }
            for key, own in self.picture.deformations.items()
        }


def adjusted_analysis(study: Study, spec: ModeSpec) -> ModeAnalysis:
    analysis = ModeAnalysis(study, replace(spec, adjustment="covariate", principal_components=0))
    if not analysis.sample.confounders:
        raise InputError("Pick at least one confounder, so that there is something to adjust for.")
    return analysis


@answers
def side_by_side(study: Study, spec: ModeSpec) -> SideBySide:
    analysis = adjusted_analysis(study, spec)
    with analysis.threads():
        training = analysis.training()
        steps = {
            how: training.fit(replace(spec.recipe, adjustment=how)).step() for how in ADJUSTMENTS
        }
        deformations = {str(how): analysis.deformation(step) for how, step in steps.items()}
    unadjusted = ModeAnalysis(study, replace(spec, adjustment="none")).differences()
    return SideBySide(spec, replace(analysis.picture(), deformations=deformations), unadjusted)


@answers
def confounder_patterns(study: Study, spec: ModeSpec) -> ConfounderPatterns:
    """The change of shape with one SD of a number, or with a category against the first."""
    analysis = adjusted_analysis(study, spec)
    sample, shapes = analysis.sample, analysis.shapes
    effects = confounder_effects(
        shapes, sample.design, sample.values, spec.deflation_fit, spec.deflation_components
    )
    deformations, shares = {}, {}
    for (name, level), term, effect in zip(sample.terms, sample.design.T, effects, strict=True):
        key = f"confounder:{name}={level}" if level else f"confounder:{name}"
        own = np.array([other == name for other, _ in sample.terms])
        shares[key] = partial_r2(shapes, sample.design, own, sample.values, spec.deflation_fit)
        deformations[key] = (
            analysis.deformation(effect * np.ptp(term), 1.0)
            if level
            else analysis.deformation(effect)
        )
    return ConfounderPatterns(
        spec, replace(analysis.picture(), deformations=deformations, variance_shares=shares)
    )

"""How does shape differ with an outcome, and what tells it, allowing for confounders?"""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from analysis.data.arrays import Floats
from analysis.data.roles import END_DIASTOLE, END_SYSTOLE
from analysis.data.study import Study
from analysis.errors import InputError, listing
from analysis.methods.geometry.surface import outward_normals
from analysis.methods.statistics.contrast import ALL_FLIPPED_UP_TO, HEAVIEST_FLIPPED
from analysis.methods.statistics.discriminant import Discriminant
from analysis.methods.statistics.validation import cross_validate
from analysis.workflows.deformation import Deformation
from analysis.workflows.measure import measurements
from analysis.workflows.mode_result import (
    Difference,
    ModeEvidence,
    ModePicture,
    ModeResult,
    Surface,
    performance,
)
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.model_grid import model_grid
from analysis.workflows.result import answers
from analysis.workflows.setting import REACH_SD, Setting

_FIGURES_SD = 2.0


@answers
def run(study: Study, spec: ModeSpec) -> ModeResult:
    """Fit and validate. The study is aligned and reduced on the first call only."""
    analysis = ModeAnalysis(study, spec)
    return ModeResult(analysis.picture(), analysis.evidence())


def beyond_anatomy(mode: Deformation) -> list[str]:
    """For each direction in which the mode leaves anatomy as far out as figures show it."""
    notes = []
    for sign in (1, -1):
        for position in sign * np.linspace(0.1, _FIGURES_SD, 20):
            if why := mode.impossibility(position):
                notes.append(f"From {position:+.1f} SD, the mode's shapes are impossible: {why}.")
                break
    return notes


class ModeAnalysis(Setting):
    """The halves of a result, apart, so that a page can draw one while it waits for the other."""

    def picture(self) -> ModePicture:
        sample, values = self.sample, self.sample.values
        with self.threads():
            model = self.training().fit(self.spec.recipe)
            components, shares = self._principal_steps(model)
            if self.spec.reducer == "imca" and self.spec.further_modes:
                further = model.further_steps(values, self.spec.divergence, self.spec.further_modes)
                components |= {f"imca{number}": step for number, step in enumerate(further, 2)}
            directions = {
                "mode": model.step(),
                "difference": self.fitting.difference(model),
                **components,
            }
            reaches = dict.fromkeys(directions, REACH_SD) | self.reaches()
            deformations = {
                key: self.deformation(own, reaches[key]) for key, own in directions.items()
            }
        parts = list(zip(self.sets, self.space.spans, self.space.templates, strict=True))
        n_case = len(values) if sample.is_continuous else int(values.sum())
        if not sample.is_continuous:
            # The groups' means lie one difference apart, about the mean of both.
            origin = -n_case / len(values)
            deformations["difference"] = replace(deformations["difference"], origin=origin)
        return ModePicture(
            spec=self.spec,
            outcome=sample.outcome,
            case=sample.case,
            control=sample.control,
            n_case=n_case,
            n_control=len(values) - n_case,
            scale=(float(values.mean()), float(values.std(ddof=1)))
            if sample.is_continuous
            else None,
            confounders=sample.confounders,
            adjusted_for=() if self.spec.adjustment == "none" else sample.confounders,
            stage=self.space.stage,
            surfaces=tuple(
                Surface(
                    s.structure,
                    s.phase,
                    self.study.label_of(s.structure),
                    s.role,
                    span.start,
                    span.stop,
                    template.closure.faces.astype(np.int32),
                    coarse,
                )
                for (s, span, template), coarse in zip(parts, self.space.stand_ins, strict=True)
            ),
            mean=self.mean.astype(np.float32),
            normals=np.concatenate(
                [outward_normals(self.mean[span], template.closure) for _, span, template in parts]
            ).astype(np.float32),
            deformations=deformations,
            variance_shares=shares,
            differences=self.differences(),
            left_out=sample.left_out,
            notes=(*sample.notes, *self._notes(model), *beyond_anatomy(deformations["mode"])),
        )

    def evidence(self) -> ModeEvidence:
        sample, spec, values, folds = self.sample, self.spec, self.sample.values, self.folds()
        with self.threads():
            held_out = cross_validate(self.shapes, sample.design, values, [spec.recipe], folds)
            p_value = self.contrast().global_p_value(self.shapes, spec.permutations, self.random(1))
            grid = model_grid(self) if spec.picked else None
        predictions, baseline = held_out.predictions[0], performance(values, held_out.baseline)
        if not (sample.confounders or sample.is_continuous):
            # The folds' slightly different shares of cases are no ranking.
            baseline = replace(baseline, auc=0.5)
        flattery = (grid.loss_optimism, grid.auc_optimism) if grid else (0, 0)
        return ModeEvidence(
            ids=sample.ids,
            values=values,
            scores=held_out.scores[0],
            predictions=predictions if sample.is_continuous else expit(predictions),
            folds=folds,
            held_out=performance(values, predictions, *flattery),
            baseline=baseline,
            p_value=p_value,
        )

    def reaches(self) -> dict[str, float]:
        """How far the slider goes. A difference is magnified, but not past real shapes."""
        values = self.sample.values
        if self.sample.is_continuous:
            reach = np.abs(values - values.mean()).max() / values.std(ddof=1)
            return {"mode": REACH_SD, "difference": float(np.clip(reach, 1, 2 * REACH_SD))}
        difference = self.contrast().difference(self.shapes)
        spread = (self.shapes @ difference).std(ddof=1) / (difference @ difference or 1.0)
        return {"mode": REACH_SD, "difference": float(np.clip(np.floor(2.5 * spread), 1, 3))}

    def towards(self, subject: str) -> Deformation:
        """The line from the analysed subjects' mean to one subject's shape, at position 1."""
        if subject not in self.space.ids:
            raise InputError(f"{subject} is not among the subjects who have these shapes.")
        own = self.space.coordinates[self.space.ids.index(subject)]
        return self.deformation(own - self.shapes.mean(axis=0), 1.0)

    def _principal_steps(self, model: Discriminant) -> tuple[dict[str, Floats], dict[str, float]]:
        if not self.spec.principal_components:
            return {}, {}
        axes, variances = model.analysed.principal(self.spec.principal_components)
        # An axis has no sign of its own, so point it towards the cases.
        towards_cases = np.where(
            self.contrast().difference(model.analysed.values @ axes.T) < 0, -1, 1
        )
        steps = axes * (towards_cases * np.sqrt(variances))[:, None]
        shares = variances / model.analysed.values.var(axis=0, ddof=1).sum()
        names = [f"pc{number + 1}" for number in range(len(axes))]
        return dict(zip(names, steps, strict=True)), dict(zip(names, shares.tolist(), strict=True))

    def differences(self) -> dict[str, Difference]:
        found = measurements(self.study, self.sets, self.space.sizes)
        values = np.column_stack([m.values[self.sample.rows] for m in found.values()])
        contrast = self.contrast()
        changes, margins = contrast.difference(values), contrast.margin(values)
        controls = (values if self.sample.is_continuous else values[~self.sample.values]).mean(
            axis=0
        )
        figures = np.column_stack([controls, changes, changes - margins, changes + margins])
        return {
            name: Difference(m.label, m.unit, m.headline, *row)
            for (name, m), row in zip(found.items(), figures.tolist(), strict=True)
        }

    def _notes(self, model: Discriminant) -> list[str]:
        spec, recipe, reduction = self.spec, self.spec.recipe, model.reduction
        notes = []
        chosen = {name for shapes in self.sets for name in (shapes.structure, shapes.phase)}
        expected = () if spec.structures else self.study.structures
        expected += () if spec.phases else tuple({END_DIASTOLE, END_SYSTOLE} & {*self.study.phases})
        if rare := [name for name in expected if name not in chosen]:
            notes.append(
                f"Not analysed unless chosen, as many subjects lack them: {listing(rare)}."
            )
        if (
            "pca" in spec.reducer
            and (used := reduction.principal_count or 0) < recipe.pca_components
        ):
            notes.append(f"These shapes allow {used} PCA components, not {recipe.pca_components}.")
        if "pls" in spec.reducer and (used := len(reduction.basis)) < recipe.pls_components:
            notes.append(f"These shapes allow {used} PLS components, not {recipe.pls_components}.")
        if (folds := self.fold_count) < spec.folds:
            notes.append(f"There are enough subjects for {folds} folds, not {spec.folds}.")
        if spec.picked:
            notes.append("The held-out figures allow for having picked this model from the grid.")
        if spec.remove_size:
            notes.append(
                "Size is removed from the shapes, but not from the subjects' measurements."
            )
        notes += self.space.notes
        if len(self.sample.ids) > ALL_FLIPPED_UP_TO:
            notes.append(
                f"The tests flip the signs of the {HEAVIEST_FLIPPED:,} subjects who weigh most, "
                "and draw the others' sum from its normal limit."
            )
        return notes

"""How do two groups differ in shape, and what tells them apart, allowing for confounders?"""

from functools import cached_property

import numpy as np
from scipy.special import expit

from analysis.data.arrays import Floats
from analysis.data.roles import END_DIASTOLE, END_SYSTOLE
from analysis.data.sample import draw_sample
from analysis.data.study import Study
from analysis.errors import InputError, listing
from analysis.methods.geometry.surface import outward_normals
from analysis.methods.statistics.contrast import Contrast
from analysis.methods.statistics.discriminant import Discriminant, fit_discriminant
from analysis.methods.statistics.pca import principal_components
from analysis.methods.statistics.validation import auc, cross_validate, log_loss, stratified_folds
from analysis.methods.threads import threads_for
from analysis.workflows.deformation import Deformation, deformation
from analysis.workflows.measure import measurements
from analysis.workflows.mode_result import (
    Difference,
    ModeEvidence,
    ModePicture,
    ModeResult,
    Performance,
    Surface,
)
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.shape_space import shape_space

REACH_SD = 3.0


def run(study: Study, spec: ModeSpec) -> ModeResult:
    """Fit and validate. The study is aligned and reduced on the first call only."""
    analysis = ModeAnalysis(study, spec)
    return ModeResult(analysis.picture(), analysis.evidence())


class ModeAnalysis:
    """The halves of a result, apart, so that a page can draw one while it waits for the other."""

    def __init__(self, study: Study, spec: ModeSpec) -> None:
        self.study, self.spec = study, spec
        self.sets = study.select(spec.structures, spec.phases)
        self.space = shape_space(study, self.sets, spec.remove_size)
        self.sample = draw_sample(
            study, self.space.ids, spec.outcome, spec.case, spec.control, spec.confounders
        )
        self.shapes = self.space.coordinates[self.sample.rows]
        self.adjusted = spec.adjustment != "none"

    @cached_property
    def contrast(self) -> Contrast:
        design = self.sample.design
        return Contrast.of(self.sample.is_case, design if self.adjusted else design[:, :0])

    def picture(self) -> ModePicture:
        with threads_for(self.shapes.size):
            return self._picture()

    def evidence(self) -> ModeEvidence:
        with threads_for(self.shapes.size):
            return self._evidence()

    def _picture(self) -> ModePicture:
        sample, space = self.sample, self.space
        model = fit_discriminant(self.shapes, sample.design, sample.is_case, self.spec.recipe)
        difference = self.contrast.difference(self.shapes)
        components, shares = self._principal_steps(model)
        directions = {"mode": model.step(), "difference": difference, **components}
        shift, *steps = space.displacements(np.array([model.mean_shape, *directions.values()]))
        mean = space.mean + shift
        reaches = dict.fromkeys(directions, REACH_SD) | {"difference": self._reach(difference)}
        parts = list(zip(self.sets, space.spans, space.templates, strict=True))
        return ModePicture(
            spec=self.spec,
            outcome=sample.outcome,
            case=sample.case,
            control=sample.control,
            n_case=int(sample.is_case.sum()),
            n_control=int((~sample.is_case).sum()),
            confounders=sample.confounders,
            adjusted_for=sample.confounders if self.adjusted else (),
            stage=space.stage,
            surfaces=tuple(
                Surface(
                    shapes.structure,
                    shapes.phase,
                    self.study.label_of(shapes.structure),
                    shapes.role,
                    span.start,
                    span.stop,
                    template.closure.faces.astype(np.int32),
                )
                for shapes, span, template in parts
            ),
            mean=mean.astype(np.float32),
            normals=np.concatenate(
                [outward_normals(mean[span], template.closure) for _, span, template in parts]
            ).astype(np.float32),
            deformations={
                name: deformation(self.study, self.sets, space, mean, step, reaches[name])
                for name, step in zip(directions, steps, strict=True)
            },
            variance_shares=shares,
            differences=self._differences(),
            left_out=sample.left_out,
            notes=(*sample.notes, *self._notes(model)),
        )

    def _evidence(self) -> ModeEvidence:
        sample, is_case = self.sample, self.sample.is_case
        for_folds, for_flips = np.random.default_rng(self.spec.seed).spawn(2)
        folds = stratified_folds(is_case, self._fold_count(), for_folds)
        held_out = cross_validate(self.shapes, sample.design, is_case, self.spec.recipe, folds)
        baseline = held_out.baseline_log_odds
        # With no confounders, the folds' slightly different shares of cases are no ranking.
        ranking = baseline if sample.confounders else np.zeros_like(baseline)
        return ModeEvidence(
            ids=sample.ids,
            is_case=is_case,
            scores=held_out.scores,
            probabilities=expit(held_out.log_odds),
            folds=folds,
            held_out=Performance(
                auc(is_case, held_out.log_odds), log_loss(is_case, held_out.log_odds)
            ),
            baseline=Performance(auc(is_case, ranking), log_loss(is_case, baseline)),
            p_value=self.contrast.global_p_value(self.shapes, self.spec.permutations, for_flips),
        )

    def towards(self, subject: str) -> Deformation:
        """The line from the analysed subjects' mean to one subject's shape, at position 1."""
        if subject not in self.space.ids:
            raise InputError(f"{subject} is not among the subjects who have these shapes.")
        own, mean = self.space.coordinates[self.space.ids.index(subject)], self.shapes.mean(axis=0)
        shift, step = self.space.displacements(np.array([mean, own - mean]))
        return deformation(self.study, self.sets, self.space, self.space.mean + shift, step, 1.0)

    def _fold_count(self) -> int:
        is_case = self.sample.is_case
        return min(self.spec.folds, int(is_case.sum()), int((~is_case).sum()))

    def _reach(self, difference: Floats) -> float:
        """Magnify the difference up to three times, but not past the shapes that occur."""
        spread = (self.shapes @ difference).std(ddof=1) / (difference @ difference or 1.0)
        return float(np.clip(np.floor(2.5 * spread), 1, 3))

    def _principal_steps(self, model: Discriminant) -> tuple[dict[str, Floats], dict[str, float]]:
        if not self.spec.principal_components:
            return {}, {}
        axes, variances = principal_components(model.analysed, self.spec.principal_components)
        # An axis has no sign of its own, so point it towards the cases.
        towards_cases = np.where(self.contrast.difference(model.analysed @ axes.T) < 0, -1, 1)
        steps = axes * (towards_cases * np.sqrt(variances))[:, None]
        shares = variances / model.analysed.var(axis=0, ddof=1).sum()
        names = [f"pc{number + 1}" for number in range(len(axes))]
        return dict(zip(names, steps, strict=True)), dict(zip(names, shares.tolist(), strict=True))

    def _differences(self) -> dict[str, Difference]:
        found = measurements(self.study, self.sets, self.space.sizes)
        values = np.column_stack([m.values[self.sample.rows] for m in found.values()])
        changes, margins = self.contrast.difference(values), self.contrast.margin(values)
        controls = values[~self.sample.is_case].mean(axis=0)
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
        if reduction.principal and (used := len(reduction.principal[1])) < recipe.pca_components:
            notes.append(f"These shapes allow {used} PCA components, not {recipe.pca_components}.")
        if spec.reducer != "pca" and (used := len(reduction.basis)) < recipe.pls_components:
            notes.append(f"These shapes allow {used} PLS components, not {recipe.pls_components}.")
        if (folds := self._fold_count()) < spec.folds:
            notes.append(
                f"Validation used {folds} folds, one for each subject of the smaller group."
            )
        if spec.remove_size:
            notes.append(
                "Size is removed from the shapes, but not from the subjects' measurements."
            )
        if self.space.variance_kept < 1 - 1e-6:
            notes.append(
                f"The cohort is so large that it was reduced to {len(self.space.axes)} axes, which "
                f"hold {self.space.variance_kept:.1%} of the variance."
            )
        return notes

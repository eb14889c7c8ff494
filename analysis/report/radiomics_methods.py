"""The methods paragraphs of the radiomics analyses."""

import re

from analysis.data.features import SLICE_NOTE
from analysis.data.roles import END_DIASTOLE, END_SYSTOLE
from analysis.data.study import Study
from analysis.data.subgroups import Subgroup
from analysis.errors import counted, listing
from analysis.figures.radiomics.labels import APPROACHES, CLASSIFIERS, SELECTORS, region_names
from analysis.figures.radiomics.repeatability import ICC_NAMES, subjects_read
from analysis.figures.wording import group_label, variable
from analysis.report.references import cite
from analysis.workflows.radiomics.repeatability import Repeatability
from analysis.workflows.radiomics.result import RadiomicsResult
from analysis.workflows.radiomics.slices import TextureSlice

_PHASES = {END_DIASTOLE: "end-diastole", END_SYSTOLE: "end-systole"}
_SIMULATED = "The repeated readings were simulated, by perturbing the masks."


def grid_methods(result: RadiomicsResult) -> list[str]:
    spec, sample, cells = result.spec, result.sample, result.cells
    approaches, selectors, classifiers = (
        dict.fromkeys(names[getattr(cell, part)] for cell in cells)
        for part, names in {
            "approach": APPROACHES,
            "selector": SELECTORS,
            "classifier": CLASSIFIERS,
        }.items()
    )
    regions = listing(
        dict.fromkeys(region_names(cell.regions) for cell in cells if any(cell.regions)), 20
    )
    groups = " with ".join(
        group_label(sample.outcome, own) for own in (sample.case, sample.control)
    )
    repeats, folds = cells[0].aucs.shape
    subgroup = spec.subgroup and Subgroup.parse(spec.subgroup, result.study.table.columns)
    families = listing((f"{name.lower()} ({n:,})" for name, n in result.families.items()), 20)
    sentences = [
        f"We compared {groups} in {counted(len(sample.ids), 'subject')}, "
        f"by {counted(len(result.features), 'feature')}{f' of {regions}' if regions else ''}.",
        *([f"The analysis was restricted to {subgroup.in_words()}."] if subgroup else []),
        _source(result.study),
        f"The families analysed were {families}.",
        f"We evaluated {counted(len(cells), 'model')} {cite('radiomics')}: the approaches "
        f"{listing(approaches, 20)}; the feature sets {listing(selectors)}; and the classifiers "
        f"{listing(classifiers, 20)}.",
    ]
    if any("ICC" in name for name in approaches):
        sentences.append(
            f"The ICC filters kept features with an {ICC_NAMES[spec.icc]} of at least 0.75 "
            f"{cite('icc')}."
        )
    if any("DAFIT" in name for name in approaches):
        sentences.append(
            f"DAFIT {cite('dafit')} replaced each training subject by two copies, "
            "with noise of the variance of the differences between readings."
        )
    if result.simulated_readings and set(approaches) != {APPROACHES["original"]}:
        sentences.append(_SIMULATED)
    sentences.append(
        f"AUCs are from {counted(repeats, 'repeat')} of stratified {folds}-fold "
        "cross-validation by subject, with imputation, scaling, filtering, augmentation and tuning "
        "confined to the training subjects. The best AUC was corrected for its selection by "
        f"bootstrapping the held-out predictions {cite('picking')}."
    )
    if test := result.permutation:
        refitted = (
            "the whole grid"
            if spec.permute == "grid"
            else "kernel ridge models of the same feature sets"
        )
        sentences.append(
            f"The permutation test refitted {refitted} under {len(test.shuffled):,} shuffles "
            "of the outcome."
        )
    return [*sentences, *_added_value(result)]


def _added_value(result: RadiomicsResult) -> list[str]:
    if not result.sample.confounders:
        return []
    names = listing(map(variable, result.sample.confounders), 50)
    alone = f"Firth's logistic model of {names} alone was validated on the same folds."
    if not result.partitions:
        return [alone, "Added value was not tested, since a confounder separated the groups."]
    return [
        alone,
        "Deviance was partitioned between these confounders, entered together, and the pooled "
        "held-out predictions.",
        "To test whether the features add to the confounders, kernel ridge models of the same "
        "feature sets predicted the residuals of the confounders' logistic model, and "
        f"their best held-out correlation was compared with that for {result.spec.shuffles:,} "
        "outcomes drawn from that model.",
    ]


def repeatability_methods(result: Repeatability) -> list[str]:
    return [
        _source(result.study),
        *([_SIMULATED] if result.simulated_readings else []),
        f"The repeatability of {len(result.names):,} features, "
        f"over up to {max(result.readings.values())} "
        f"readings of {subjects_read(result.table)}, "
        f"was measured by {ICC_NAMES[result.spec.icc]} with "
        f"95 % intervals {cite('icc')}, and graded as excellent from 0.75, "
        "good from 0.60 and fair from "
        f"0.40 {cite('radiomics')}.",
    ]


def slice_methods(result: TextureSlice) -> list[str]:
    return [_source(result.study)]


def _source(study: Study) -> str:
    if study.slices is None:
        return "The features were supplied as tables."
    noted = (note.removeprefix(SLICE_NOTE) for note in study.notes if note.startswith(SLICE_NOTE))
    which = next(noted, "one slice").removesuffix(".")
    which = re.sub(r"(?<= at )\w+$", lambda phase: _PHASES.get(phase[0], phase[0]), which)
    return (
        f"Each region's features were taken from {which}, with intensities normalised to their "
        f"mean ± 3 SD {cite('radiomics')}."
    )

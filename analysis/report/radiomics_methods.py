"""The methods paragraphs of the radiomics analyses."""

from analysis.data.study import Study
from analysis.errors import counted, listing
from analysis.figures.radiomics.labels import APPROACHES, CLASSIFIERS, SELECTORS, region_names
from analysis.figures.wording import group_label, variable
from analysis.report.references import cite
from analysis.workflows.radiomics.repeatability import Repeatability
from analysis.workflows.radiomics.result import RadiomicsResult
from analysis.workflows.radiomics.slices import TextureSlice

_ICC = {"agreement": "ICC(A,1)", "consistency": "ICC(3,1)"}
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
    sentences = [
        f"We compared {groups} in {counted(len(sample.ids), 'subject')}"
        f"{f' with {spec.subgroup}' if spec.subgroup else ''}, by {len(result.features):,} features"
        f"{f' of {regions}' if regions else ''}.",
        _source(result.study),
        f"We evaluated {counted(len(cells), 'model')} {cite('radiomics')}: the approaches "
        f"{listing(approaches, 20)}; the feature sets {listing(selectors)}; and the classifiers "
        f"{listing(classifiers, 20)}.",
    ]
    if any("ICC" in name for name in approaches):
        sentences.append(
            f"The ICC filters kept features with an {_ICC[spec.icc]} of at least 0.75 "
            f"{cite('icc')}."
        )
    if any("DAFIT" in name for name in approaches):
        sentences.append(
            f"DAFIT {cite('dafit')} replaced each training subject by two copies, "
            "with noise of the "
            "variance of the differences between readings."
        )
    if result.simulated_readings and set(approaches) != {APPROACHES["original"]}:
        sentences.append(_SIMULATED)
    sentences.append(
        f"AUCs are from {counted(repeats, 'repeat')} of stratified {folds}-fold "
        "cross-validation by "
        "subject, with imputation, scaling, filtering, augmentation and tuning confined to the "
        "training subjects. The best AUC was corrected for its selection by bootstrapping the "
        f"held-out predictions {cite('picking')}."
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
    if result.partitions:
        sentences.append(
            "Deviance was partitioned between "
            f"{listing(map(variable, sample.confounders), 50)}, entered "
            "together, and the pooled held-out predictions."
        )
    return sentences


def repeatability_methods(result: Repeatability) -> list[str]:
    return [
        _source(result.study),
        *[_SIMULATED][: result.simulated_readings],
        f"The repeatability of {len(result.names):,} features, "
        f"over up to {max(result.readings.values())} "
        f"readings of up to {result.subjects.max():,} subjects, "
        f"was measured by {_ICC[result.spec.icc]} with "
        f"95 % intervals {cite('icc')}, and graded as excellent from 0.75, "
        "good from 0.60 and fair from "
        f"0.40 {cite('radiomics')}.",
    ]


def slice_methods(result: TextureSlice) -> list[str]:
    return [_source(result.study)]


def _source(study: Study) -> str:
    if study.slices is None:
        return "The features were supplied as tables."
    return (
        "Histogram, co-occurrence, run-length, gradient, autoregressive, "
        "wavelet and geometric features "
        "were taken from one slice of each region, with intensities normalised to their mean "
        "± 3 SD "
        f"{cite('radiomics')}."
    )

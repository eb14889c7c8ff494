"""The radiomics grid's finding, and the order of its panels."""

from dataclasses import replace

from analysis.errors import listing
from analysis.figures import wording
from analysis.figures.panels import Presentation
from analysis.figures.radiomics import evidence, models
from analysis.figures.radiomics.labels import (
    APPROACHES,
    features_in_words,
    model_name,
    region_names,
)
from analysis.figures.wording import group_label, variable
from analysis.workflows.certainty import ALPHA
from analysis.workflows.radiomics.result import RadiomicsResult

_MOST_CAUSES = 3


def present_radiomics(found: RadiomicsResult) -> Presentation:
    maps = models.auc_maps(found)
    panels = {
        "auc": maps.pop("auc"),
        "boxes": models.boxes(found),
        "roc": models.roc_curves(found),
        **evidence.deviance(found),
        **evidence.permutation_test(found),
        "calibration": models.calibration(found),
        **models.paired_comparisons(found),
        **models.chosen_features(found),
        "top_three": models.top_three(found),
        **maps,
    }
    # An odd one out takes the whole row, and leaves no gap.
    if len(narrow := [key for key, own in panels.items() if not own.wide]) % 2:
        panels[narrow[-1]] = replace(panels[narrow[-1]], wide=True)
    named = wording.left_out(found.sample.left_out) + found.causes[:_MOST_CAUSES]
    return Presentation(_finding(found), panels, found.notes, left_out=named)


def _finding(found: RadiomicsResult) -> str:
    sample, best, (low, high) = found.sample, found.best, found.auc_interval
    case, control = (group_label(sample.outcome, own) for own in (sample.case, sample.control))
    where = f", where {found.spec.subgroup}" if found.spec.subgroup else ""
    how = [APPROACHES[best.approach]]
    if found.simulated_readings and best.approach != "original":
        how.append("simulated readings")
    if len({cell.regions for cell in found.cells}) > 1:
        how.append(region_names(best.regions))
    give = "gives" if len(found.features) == 1 else "give"
    model = f"{model_name(best)} ({', '.join(how)})"
    sentences = [
        f"So far ({found.done:,} of {found.total:,} steps):" if found.partial else "",
        f"For {case} ({sample.values.sum():,}) against {control} ({(~sample.values).sum():,})"
        f"{where}, {features_in_words(found.families)} {give} a held-out AUC of "
        f"{found.auc:.2f} (95 % interval {low:.2f} to {high:.2f}).",
        *_against_confounders(found),
        f"The features' AUC allows for picking the best of {len(found.cells):,} models, {model}, "
        f"which scored {best.auc:.2f}."
        if len(found.cells) > 1
        else f"The features' model is {model}.",
    ]
    if test := found.permutation:
        verdict = "differ" if test.p_value <= ALPHA else "are not shown to differ"
        sentences.append(
            f"The features {verdict} between the groups ({evidence.p_words(test.p_value)})."
        )
    return " ".join(filter(None, sentences))


def _against_confounders(found: RadiomicsResult) -> list[str]:
    if found.confounders_auc is None:
        return []
    names = listing(map(variable, found.sample.confounders))
    sentences = [f"On the same folds, a model of {names} alone gives {found.confounders_auc:.2f}."]
    if (adds := found.adds_p_value) is not None:
        verdict = "add" if adds <= ALPHA else "are not shown to add"
        sentences.append(f"The features {verdict} to that ({evidence.p_words(adds)}).")
    elif not found.partitions:
        sentences.append("Whether the features add to that can't be tested.")
    return sentences

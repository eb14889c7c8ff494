"""One texture score a subject, for comparing with other models on their folds."""

from collections.abc import Sequence

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.sample import Sample
from analysis.data.study import COMMON_SHARE, Study
from analysis.errors import counted
from analysis.methods.radiomics.preparation import Protocol
from analysis.methods.radiomics.training import TrainingSet
from analysis.methods.statistics.ridge import fit_ridge
from analysis.methods.threads import threads_for
from analysis.workflows.radiomics.readings import gather, modelled_regions, subjects_with
from analysis.workflows.radiomics.spec import RadiomicsSpec

_PROTOCOL = Protocol("original", True, RadiomicsSpec.icc, RadiomicsSpec.tuning_folds)


def texture_features(
    study: Study, sample: Sample, without: Sequence[str], notes: list[str]
) -> Floats | None:
    """The sample's main reading (n, 1, n_features), or None if too many subjects lack it."""
    regions = modelled_regions(study, ())
    lacking = len(set(sample.ids).difference(subjects_with(study, regions)))
    missing = f"Features are missing for {counted(lacking, 'subject')}"
    if lacking > (1 - COMMON_SHARE) * len(sample.ids):
        notes.append(f"{missing}, so the texture score is left out.")
        return None
    if lacking:
        notes.append(f"{missing}; in the texture score, medians stand in.")
    return gather(study, regions, sample.ids, [sample.outcome, *without]).values[:, :1]


def texture_score(
    features: Floats, sample: Sample, folds: Ints, seed: int
) -> tuple[Floats, Floats, Floats]:
    """Held-out log-odds with the confounders, and the score as held out and as in the sample.

    The score is a tuned ridge regression on every feature, refitted in each fold.
    """
    is_case, design = sample.values, sample.design
    log_odds, scores = np.empty((2, len(folds)))
    with threads_for(features.size):
        for fold in np.unique(folds):
            test, train = folds == fold, folds != fold
            model = TrainingSet(features[train], is_case[train], _PROTOCOL, seed).fit(
                "full", "ridge"
            )
            scores[test] = model.log_odds(features[test, 0])
            # Scores of the very subjects that it was fitted to would crowd out the confounders.
            terms = np.column_stack([design[train], model.tuning_log_odds])
            weights, intercept = fit_ridge(terms, is_case[train])
            log_odds[test] = np.column_stack([design[test], scores[test]]) @ weights + intercept
        whole = TrainingSet(features, is_case, _PROTOCOL, seed).fit("full", "ridge")
        return log_odds, scores, whole.log_odds(features[:, 0])

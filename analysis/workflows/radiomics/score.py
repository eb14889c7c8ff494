"""One texture score a subject, for comparing with other models on their folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.arrays import Flags, Floats, Ints
from analysis.data.confounders import gives_away
from analysis.data.families import GEOMETRY, TEXTURE
from analysis.data.sample import Sample
from analysis.data.study import COMMON_SHARE, Study
from analysis.errors import counted, listing
from analysis.methods.radiomics.permutation import (
    KERNELS,
    best_of_p_values,
    held_out_agreement,
    unexplained_outcomes,
)
from analysis.methods.radiomics.preparation import Protocol
from analysis.methods.radiomics.training import TrainingSet
from analysis.methods.statistics.ridge import fit_ridge
from analysis.methods.threads import threads_for
from analysis.workflows.mode_spec import CompareSpec
from analysis.workflows.radiomics.plan import MOST_SUBJECTS
from analysis.workflows.radiomics.readings import (
    Readings,
    families_of,
    gather,
    modelled_regions,
    subjects_with,
)
from analysis.workflows.radiomics.spec import RadiomicsSpec

_PROTOCOL = Protocol("original", True, RadiomicsSpec.icc, RadiomicsSpec.tuning_folds)
DRAWS = 999


def texture_features(
    study: Study, sample: Sample, spec: CompareSpec, notes: list[str]
) -> Readings | None:
    """The sample's features, or None if too many subjects lack them."""
    if not spec.families and families_of(study) == [GEOMETRY]:
        notes.append("All features are geometry, so there is no texture score.")
        return None
    regions, ids = modelled_regions(study, spec.regions), set(sample.ids)
    lacking = len(ids.difference(subjects_with(study, regions)))
    short = listing(own for own in regions if not ids <= set(subjects_with(study, [own])))
    which = f"Features of {short}" if short else "Features"
    missing = f"{which} are missing for {counted(lacking, 'subject')}"
    if lacking > (1 - COMMON_SHARE) * len(ids):
        notes.append(f"{missing}, so the texture score is left out.")
        return None
    if lacking:
        notes.append(f"{missing}; in the texture score, medians stand in.")
    if len(ids) > MOST_SUBJECTS:
        notes.append(f"Whether texture adds is tested in at most {MOST_SUBJECTS:,} subjects.")
    without = [sample.outcome, *spec.confounders]
    return gather(study, regions, sample.ids, without, spec.families or [TEXTURE])


@dataclass(frozen=True)
class TextureScore:
    """`log_odds` are held out, and of the score joined to each of the baselines."""

    held_out: Floats
    in_sample: Floats
    log_odds: Floats
    adds_p_values: list[float | None]


def texture_score(
    readings: Floats, is_case: Flags, baselines: Sequence[Floats], folds: Ints, seed: int
) -> TextureScore:
    """A tuned ridge regression on every feature's main reading, refitted in each fold.

    Whether it adds to a baseline is tested as in the grid, and within the grid's limits.
    """
    features, rng = readings[:, :1], np.random.default_rng([seed, 2])
    left = {
        row: unexplained_outcomes(is_case, design, DRAWS, rng)
        for row, design in enumerate(baselines)
        if len(is_case) <= MOST_SUBJECTS
        and not any(gives_away(pd.Series(column), is_case) for column in design.T)
    }
    agreement = np.zeros((len(baselines), KERNELS, 1 + DRAWS))
    scores, log_odds = np.empty(len(folds)), np.empty((len(baselines), len(folds)))
    with threads_for(features.size):
        for fold in np.unique(folds):
            test, train = folds == fold, folds != fold
            training = TrainingSet(features[train], is_case[train], _PROTOCOL, seed)
            model, unseen = training.fit("full", "ridge"), features[test, 0]
            scores[test] = model.log_odds(unseen)
            for row, design in enumerate(baselines):
                # Scores of the very subjects that it was fitted to would crowd out the baseline.
                terms = np.column_stack([design[train], model.tuning_log_odds])
                weights, intercept = fit_ridge(terms, is_case[train])
                joined = np.column_stack([design[test], scores[test]])
                log_odds[row, test] = joined @ weights + intercept
                if row in left and (prepared := training.design("full")):
                    known, held = left[row][:, train], left[row][:, test]
                    agreement[row] += held_out_agreement(prepared, known, unseen, held)
        whole = TrainingSet(features, is_case, _PROTOCOL, seed).fit("full", "ridge")
    p_values = [
        float(best_of_p_values(own).min()) if row in left else None
        for row, own in enumerate(agreement)
    ]
    return TextureScore(scores, whole.log_odds(features[:, 0]), log_odds, p_values)

"""How much of the outcome the confounders explain, and how much a model's predictions do."""

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints
from analysis.methods.statistics.logistic import fit_logistic
from analysis.methods.statistics.validation import auc


def confounders_aucs(is_case: Flags, confounders: Floats, folds: Ints) -> Floats:
    """Each fold's held-out AUC of Firth's logistic model.

    A ridge penalty would blunt a contrast of correlated confounders, as EF is of two volumes, and
    so flatter the features.
    """
    aucs = []
    for test in folds == np.unique(folds)[:, None]:
        fit = fit_logistic(confounders[~test], is_case[~test], firth=True)
        aucs.append(auc(is_case[test], confounders[test] @ fit.coefficients[1:]))
    return np.array(aucs)


def partition_deviance(
    is_case: Flags, confounders: Floats, predictions: Floats
) -> tuple[float, float, float]:
    """Shares of the deviance: the confounders' alone, common to both, and the predictions' alone.

    They are differences of McFadden's pseudo-R² (Dinga and others, 2020). The common share is
    negative where each brings out the other.
    """
    score = (predictions - predictions.mean()) / (predictions.std() or 1)

    def deviances(terms: Floats) -> tuple[float, float]:
        without = fit_logistic(terms, is_case).deviance
        fit = fit_logistic(np.column_stack([terms, score]), is_case)
        # Predictions that point the wrong way explain nothing.
        return without, min(fit.deviance, without) if fit.coefficients[-1] > 0 else without

    (total, predicted), (confounded, both) = deviances(confounders[:, :0]), deviances(confounders)
    # Firth's fit, used where the groups separate, can leave the larger model a little worse.
    both = min(both, predicted)
    return (
        (predicted - both) / total,
        (total - predicted - confounded + both) / total,
        (confounded - both) / total,
    )

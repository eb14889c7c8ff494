"""Intervals and tests for comparing classifiers."""

import numpy as np
from scipy.special import chdtrc, expit, ndtr, stdtr

from analysis.data.arrays import Flags, Floats, Ints
from analysis.methods.statistics.validation import auc, share_below


def _placements(is_case: Flags, scores: Floats) -> tuple[Floats, Floats]:
    """The share of controls that each case beats, and of cases that beat each control."""
    cases, controls = scores[is_case], scores[~is_case]
    return share_below(cases, controls), 1 - share_below(controls, cases)


def delong_variance(is_case: Flags, scores: Floats) -> float:
    """The variance of an AUC (DeLong and others, 1988)."""
    return float(sum(own.var(ddof=1) / len(own) for own in _placements(is_case, scores)))


def auc_interval(is_case: Flags, scores: Floats) -> list[float]:
    """DeLong's 95 % interval, except under perfect separation, where that has no width."""
    area = auc(is_case, scores)
    margin = 1.96 * np.sqrt(delong_variance(is_case, scores))
    if area in (0, 1):
        # Each of so many independent pairs of a case and a control came out the same way.
        margin = 1 - 0.025 ** (1 / min(is_case.sum(), (~is_case).sum()))
    return np.clip([area - margin, area + margin], 0, 1).tolist()


def delong_p_value(is_case: Flags, first: Floats, second: Floats) -> float:
    """For the difference between two AUCs on the same subjects."""
    pairs = zip(_placements(is_case, first), _placements(is_case, second), strict=True)
    cases, controls = (one - other for one, other in pairs)
    variance = cases.var(ddof=1) / len(cases) + controls.var(ddof=1) / len(controls)
    return float(2 * ndtr(-abs(cases.mean()) / (np.sqrt(variance) or 1e-12)))


def corrected_t_p_value(differences: Floats, folds: Ints) -> float:
    """Nadeau and Bengio's approximate test that per-subject differences in loss average zero."""
    return repeated_t_p_value((np.bincount(folds, differences) / np.bincount(folds))[None])


def repeated_t_p_value(by_fold: Floats) -> float:
    """The same test of differences (n_repeats, n_folds) from repeated cross-validation."""
    count = by_fold.size
    # Folds share most of their training rows, which a plain paired t-test ignores.
    variance = by_fold.var(ddof=1) * (1 / count + 1 / (by_fold.shape[1] - 1))
    return float(2 * stdtr(count - 1, -abs(by_fold.mean()) / (np.sqrt(variance) or 1e-12)))


def roc_points(is_case: Flags, scores: Floats) -> Floats:
    """Rows of the false and the true positive rate, from (0, 0) to (1, 1)."""
    thresholds = np.append(np.inf, np.unique(scores)[::-1])
    return np.array(
        [
            1 - np.searchsorted(np.sort(own), thresholds) / len(own)
            for own in (scores[~is_case], scores[is_case])
        ]
    )


def box_m_p_value(first: Floats, second: Floats) -> float:
    """Box's test that two groups of rows share one covariance."""
    size, freedoms = first.shape[1], np.array([len(first), len(second)]) - 1
    covariances = [np.atleast_2d(np.cov(own.T)) for own in (first, second)]
    pooled = np.average(covariances, axis=0, weights=freedoms)
    statistic = (
        freedoms.sum() * np.linalg.slogdet(pooled)[1] - freedoms @ np.linalg.slogdet(covariances)[1]
    )
    shrink = 1 - ((1 / freedoms).sum() - 1 / freedoms.sum()) * (2 * size**2 + 3 * size - 1) / (
        6 * (size + 1)
    )
    return float(chdtrc(size * (size + 1) / 2, statistic * shrink))


def calibration_points(is_case: Flags, log_odds: Floats) -> Floats:
    """Rows of the mean predicted chance and the share of cases, in bins of five or more."""
    chances = expit(log_odds)
    bins = np.minimum(chances * 10, 9).astype(int)
    sizes = np.bincount(bins)
    return np.array(
        [np.bincount(bins, own)[sizes >= 5] / sizes[sizes >= 5] for own in (chances, is_case)]
    )


def calibration_by_rank(is_case: Flags, log_odds: Floats) -> Floats:
    """The same in three to ten bins of equal size, which is steadier for a small cohort."""
    bins = np.array_split(log_odds.argsort(kind="stable"), np.clip(len(is_case) // 16, 3, 10))
    return np.array([[own[rows].mean() for rows in bins] for own in (expit(log_odds), is_case)])

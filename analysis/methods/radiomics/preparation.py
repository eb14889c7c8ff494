"""From training subjects' readings to what a classifier sees: approaches, then selectors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints
from analysis.data.grid_choices import Approach, IccKind, Selector
from analysis.methods.radiomics.filters import independent, uncorrelated
from analysis.methods.radiomics.icc import is_repeatable, reading_noise
from analysis.methods.statistics.pca import principal_components

DAFIT_COPIES = 2
# A feature that barely varies in training could otherwise swamp a held-out subject's others.
_FURTHEST_SD = 10.0


@dataclass(frozen=True)
class Treatment:
    """How an approach uses repeats. The thresholds are for one region and for several."""

    icc_readings: int
    augments: bool
    correlation: tuple[float, float]
    variance: tuple[float, float]

    @property
    def readings_needed(self) -> int:
        return max(self.icc_readings, 1 + self.augments)


APPROACHES: dict[Approach, Treatment] = {
    "original": Treatment(0, False, (0.6, 0.5), (0.9, 0.85)),
    "icc2": Treatment(2, False, (0.9, 0.9), (0.9, 0.9)),
    "icc3": Treatment(3, False, (0.9, 0.9), (0.9, 0.9)),
    "dafit": Treatment(0, True, (0.6, 0.4), (0.9, 0.85)),
    "dafit_icc2": Treatment(2, True, (0.8, 0.8), (0.85, 0.85)),
    "dafit_icc3": Treatment(3, True, (0.8, 0.8), (0.85, 0.85)),
}


@dataclass(frozen=True)
class Protocol:
    """Every choice that the models of one training set share."""

    approach: Approach
    combined: bool
    icc: IccKind
    tuning_folds: int

    @property
    def treatment(self) -> Treatment:
        return APPROACHES[self.approach]


@dataclass(frozen=True)
class Scaling:
    """Which features are used, what stands in for a missing value, and the mean and SD."""

    columns: Ints
    medians: Floats
    means: Floats
    deviations: Floats

    def __call__(self, features: Floats) -> Floats:
        values = features[:, self.columns]
        values = np.where(np.isfinite(values), values, self.medians)
        return ((values - self.means) / self.deviations).clip(-_FURTHEST_SD, _FURTHEST_SD)


@dataclass(frozen=True)
class Rows:
    """Centred training rows, with a mean variance of 1, and the algebra that classifiers share.

    `subjects` numbers each row's subject, who has several rows under DAFIT.
    """

    values: Floats
    is_case: Flags
    subjects: Ints

    @cached_property
    def principal(self) -> tuple[Floats, Floats]:
        return principal_components(self.values)

    @cached_property
    def rotation(self) -> Floats:
        """To scores of total variance 1, on which a model with a squared penalty is the same."""
        return self.principal[0].T / np.sqrt(self.values.shape[1])

    @cached_property
    def scores(self) -> Floats:
        return self.values @ self.rotation

    @cached_property
    def geometry(self) -> tuple[Floats, Floats]:
        return self.geometry_of(self.values)

    def geometry_of(self, others: Floats) -> tuple[Floats, Floats]:
        """Dot products with these rows, and squared distances to them, per column."""
        products = others @ self.values.T / others.shape[1]
        lengths = (others**2).mean(axis=1)[:, None] + (self.values**2).mean(axis=1)
        return products, lengths - 2 * products


@dataclass(frozen=True)
class Design:
    """A selector's training rows, and the way there for anyone else's features."""

    rows: Rows
    scaling: Scaling
    kept: Flags
    axes: Floats | None = None

    def __call__(self, features: Floats) -> Floats:
        values = self.scaling(features)[:, self.kept]
        return values if self.axes is None else values @ self.axes


def usable_features(readings: Floats, protocol: Protocol) -> Ints:
    """Those that vary, that half the subjects have, and that the approach's ICC filter passes."""
    main = readings[:, 0]
    high, low = np.fmax.reduce(main), np.fmin.reduce(main)
    usable = (np.isfinite(main).mean(axis=0) >= 0.5) & (high - low > 1e-12 * np.abs(high))
    if count := protocol.treatment.icc_readings:
        usable &= is_repeatable(readings[:, :count], protocol.icc)
    return np.flatnonzero(usable)


def prepare(
    readings: Floats, is_case: Flags, protocol: Protocol, rng: np.random.Generator
) -> Design | None:
    """Filter, fill, augment and standardise; None if no feature is left.

    `readings` are (n_subjects, n_readings, n_features), the main reading first.
    """
    columns = usable_features(readings, protocol)
    if not len(columns):
        return None
    values, subjects = readings[:, 0, columns], np.arange(len(readings))
    medians, gaps = np.median(values, axis=0), np.isnan(values)
    medians[gaps.any(axis=0)] = np.nanmedian(values[:, gaps.any(axis=0)], axis=0)
    values = np.where(gaps, medians, values)
    if protocol.treatment.augments:
        subjects = np.tile(subjects, DAFIT_COPIES)
        noise = rng.standard_normal((len(subjects), len(columns)))
        values = values[subjects] + noise * reading_noise(readings[..., columns])
    scaling = Scaling(columns, medians, values.mean(axis=0), values.std(axis=0, ddof=1))
    rows = Rows((values - scaling.means) / scaling.deviations, is_case[subjects], subjects)
    return Design(rows, scaling, np.ones(len(columns), bool))


def _only(full: Design, kept: Flags) -> Design:
    rows = Rows(full.rows.values[:, kept], full.rows.is_case, full.rows.subjects)
    return Design(rows, full.scaling, kept)


def _corr(full: Design, protocol: Protocol) -> Design:
    cutoff = protocol.treatment.correlation[protocol.combined]
    return _only(full, uncorrelated(full.rows.values, cutoff))


def _pca(full: Design, protocol: Protocol) -> Design:
    axes, variances = full.rows.principal
    wanted = protocol.treatment.variance[protocol.combined] * variances.sum()
    count = np.searchsorted(variances.cumsum(), wanted) + 1
    axes = axes[:count].T / np.sqrt(variances[:count].mean())
    rows = Rows(full.rows.values @ axes, full.rows.is_case, full.rows.subjects)
    return Design(rows, full.scaling, full.kept, axes)


SELECTORS: dict[Selector, Callable[[Design, Protocol], Design]] = {
    "full": lambda full, _: full,
    "lincomb": lambda full, _: _only(full, independent(full.rows.values)),
    "corr": _corr,
    "pca": _pca,
}

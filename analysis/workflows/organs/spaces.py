"""The sample spaces of a cohort's organs, by MCIA, PCA and t-SNE."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints
from analysis.intake.parallel import Runner
from analysis.methods.statistics.anomaly import robust_z
from analysis.methods.statistics.mcia import as_omicade4, fit_mcia, standardised
from analysis.methods.statistics.pca import principal_components
from analysis.workflows.organs.spec import MOST_AXES, OutlierSpec

FEWEST_PLACED, _FEWEST_COMPLETE, MOST_FITTED = 3, 10, 1500


@dataclass(frozen=True)
class Table:
    """One organ's descriptors, and the position of each row among the `count` subjects."""

    values: Floats
    rows: Ints
    count: int

    def only(self, subjects: Flags) -> "Table":
        kept = subjects[self.rows]
        return Table(self.values[kept], self.rows[kept], self.count)


@dataclass(frozen=True)
class Space:
    """`points` (subjects, organs, axes) and `centres` (subjects, axes) are NaN where absent."""

    points: Floats
    centres: Floats


@dataclass(frozen=True)
class Coinertia:
    """
    Attributes
    ----------
    space
        Each organ's scores have a mean square of 1, as the centres do.
    organs
        Those that MCIA takes; the other attributes follow their order.
    fitted : (subjects,)
        Who has them all. The others are projected.
    variables
        For each organ (descriptors, axes): correlations with the centres.
    """

    space: Space
    organs: list[int]
    fitted: Flags
    variables: list[Floats]
    contributions: Floats
    rv: Floats


def coinertia(tables: list[Table], spec: OutlierSpec) -> Coinertia | None:
    """None where no two organs have enough subjects in common."""
    count = tables[0].count
    has = np.array([np.isin(np.arange(count), table.rows) for table in tables])
    organs = [
        k for k, own in enumerate(tables) if len(own.rows) and np.ptp(own.values, axis=0).any()
    ]
    enough = max(FEWEST_PLACED, min(_FEWEST_COMPLETE, has.sum(axis=1).max() // 2))
    while len(organs) > 1 and has[organs].all(axis=0).sum() < enough:
        organs.remove(min(organs, key=lambda organ: has[organ].sum()))
    if len(organs) < 2:
        return None
    complete = np.flatnonzero(has[organs].all(axis=0))
    fitted = np.isin(
        np.arange(count), np.random.default_rng(spec.seed).permutation(complete)[:MOST_FITTED]
    )
    within = [fitted[tables[organ].rows] for organ in organs]
    # No fitted subject can stand out further. A projected one could, without bound, on a
    # descriptor that hardly varies among the fitted.
    furthest = np.sqrt(fitted.sum() - 1)
    plain = [
        standardised(tables[k].values.astype(float), rows).clip(-furthest, furthest)
        for k, rows in zip(organs, within, strict=True)
    ]
    if not all(own.any() for own in plain):
        return None
    prepared, weights = plain, None
    if spec.preprocessing == "omicade4":
        varying = [own[:, own.any(axis=0)] for own in plain]
        prepared, weights = map(list, zip(*map(as_omicade4, varying, within), strict=True))
    found = fit_mcia(
        [own[rows] for own, rows in zip(prepared, within, strict=True)], MOST_AXES, weights
    )
    if found.centres.shape[1] < 2:
        return None
    points = np.full((count, len(tables), found.centres.shape[1]), np.nan)
    for organ, own, rows, loadings in zip(organs, prepared, within, found.loadings, strict=True):
        scores = own @ loadings
        points[tables[organ].rows, organ] = scores / np.sqrt(
            np.square(scores[rows]).mean(axis=0) + 1e-30
        )
    present = np.isfinite(points).sum(axis=1)
    centres = np.nansum(points, axis=1) / np.where(present, present, np.nan)
    centres[fitted] = found.centres
    variables = [
        (own[rows].T @ found.centres / len(found.centres)).astype(np.float32)
        for own, rows in zip(plain, within, strict=True)
    ]
    return Coinertia(
        Space(points, centres), organs, fitted, variables, found.contributions, found.rv
    )


def concordance_scores(tables: list[Table], spec: OutlierSpec) -> Floats:
    """The first two MCIA scores (subjects, organs, 2), for the discordance check."""
    scores = np.full((tables[0].count, len(tables), 2), np.nan)
    # One spike of curvature would otherwise set an organ's whole score.
    limits = [np.quantile(own.values, [0.025, 0.975], axis=0) for own in tables]
    tamed = [
        replace(own, values=own.values.clip(*ends))
        for own, ends in zip(tables, limits, strict=True)
    ]
    found = coinertia(tamed, spec)
    if found is None:
        return scores
    # Projected subjects score nearer to 0 than those whom the axes were fitted to.
    for group, organ in product((found.fitted, ~found.fitted), found.organs):
        scores[group, organ] = robust_z(found.space.points[group, organ, :2])
    return scores


def separate_spaces(tables: list[Table], seed: int, runner: Runner) -> dict[str, Space]:
    """PCA and t-SNE of each organ alone. A centre comes from all of a subject's organs together."""
    count = tables[0].count
    placed = [k for k, table in enumerate(tables) if len(table.rows) >= FEWEST_PLACED]
    scores = {k: _scores(standardised(tables[k].values.astype(float))) for k in placed}
    rows = {k: tables[k].rows for k in placed}
    if len(placed) > 1:
        # Each organ weighs the same, and one that is absent stands at its mean.
        joined = np.zeros((count, sum(own.shape[1] for own in scores.values())))
        start = 0
        for organ, own in scores.items():
            joined[rows[organ], start : (start := start + own.shape[1])] = own / (own.std() or 1)
        rows[-1] = np.unique(np.concatenate(list(rows.values())))
        scores[-1] = _scores(joined[rows[-1]])
    maps = runner.map("Embedding by t-SNE", _tsne, [(own, seed) for own in scores.values()], 1)
    pca, tsne = (np.full((count, len(tables) + 1, axes), np.nan) for axes in (MOST_AXES, 2))
    for (organ, own), mapped in zip(scores.items(), maps, strict=True):
        pca[rows[organ], organ], tsne[rows[organ], organ] = own[:, :MOST_AXES], mapped
    return {
        name: Space(own[:, :-1], own[:, -1]) for name, own in {"pca": pca, "tsne": tsne}.items()
    }


def _scores(centred: Floats, count: int = 30) -> Floats:
    """Principal scores, with zeros for the axes that the rows don't span."""
    scores = centred @ principal_components(centred, count)[0].T
    scores *= np.where((scores**3).sum(axis=0) < 0, -1, 1)
    return np.pad(scores, ((0, 0), (0, count - scores.shape[1])))


def _tsne(scores: Floats, seed: int) -> Floats:
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    if not scores.any():
        return scores[:, :2]
    start = scores[:, :2] / scores[:, 0].std() + np.random.default_rng(seed).normal(
        0, 0.01, (len(scores), 2)
    )
    perplexity = min(30, (len(scores) - 1) / 3)
    # Its threads add in any order, and t-SNE magnifies the last digit.
    with threadpool_limits(1):
        return TSNE(perplexity=perplexity, init=1e-4 * start, max_iter=500).fit_transform(scores)

"""Do a subject's organs fall in one region of their bagplots? Compared between the methods."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.methods.statistics.bagplot import REGIONS, bagplot
from analysis.workflows.organs.spaces import Space


@dataclass(frozen=True)
class Sharing:
    """For the subjects at `rows`, by method: the most organs in one region, on the first two axes.

    `p_value` is Kruskal and Wallis's over all methods; `pairs` are Mann and Whitney's, unadjusted.
    """

    rows: Ints
    counts: dict[str, Ints]
    p_value: float
    pairs: list[tuple[str, str, float]]

    def to_dict(self) -> dict[str, Any]:
        return {
            "n": len(self.rows),
            "mean": {method: float(own.mean()) for method, own in self.counts.items()},
            "kruskal_wallis_p": self.p_value,
            "mann_whitney_p": {f"{one}_{other}": p for one, other, p in self.pairs},
        }


def sharing(spaces: dict[str, Space], organs: list[int]) -> Sharing:
    from scipy.stats import kruskal, mannwhitneyu

    regions = {
        method: np.column_stack([regions_of(space.points[:, organ, :2]) for organ in organs])
        for method, space in spaces.items()
    }
    rows = np.flatnonzero((regions["mcia"] >= 0).sum(axis=1) > 1)
    counts = {
        method: (own[rows, :, None] == np.arange(len(REGIONS))).sum(axis=1).max(axis=1)
        for method, own in regions.items()
    }

    def p_value(test: Any, *samples: Ints) -> float:
        return float(test(*samples).pvalue) if np.ptp(samples) else 1.0

    pairs = [
        (a, b, p_value(mannwhitneyu, counts[a], counts[b])) for a, b in combinations(counts, 2)
    ]
    return Sharing(rows, counts, p_value(kruskal, *counts.values()), pairs)


def regions_of(points: Floats) -> Ints:
    """-1 for a row of NaN."""
    placed, regions = np.isfinite(points[:, 0]), np.full(len(points), -1)
    if placed.any():
        regions[placed] = bagplot(points[placed]).regions
    return regions

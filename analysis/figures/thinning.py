"""Drawing a large cohort as fewer points. Figures and lines are still those of everyone."""

import numpy as np

from analysis.data.arrays import Floats, Ints

MOST_POINTS, _EXTREMES = 2000, 50


def thinned(values: Floats) -> Ints:
    """The rows to draw, by rising value: the extremes, and evenly spaced ranks between them."""
    order = np.argsort(values)
    if len(order) <= MOST_POINTS:
        return order
    between = np.linspace(_EXTREMES, len(order) - 1 - _EXTREMES, MOST_POINTS - 2 * _EXTREMES)
    return np.concatenate([order[:_EXTREMES], order[between.astype(int)], order[-_EXTREMES:]])


def saying_shown(title: str, shown: int, count: int) -> str:
    return title if shown == count else f"{title}; {shown:,} of {count:,} points are drawn"

"""The bagplot of Rousseeuw, Ruts and Tukey, with exact depth."""

from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.methods.statistics.depth import Depths

REGIONS = ("bag", "fence", "outlier")
_FENCE = 3
# An angle that no grid of real data lies along.
_TURN = np.array([[np.cos(0.4321), np.sin(0.4321)], [-np.sin(0.4321), np.cos(0.4321)]])


@dataclass(frozen=True)
class Bagplot:
    """`regions` index REGIONS. `loop` is the hull of the bag and the points within the fence."""

    depths: Ints
    regions: Ints
    centre: Floats
    bag: Floats
    fence: Floats
    loop: Floats


def bagplot(points: Floats) -> Bagplot:
    """Of one or more points (n, 2). Tied or collinear ones give a bag that is a point or a line."""
    # Depth is the same in any affine frame; sorting makes even the rounding the same in any order.
    order = np.lexsort(points.T)
    ordered = np.asarray(points[order], float)
    middle, spread = ordered.mean(axis=0), ordered.std(axis=0)
    frame = np.diag(1 / np.where(spread > 1e-12 * np.abs(middle), spread, 1)) @ _TURN
    local = (ordered - middle) @ frame
    depths = Depths(local)

    half = len(points) // 2
    outer_depth = int(np.sort(depths.of_points)[::-1][half])
    (outer, inner), deepest = depths.regions([outer_depth, outer_depth + 1])
    assert outer is not None
    centre = _centroid(deepest)
    within, around = ((depths.of_points >= k).sum() for k in (outer_depth + 1, outer_depth))
    # With no deeper region, more than half the points tie for the middle.
    inner = outer if inner is None else inner
    bag = _between(inner - centre, outer - centre, (half - within) / (around - within))
    reach = _gauge(bag, local - centre)
    regions = (reach > 1 + 1e-6).astype(int) + (reach > _FENCE + 1e-6)

    def back(own: Floats) -> Floats:
        return (own + centre) @ np.linalg.inv(frame) + middle

    place = np.argsort(order)
    loop = _hull(np.vstack([bag, local[regions == 1] - centre]))
    return Bagplot(
        depths.of_points[place],
        regions[place],
        back(np.zeros(2)),
        back(bag),
        back(_FENCE * bag),
        back(loop),
    )


def _cross(one: Floats, other: Floats) -> Floats:
    return one[:, 0] * other[:, 1] - one[:, 1] * other[:, 0]


def _centroid(polygon: Floats) -> Floats:
    corners = polygon - polygon.mean(axis=0)
    following = np.roll(corners, -1, axis=0)
    areas = _cross(corners, following)
    return polygon.mean(axis=0) + areas @ (corners + following) / (3 * areas.sum() or 1)


def _angles(points: Floats) -> Floats:
    return np.arctan2(points[:, 1], points[:, 0])


def _gauge(polygon: Floats, points: Floats) -> Floats:
    """By how much a polygon around the origin must be scaled to reach each point."""
    angles, first = np.unique(_angles(polygon), return_index=True)
    after = np.searchsorted(angles, _angles(points))
    start, end = polygon[first[after - 1]], polygon[first[after % len(first)]]
    return _cross(points, end - start) / np.maximum(_cross(start, end - start), 1e-300)


def _between(inner: Floats, outer: Floats, share: float) -> Floats:
    rays = np.vstack([inner, outer])
    rays = rays[np.unique(_angles(rays).round(12), return_index=True)[1]]
    return rays * ((1 - share) / _gauge(inner, rays) + share / _gauge(outer, rays))[:, None]


def _hull(points: Floats) -> Floats:
    from scipy.spatial import ConvexHull

    # Joggling lets a line have a hull too.
    return points[ConvexHull(points, qhull_options="QJ").vertices]

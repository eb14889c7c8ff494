"""Tukey's halfspace depth in the plane, exactly, and the regions that it defines.

A line is turned half-way round each point, counting the points on its left. The least count is
the point's depth, and the lines that cut off k - 1 points bound the region of depth k.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints

# Directions closer than this differ only by rounding: the points are collinear.
_SAME_DIRECTION = 4e-12
# Regions are widened by this much, so that a segment or a point is still a polygon.
_SLACK = 1e-9
_PAIRS_A_BATCH, _PAIRS_KEPT = 60_000, 4_000_000
_COMPASS = np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(4) * np.pi / 2])


@dataclass(frozen=True)
class _Sweep:
    """For a batch of points, each with the others in order of direction (n_batch, n).

    `turns` run from 1 to 3 over half a circle. `left` counts the points on the left just past
    each, and is true where `settled`: at the last of several in one direction.
    """

    first: int
    turns: Floats
    left: Ints
    settled: Flags
    others: Ints


class Depths:
    """`points` (n, 2) should have a spread near 1, and no line of them should lie along x."""

    def __init__(self, points: Floats) -> None:
        self.points = points
        self._kept = list(self._swept()) if len(points) ** 2 <= _PAIRS_KEPT else None
        least = []
        for sweep in self._kept or self._swept():
            fewer = np.minimum(sweep.left, sweep.others[:, None] - sweep.left)
            fewest = fewer.min(axis=1, where=sweep.settled, initial=len(points))
            least.append(fewest + len(points) - sweep.others)
        self.of_points: Ints = np.concatenate(least)

    def regions(self, depths: list[int]) -> tuple[list[Floats | None], Floats]:
        """The polygons of these depths, None if empty, and that of the greatest depth."""
        reached = int(self.of_points.max())
        lines, outside, on_or_outside = self._lines([k for k in depths if k < reached], reached)
        ranked = np.sort(self.points @ _COMPASS.T, axis=0)[::-1]

        def region(depth: int, within: Floats | None = None) -> Floats | None:
            if depth > len(self.points):
                return None
            if within is None:
                within = np.array([[1.0, 1], [-1, 1], [-1, -1], [1, -1]]) * (ranked[0].max() + 1)
            # The compass closes the ends of a region whose points are collinear.
            box = np.column_stack([_COMPASS, ranked[depth - 1]])
            return _clipped(
                within, np.vstack([box, lines[(outside < depth) & (depth <= on_or_outside)]])
            )

        deepest, step, growing = region(reached), 1, True
        while step:
            deeper = region(reached + step, deepest)
            growing &= deeper is not None
            if deeper is not None:
                deepest, reached = deeper, reached + step
            step = 2 * step if growing else step // 2
        assert deepest is not None
        return [region(depth) for depth in depths], deepest

    def _lines(self, depths: list[int], and_from: int) -> tuple[Floats, Ints, Ints]:
        """Lines (normal, offset) that may bound these regions, with the points past and on them."""
        count, found = len(self.points), []
        for sweep in self._kept or self._swept():
            others = sweep.others[:, None]
            margin = count - others
            fewer = np.minimum(sweep.left, others - sweep.left)
            near = fewer >= and_from - margin
            if depths:
                near |= (fewer >= min(depths) - margin) & (fewer < max(depths))
            rows, columns = np.nonzero(near & sweep.settled)
            # Both ends of a span of directions with one count are lines through two points.
            for ends in (columns, (columns + 1) % count):
                turn = sweep.turns[rows, ends] - 2
                way = np.where(ends < columns, -1, 1)[:, None]
                normals = way * np.column_stack([np.abs(turn) - 1, -turn])
                normals /= np.hypot(*normals.T)[:, None]
                offsets = np.einsum("ij,ij->i", normals, self.points[sweep.first + rows])
                left, total = sweep.left[rows, columns], sweep.others[rows]
                lines = np.column_stack([normals, offsets])
                found += [(lines, left, count - total), (-lines, total - left, count - total)]
        lines, outside, copies = map(np.concatenate, zip(*found, strict=True))
        return lines, outside, outside + copies

    def _swept(self) -> Iterator[_Sweep]:
        x, y = np.ascontiguousarray(self.points.T)
        batch = max(1, _PAIRS_A_BATCH // len(x))
        for first in range(0, len(x), batch):
            across, up = x - x[first : first + batch, None], y - y[first : first + batch, None]
            above, reach = up > 0, np.abs(across) + np.abs(up)
            same = np.nonzero(reach == 0)
            reach[same], across[same] = 1, -1
            # A cheap stand-in for the angle. Its last bit carries the side through the sort.
            turns = 2 - across / np.copysign(reach, up)
            bits = turns.view(np.int64)
            bits &= -2
            bits |= above
            turns.sort(axis=1)
            others = len(x) - np.bincount(same[0], minlength=len(turns))
            steps = 1 - 2 * (bits & 1).astype(np.int32)
            # The point and its copies sort last, and are on neither side.
            steps[
                same[0],
                others[same[0]] + np.arange(len(same[0])) - np.searchsorted(same[0], same[0]),
            ] = 0
            steps[:, 0] += np.count_nonzero(above, axis=1)
            settled = np.ones(turns.shape, bool)
            np.greater(np.diff(turns, axis=1), _SAME_DIRECTION, out=settled[:, :-1])
            yield _Sweep(
                first, turns, steps.cumsum(axis=1, dtype=np.int32), settled, others.astype(np.int32)
            )


def _clipped(polygon: Floats, lines: Floats) -> Floats | None:
    """What is left of a convex polygon behind all the lines, cutting by the worst each time."""
    corners = polygon.tolist()
    while True:
        beyond = lines[:, :2] @ np.array(corners).T
        worst = beyond.max(axis=1) - lines[:, 2]
        a, b, offset = lines[worst.argmax()].tolist()
        lines = lines[worst > 1.5 * _SLACK]
        if not len(lines):
            return np.array(corners)
        kept, (x0, y0) = [], corners[-1]
        before = a * x0 + b * y0 - offset - _SLACK
        for x, y in corners:
            past = a * x + b * y - offset - _SLACK
            if (past > 0) != (before > 0):
                share = before / (before - past)
                kept.append([x0 + share * (x - x0), y0 + share * (y - y0)])
            if past <= 0:
                kept.append([x, y])
            x0, y0, before = x, y, past
        if not (corners := kept):
            return None

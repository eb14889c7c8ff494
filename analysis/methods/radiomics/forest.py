"""A random forest whose trees grow together, a level at a time.

On a hundred subjects, growing trees one by one costs more in calls than in arithmetic. Here one
sort ranks every candidate feature in every node of every tree.
"""

from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints

SAMPLE_SHARE = 0.632
_VALUES_AT_ONCE = 150_000
_SHUFFLES = 32


@dataclass(frozen=True)
class Trees:
    """Nodes, the roots first. A right child follows the left one; a leaf is its own left child."""

    count: int
    features: Ints
    thresholds: Floats
    left: Ints
    shares: Floats

    def votes(self, values: Floats) -> Floats:
        """The share of cases in each row's leaf, (n_trees, n_rows)."""
        nodes = np.arange(self.count)[:, None].repeat(len(values), axis=1)
        starts, flat = np.arange(len(values)) * values.shape[1], values.ravel()
        while True:
            onward = self.left[nodes] + (
                flat[starts + self.features[nodes]] > self.thresholds[nodes]
            )
            if (onward == nodes).all():
                return self.shares[nodes]
            nodes = onward


@dataclass(frozen=True)
class Forest:
    """`bags` (n_trees, n_rows) mark the training rows that each tree grew on."""

    groves: list[Trees]
    bags: Flags

    def votes(self, values: Floats) -> Floats:
        return np.vstack([trees.votes(values) for trees in self.groves])

    def out_of_bag(self, values: Floats) -> Floats:
        """Each training row's mean vote by the trees that never saw its subject."""
        return (self.votes(values) * ~self.bags).sum(axis=0) / (~self.bags).sum(axis=0).clip(1)


def draw_bags(is_case: Flags, subjects: Ints, count: int, rng: np.random.Generator) -> Flags:
    """For each tree, a share of each group's subjects, with all their rows."""
    bags = np.zeros((count, subjects.max() + 1), bool)
    for group in (is_case, ~is_case):
        members = np.unique(subjects[group])
        drawn = np.arange(len(members)) < round(SAMPLE_SHARE * len(members))
        bags[:, members] = rng.permuted(np.tile(drawn, (count, 1)), axis=1)
    return bags[:, subjects]


def grow_forests(
    values: Floats, is_case: Flags, bags: Flags, tries: list[int], rng: np.random.Generator
) -> list[Forest]:
    """One forest for each number of features to try at a node. Splits minimise Gini impurity."""
    order = values.T.argsort(axis=1)
    ordered = np.take_along_axis(values.T, order, axis=1)
    # Tied values share the rank of the first of them, so that no split parts them.
    rises = np.diff(ordered, axis=1, prepend=-np.inf) > 0
    codes = np.empty(order.shape, np.int32)
    ranks = np.maximum.accumulate(rises * np.arange(len(values)), axis=1)
    np.put_along_axis(codes, order, 2 * ranks + is_case[order], axis=1)
    shuffles = np.tile(rng.random((_SHUFFLES, len(codes))).argsort(axis=1), 2)
    forests = []
    for tried in tries:
        parts = min(len(bags), 1 + bags.sum() * tried // _VALUES_AT_ONCE)
        groves = [
            _grow(codes, ordered, is_case, own, shuffles, tried, rng)
            for own in np.array_split(bags, parts)
        ]
        forests.append(Forest(groves, bags))
    return forests


def _grow(
    codes: Ints,
    ordered: Floats,
    is_case: Flags,
    bags: Flags,
    shuffles: Ints,
    tried: int,
    rng: np.random.Generator,
) -> Trees:
    """`codes` (n_features, n_rows) hold twice a value's rank, plus one for a case."""
    nodes, rows = np.nonzero(bags)
    first, levels = 0, []
    while len(rows):
        sizes = np.bincount(nodes)
        cases = np.bincount(nodes[is_case[rows]], minlength=len(sizes))
        features, thresholds = np.zeros(len(sizes), int), np.full(len(sizes), np.inf)
        left = first + np.arange(len(sizes))
        levels.append((features, thresholds, left, cases / sizes))
        first += len(sizes)
        mixed = (cases > 0) & (cases < sizes)
        if not mixed.any():
            break
        rows, sizes = rows[mixed[nodes]], sizes[mixed]
        # A run of a shuffle is a draw without replacement.
        shuffle, start = rng.integers([[len(shuffles)], [len(codes)]], size=(2, len(sizes)))
        candidates = shuffles[shuffle, start + np.arange(tried)[:, None]]
        feature, below, above, found = _best_splits(codes, candidates, rows, sizes, cases[mixed])
        split = np.flatnonzero(mixed)[found]
        feature, below, above = feature[found], below[found], above[found]
        features[split], left[split] = feature, first + 2 * np.arange(len(split))
        low, high = ordered[feature, below], ordered[feature, above]
        thresholds[split] = np.minimum((low + high) / 2, np.nextafter(high, low))
        rows, parents = rows[found.repeat(sizes)], np.arange(len(split)).repeat(sizes[found])
        nodes = 2 * parents + (codes[feature[parents], rows] >> 1 > below[parents])
        order = nodes.argsort(kind="stable")
        nodes, rows = nodes[order], rows[order]
    return Trees(len(bags), *map(np.concatenate, zip(*levels, strict=True)))


def _best_splits(
    codes: Ints, candidates: Ints, rows: Ints, sizes: Ints, cases: Ints
) -> tuple[Ints, Ints, Ints, Flags]:
    """For each node: a feature, the ranks on either side of the cut, and whether there is one."""
    count, starts = codes.shape[1], sizes.cumsum() - sizes
    node = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
    keys = codes.take((candidates * count).repeat(sizes, axis=1) + rows)
    keys += node * (2 * count)
    keys.sort(axis=1)
    to_left = np.arange(1, len(rows) + 1) - starts[node]
    expected = (cases.cumsum() - cases)[node] + to_left * (cases / sizes)[node]
    surplus = (keys & 1).cumsum(axis=1, dtype=np.int32).astype(np.float32)
    surplus -= expected.astype(np.float32)
    np.abs(surplus, out=surplus)
    keys >>= 1
    surplus[:, :-1] *= keys[:, :-1] != keys[:, 1:]
    # Gini's gain is the squared surplus of cases on the left, over the product of the two sizes.
    balance = to_left * (sizes[node] - to_left)
    gains = surplus.max(axis=0) ** 2 * (balance > 0) / balance.clip(1)
    best = np.maximum.reduceat(gains, starts)
    winners = np.flatnonzero(gains == best[node])
    # Of equally good cuts the first and the last take turns, so that neither side is favoured.
    ends = np.searchsorted(winners, [starts, starts + sizes]) - np.array([[0], [1]])
    every = np.arange(len(sizes))
    at = winners[ends[every % 2, every]].clip(max=len(rows) - 2)
    which = surplus[:, at].argmax(axis=0)
    return candidates[which, every], keys[which, at] % count, keys[which, at + 1] % count, best > 0

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.methods.statistics.bagplot import REGIONS, bagplot
from analysis.methods.statistics.depth import Depths

SETS = ["bloodfat", "cardata90", "grid_ties60", "normal40", "skewed200", "stars"]
grids = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=25)


def depth_by_definition(probe, points):
    """Try a direction between every two that matter."""
    offsets = points - probe
    apart = offsets[np.abs(offsets).sum(axis=1) > 1e-12]
    edges = np.arctan2(apart[:, 1], apart[:, 0]) + np.pi / 2
    turns = np.concatenate(
        [[0], *(edges + shift for shift in np.add.outer([0, np.pi], [-1e-7, 1e-7]).flat)]
    )
    return (offsets @ [np.cos(turns), np.sin(turns)] >= -1e-13).sum(axis=0).min()


@pytest.mark.parametrize("name", SETS)
def test_depths_are_ddalphas_and_regions_agree_where_the_peers_do(shared, name):
    folder = shared / "reference" / "bagplot"
    points, peers = (
        pd.read_csv(folder / f"{name}.csv").to_numpy(float),
        json.loads((folder / f"{name}.json").read_bytes()),
    )
    found = bagplot(points)
    assert found.depths.tolist() == peers["depth_ddalpha"]
    fine, mrf = (np.array(peers[peer]["region"]) for peer in ("aplpack_fine", "mrfDepth"))
    assert (np.array(REGIONS)[found.regions] != mrf)[fine == mrf].sum() <= 2
    assert (np.abs(found.centre - peers["mrfDepth"]["center"]) / points.std(axis=0)).max() < 0.1


@given(grids, st.randoms())
def test_ties_and_lines_give_exact_depths_in_any_order(cells, random):
    points = np.array(cells) * (0.1, 700.0) + 3
    order = random.sample(range(len(points)), len(points))
    found, shuffled = bagplot(points), bagplot(points[order])
    assert found.depths.tolist() == [
        depth_by_definition(own, np.array(cells)) for own in np.array(cells)
    ]
    assert (shuffled.regions == found.regions[order]).all()
    assert (shuffled.bag == found.bag).all()
    assert np.isfinite(np.vstack([found.bag, found.loop])).all()
    assert (found.regions[found.depths > np.sort(found.depths)[::-1][len(points) // 2]] == 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_regions_hold_exactly_the_places_of_their_depth(seed):
    rng = np.random.default_rng(seed)
    points = rng.standard_normal((14, 2))
    if seed % 2:
        points = points.round() @ [[0.8, 0.61], [-0.61, 0.8]]
    polygons, deepest = Depths(points).regions([2, 3])
    for depth, polygon in zip([2, 3], polygons, strict=True):
        middle = polygon.mean(axis=0)
        edges = (polygon + np.roll(polygon, 1, axis=0)) / 2 - middle
        assert (
            min(depth_by_definition(middle + 0.999 * own, points) for own in polygon - middle)
            >= depth
        )
        assert max(depth_by_definition(middle + 1.001 * own, points) for own in edges) < depth
    if not seed % 2:
        probes = [(one + other) / 2 for one, other in combinations(points, 2)]
        most = max(depth_by_definition(own, points) for own in probes)
        assert depth_by_definition(deepest.mean(axis=0), points) >= most


def test_points_on_a_line_give_a_boxplot():
    along = np.array([*range(20), 100.0])
    found = bagplot(np.column_stack([along, 2 * along]))
    assert found.centre == pytest.approx([10, 20], abs=1e-5)
    assert found.regions.tolist() == [1] * 6 + [0] * 9 + [1] * 5 + [2]


def test_a_large_normal_cloud_has_half_its_points_in_a_round_bag():
    found = bagplot(np.random.default_rng(0).standard_normal((2100, 2)))
    assert np.mean(found.regions == 0) == pytest.approx(0.5, abs=0.005)
    assert np.hypot(*found.bag.T) == pytest.approx(np.sqrt(2 * np.log(2)), abs=0.1)

import json

import numpy as np
import pandas as pd
import pytest
import trimesh

from analysis.methods.geometry.descriptors import geodesics, hinges, mean_curvature
from analysis.methods.statistics.mcia import as_omicade4, fit_mcia, standardised


@pytest.mark.parametrize(
    ("data", "file", "key"),
    [
        ("ecology", "ecology_ade4", "inertia"),
        ("standardised", "standardised", "ade4_pca_inertia"),
        ("standardised", "standardised", "omicade4_default"),
        ("nci60", "nci60_omicade4", None),
    ],
)
def test_mcia_matches_ade4_and_omicade4(shared, data, file, key):
    folder = shared / "reference" / "mcoa"
    whole = json.loads((folder / f"{file}.json").read_bytes())
    peer = whole | whole.get(key, {})
    tables = [pd.read_csv(own).to_numpy(float) for own in sorted(folder.glob(f"{data}_table*"))]
    if "omicade4" in (key or file):
        tables, weights = map(list, zip(*map(as_omicade4, tables), strict=True))
    else:
        tables, weights = list(map(standardised, tables)), None
    found = fit_mcia(tables, 3, weights)
    signs = np.sign((found.centres * peer["SynVar"]).sum(axis=0))
    scores = [table @ own for table, own in zip(tables, found.loadings, strict=True)]
    inertias = [(t**2 * (weights[i] if weights else 1)).mean(0).sum() for i, t in enumerate(tables)]
    ours = {
        "SynVar": found.centres * signs,
        "Tli": np.vstack(scores) * signs,
        "Tco": np.vstack([v / i**0.5 for v, i in zip(found.variables, inertias, strict=True)])
        * signs,
        "cov2": found.contributions,
        "RV": found.rv,
    }
    for name, values in ours.items():
        assert values == pytest.approx(np.array(peer[name]), abs=1e-7), name
    assert found.contributions.sum(axis=0) == pytest.approx(peer["pseudoeig"][:3], abs=1e-7)


@pytest.mark.parametrize("count", [40, 200])
def test_mcia_finds_what_tables_share_in_any_row_order(count):
    rng = np.random.default_rng(0)
    common, order = rng.standard_normal((count, 1)), rng.permutation(count)
    tables = [
        standardised(common * rng.standard_normal(p) + rng.standard_normal((count, p)))
        for p in (30, 60, 90)
    ]
    found = fit_mcia(tables, 3)
    assert abs(np.corrcoef(found.centres[:, 0], common[:, 0])[0, 1]) > 0.98
    shuffled = fit_mcia([table[order] for table in tables], 3)
    assert shuffled.centres == pytest.approx(found.centres[order], abs=1e-7)


def test_curvature_and_geodesics_of_a_ball():
    ball = trimesh.creation.icosphere(3, radius=20)
    vertices, faces = np.array(ball.vertices), np.array(ball.faces)
    assert np.median(mean_curvature(vertices, faces, hinges(faces))) == pytest.approx(
        0.05, rel=0.02
    )
    pairs = np.random.default_rng(0).permutation(len(vertices))[:200].reshape(-1, 2)
    arcs = 20 * np.arccos(
        np.clip((vertices[pairs[:, 0]] * vertices[pairs[:, 1]]).sum(1) / 400, -1, 1)
    )
    assert np.abs(geodesics(vertices, faces, pairs) / arcs - 1).mean() < 0.02


def test_curvature_is_pyvistas_and_geodesics_are_nearer_the_exact_ones_than_its(shared):
    folder = shared / "reference" / "mesh"
    vertices, faces, pairs = (
        pd.read_csv(folder / f"{n}.csv").to_numpy() for n in ("vertices", "faces", "pairs")
    )
    peer = json.loads((folder / "pyvista_libigl.json").read_bytes())
    assert mean_curvature(vertices, faces, hinges(faces)) == pytest.approx(
        peer["mean_curvature"], abs=1e-6
    )
    ours, theirs = (
        np.abs(np.divide(own, peer["geodesic_exact"]) - 1).mean()
        for own in (geodesics(vertices, faces, pairs), peer["geodesic_edge_path"])
    )
    assert ours < theirs / 2

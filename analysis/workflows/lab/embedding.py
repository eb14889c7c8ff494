"""Does the confounding survive a non-linear embedding? A check on scores only: it has no shapes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats, Outcome
from analysis.data.study import Study
from analysis.methods.statistics.deflation import confounder_effects, partial_r2
from analysis.workflows.lab.strategies import adjusted_analysis
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.result import Result, answers

MOST_SUBJECTS, _NEIGHBOURS = 1500, 10


@dataclass(frozen=True, repr=False)
class Embedding(Result):
    """Isomap's two axes for the shapes "as they are" and "deflated".

    `explained` is the share of each embedding that the confounders explain, beyond the outcome.
    `strongest` is the confounder term that explains most, and `strongest_values` its z-scores.
    """

    spec: ModeSpec
    ids: tuple[str, ...]
    values: Outcome
    points: dict[str, Floats]
    explained: dict[str, float]
    strongest: str
    strongest_values: Floats

    @property
    def scores(self) -> pd.DataFrame:
        axes = {f"{kind}, {n + 1}": own[:, n] for kind, own in self.points.items() for n in (0, 1)}
        return pd.DataFrame(axes, pd.Index(self.ids, name="subject"))

    def to_dict(self) -> dict[str, Any]:
        return {"method": "isomap", "n": len(self.ids), "explained_by_confounders": self.explained}


@answers
def embedding(study: Study, spec: ModeSpec) -> Embedding:
    from scipy.sparse.csgraph import minimum_spanning_tree
    from sklearn.manifold import Isomap
    from sklearn.metrics import euclidean_distances
    from sklearn.neighbors import kneighbors_graph, sort_graph_by_row_values

    analysis = adjusted_analysis(study, spec)
    sample = analysis.sample
    effects = confounder_effects(
        analysis.shapes, sample.design, sample.values, spec.deflation_fit, spec.deflation_components
    )
    rows = np.sort(analysis.random(5).permutation(len(sample.ids))[:MOST_SUBJECTS])
    shapes, design, values = analysis.shapes[rows], sample.design[rows], sample.values[rows]
    points = {}
    for name, own in {"as they are": shapes, "deflated": shapes - design @ effects}.items():
        graph = kneighbors_graph(own, min(_NEIGHBOURS, len(own) - 1), mode="distance")
        # Groups that lie apart have no neighbours in common; the spanning tree joins them.
        graph = graph.maximum(minimum_spanning_tree(euclidean_distances(own)))
        geodesics = Isomap(
            n_neighbors=None, radius=np.inf, metric="precomputed", eigen_solver="dense"
        )
        points[name] = geodesics.fit_transform(
            sort_graph_by_row_values(graph.maximum(graph.T), warn_when_not_sorted=False)
        )
    each = np.eye(design.shape[1], dtype=bool)
    strongest = int(
        np.argmax([partial_r2(points["as they are"], design, one, values) for one in each])
    )
    explained = {
        name: partial_r2(own, design, np.ones(len(each), bool), values)
        for name, own in points.items()
    }
    label = " ".join(filter(None, sample.terms[strongest]))
    return Embedding(
        spec,
        tuple(sample.ids[row] for row in rows),
        values,
        points,
        explained,
        label,
        design[:, strongest],
    )

"""Where do the shapes differ, and how sure are the curves and the mode?"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.study import Study
from analysis.methods.statistics.resampling import bootstrap_rows, similarities
from analysis.workflows.deformation import Band, bands_of
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.modes import ModeAnalysis
from analysis.workflows.refits import Fitting

MAP_FLIPS, BOOTSTRAPS, ALPHA = 999, 200, 0.05


@dataclass(frozen=True, repr=False)
class Certainty:
    """
    Attributes
    ----------
    vertex_p : (n_vertices,)
        Family-wise p-values that the vertex differs after alignment.
    bands
        For "mode" and "difference": each headline measurement's 95 % bootstrap band.
    stability : (n_bootstraps,)
        The similarity of each bootstrap's mode to the whole sample's.
    """

    vertex_p: Floats
    bands: dict[str, dict[str, Band]]
    stability: Floats

    @property
    def differing_share(self) -> float:
        return float((self.vertex_p <= ALPHA).mean())

    def to_dict(self) -> dict[str, Any]:
        low, median, high = np.quantile(self.stability, [0.025, 0.5, 0.975]).tolist()
        stability = {"median": median, "low": low, "high": high}
        return {"differing_share": self.differing_share, "stability": stability}


def certainty(study: Study, spec: ModeSpec) -> Certainty:
    analysis = ModeAnalysis(study, spec)
    rng, reaches = analysis.random(3), analysis.reaches()
    draws = [bootstrap_rows(analysis.sample.values, rng) for _ in range(BOOTSTRAPS)]
    with analysis.threads():
        whole = analysis.training().fit(spec.recipe)
    refits = analysis.fitting.refit("Bootstrapping the mode", _bootstrap, draws)
    weights, modes, differences = zip(*refits, strict=True)
    directions = {"mode": modes, "difference": differences}
    bands = {
        key: bands_of(analysis.curves(np.array(own), reaches[key]))
        for key, own in directions.items()
    }
    stability = similarities(analysis.reference, np.array(weights), whole.weights)
    return Certainty(vertex_map(analysis), bands, stability)


def _bootstrap(fitting: Fitting, rows: Ints) -> tuple[Floats, Floats, Floats]:
    model = fitting.training(rows).fit(fitting.spec.recipe)
    return model.weights, model.step(), fitting.difference(model, rows)


def vertex_map(analysis: ModeAnalysis) -> Floats:
    contrast, axes = analysis.contrast(), analysis.space.axes
    return contrast.vertex_p_values(analysis.shapes, axes, MAP_FLIPS, analysis.random(4))

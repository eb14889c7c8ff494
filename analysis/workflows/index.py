"""How is the remodelling index distributed, and what do its percentiles look like?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.study import Study
from analysis.workflows.mode_result import ModeEvidence, ModePicture
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.modes import ModeAnalysis
from analysis.workflows.result import Result, answers

PERCENTILES = (5, 25, 75, 95)


@dataclass(frozen=True, repr=False)
class IndexDistribution(Result):
    """The picture's deformations lead to the shapes at the percentiles of the held-out scores."""

    spec: ModeSpec
    picture: ModePicture
    evidence: ModeEvidence

    @property
    def table(self) -> pd.DataFrame:
        """The score at each percentile, and the measurements of its shape."""
        rows = {
            key: {"score": own["score"], **own["measurements"]}
            for key, own in self.to_dict().items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("percentile")

    def to_dict(self) -> dict[str, Any]:
        scores = np.percentile(self.evidence.scores, PERCENTILES).tolist()
        shapes = zip(PERCENTILES, scores, self.picture.deformations.values(), strict=True)
        return {
            str(percentile): {
                "score": score,
                "measurements": {name: own.value(name, 1) for name in own.curves},
            }
            for percentile, score, own in shapes
        }


@answers
def index_distribution(study: Study, spec: ModeSpec) -> IndexDistribution:
    analysis = ModeAnalysis(study, spec)
    analysis.sample.groups("An index")
    evidence, model = analysis.evidence(), analysis.training().fit(spec.recipe)
    # Not the mode's own step: a percentile should look like the subjects who score there.
    step = model.score_sd * model.likeliest_step()
    shapes = {
        f"percentile:{percentile}": analysis.deformation(
            np.percentile(evidence.scores, percentile) * step, 1.0
        )
        for percentile in PERCENTILES
    }
    return IndexDistribution(spec, replace(analysis.picture(), deformations=shapes), evidence)

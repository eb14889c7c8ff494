"""What a mode analysis finds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.arrays import Flags, Floats, Ints
from analysis.data.roles import Role
from analysis.data.study import Exclusion
from analysis.workflows.deformation import Deformation
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.stage import Stage


@dataclass(frozen=True)
class Surface:
    """One structure at one phase: vertices `start` to `stop`, and faces numbered from `start`."""

    structure: str
    phase: str
    label: str
    role: Role
    start: int
    stop: int
    faces: Ints


@dataclass(frozen=True)
class Difference:
    """Case minus control in one measurement, with its 95 % interval."""

    label: str
    unit: str
    headline: bool
    control_mean: float
    change: float
    low: float
    high: float


@dataclass(frozen=True, repr=False)
class ModePicture:
    """The fit on all analysed subjects: everything that needs no resampling.

    Attributes
    ----------
    adjusted_for
        The confounders that the group difference allows for; none under the adjustment "none".
    mean, normals : (n_vertices, 3)
    deformations
        "mode" and "pc1", "pc2", ... in steps of one SD; "difference" in steps of the difference.
    variance_shares
        Of the analysed shapes' variance, for each principal component among the deformations.
    """

    spec: ModeSpec
    outcome: str
    case: str
    control: str
    n_case: int
    n_control: int
    confounders: tuple[str, ...]
    adjusted_for: tuple[str, ...]
    stage: Stage
    surfaces: tuple[Surface, ...]
    mean: Floats
    normals: Floats
    deformations: dict[str, Deformation]
    variance_shares: dict[str, float]
    differences: dict[str, Difference]
    left_out: tuple[Exclusion, ...]
    notes: tuple[str, ...]

    def signed_mm(self, step: Floats) -> Floats:
        """How far a displacement moves each vertex outwards."""
        return np.einsum("ij,ij->i", step, self.normals)


@dataclass(frozen=True)
class Performance:
    auc: float
    log_loss: float


@dataclass(frozen=True, repr=False)
class ModeEvidence:
    """What resampling says: each subject's held-out values, and the global test."""

    ids: tuple[str, ...]
    is_case: Flags
    scores: Floats
    probabilities: Floats
    folds: Ints
    held_out: Performance
    baseline: Performance
    p_value: float


@dataclass(frozen=True, repr=False)
class ModeResult:
    picture: ModePicture
    evidence: ModeEvidence

    @property
    def spec(self) -> ModeSpec:
        return self.picture.spec

    @property
    def n(self) -> int:
        return len(self.evidence.ids)

    @property
    def held_out(self) -> Performance:
        return self.evidence.held_out

    @property
    def baseline(self) -> Performance:
        """The held-out performance of the confounders alone."""
        return self.evidence.baseline

    @property
    def p_value(self) -> float:
        return self.evidence.p_value

    @property
    def scores(self) -> pd.DataFrame:
        """Each subject's score and probability of being a case, by a model that never saw them."""
        evidence = self.evidence
        columns = {
            "group": np.where(evidence.is_case, self.picture.case, self.picture.control),
            "held_out_score": evidence.scores,
            "held_out_probability": evidence.probabilities,
            "fold": evidence.folds + 1,
        }
        return pd.DataFrame(columns, index=pd.Index(evidence.ids, name="subject"))

    @property
    def difference(self) -> pd.DataFrame:
        """Case minus control for each measurement, with 95 % intervals."""
        rows = {name: vars(row) for name, row in self.picture.differences.items()}
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("measurement")
        return table.drop(columns="headline")

    @property
    def response(self) -> dict[str, float]:
        """Each measurement's change, in percent, at +1 SD along the discriminative mode."""
        mode = self.picture.deformations["mode"]
        return {
            name: 100 * (mode.value(name, 1) / (mode.value(name, 0) or np.nan) - 1)
            for name in mode.curves
        }

    def to_dict(self) -> dict[str, Any]:
        """The result's figures as plain data, as the command's --json gives them."""
        picture = self.picture
        return {
            "n": self.n,
            "outcome": picture.outcome,
            "case": picture.case,
            "control": picture.control,
            "n_case": picture.n_case,
            "n_control": picture.n_control,
            "confounders": list(picture.confounders),
            "held_out": dict(vars(self.held_out)),
            "baseline": dict(vars(self.baseline)),
            "p_value": self.p_value,
            "difference": self.difference.drop(columns="label").to_dict("index"),
            "response": self.response,
            "variance_shares": picture.variance_shares,
            "left_out": [dict(vars(exclusion)) for exclusion in picture.left_out],
            "notes": list(picture.notes),
        }

    def __repr__(self) -> str:
        return (
            f"<ModeResult {self.picture.case} against {self.picture.control}: n = {self.n}, "
            f"held-out AUC {self.held_out.auc:.3f}, p = {self.p_value:.2g}>"
        )

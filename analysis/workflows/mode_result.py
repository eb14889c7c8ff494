"""What a mode analysis finds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats, Ints, Outcome
from analysis.data.roles import Role
from analysis.data.study import Exclusion
from analysis.errors import InputError
from analysis.methods.statistics.validation import auc, losses
from analysis.workflows.deformation import Deformation
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.result import Result
from analysis.workflows.stage import Stage


@dataclass(frozen=True)
class Surface:
    """One structure at one phase: vertices `start` to `stop`, and faces numbered from `start`.

    A dense one's `stand_in` is fewer faces on the same vertices, for animation only.
    """

    structure: str
    phase: str
    label: str
    role: Role
    start: int
    stop: int
    faces: Ints
    stand_in: Ints | None = None


@dataclass(frozen=True)
class Difference:
    """Case minus control in one measurement, or its change per unit, with its 95 % interval."""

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
    scale
        A continuous outcome's mean and SD. Its groups are then empty, and all count as cases.
    adjusted_for
        The confounders that the group difference allows for; none under the adjustment "none".
    mean, normals : (n_vertices, 3)
    deformations
        "mode" and "pc1", "pc2", ... in steps of one SD; "difference" in steps of the difference,
        or of one SD of a continuous outcome.
    variance_shares
        Of the analysed shapes' variance, for each principal component among the deformations.
    """

    spec: ModeSpec
    outcome: str
    case: str
    control: str
    n_case: int
    n_control: int
    scale: tuple[float, float] | None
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
    """AUC and log-loss for groups, or R² for a continuous outcome."""

    auc: float | None = None
    log_loss: float | None = None
    r2: float | None = None

    @property
    def loss(self) -> float:
        return 1 - (self.r2 or 0) if self.log_loss is None else self.log_loss

    def to_dict(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}


def performance(
    outcome: Outcome, predictions: Floats, loss_optimism: float = 0, auc_optimism: float = 0
) -> Performance:
    loss = float(losses(outcome, predictions).mean()) + loss_optimism
    if outcome.dtype != bool:
        return Performance(r2=1 - loss)
    return Performance(auc(outcome, predictions) - auc_optimism, loss)


@dataclass(frozen=True, repr=False)
class ModeEvidence:
    """What resampling says: each subject's held-out values, and the global test.

    `predictions` are probabilities of being a case, or a continuous outcome's values.
    """

    ids: tuple[str, ...]
    values: Outcome
    scores: Floats
    predictions: Floats
    folds: Ints
    held_out: Performance
    baseline: Performance
    p_value: float


@dataclass(frozen=True, repr=False)
class ModeResult(Result):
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
        groups = np.where(evidence.values, self.picture.case, self.picture.control)
        names = (
            ("value", "held_out_value") if self.picture.scale else ("group", "held_out_probability")
        )
        columns = {
            names[0]: evidence.values if self.picture.scale else groups,
            "held_out_score": evidence.scores,
            names[1]: evidence.predictions,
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
    def curves(self) -> pd.DataFrame:
        """Each measurement along each deformation."""
        tables = {
            key: pd.DataFrame({n: m.values for n, m in own.curves.items()}, own.positions.round(6))
            for key, own in self.picture.deformations.items()
        }
        return pd.concat(tables, names=["along", "position"])

    @property
    def response(self) -> dict[str, float]:
        """Each measurement's change, in percent, at +1 SD along the discriminative mode."""
        return self.picture.deformations["mode"].response()

    def measurements_at(self, value: float) -> dict[str, float]:
        """The measurements of the shape for one value of a continuous outcome."""
        difference = self.picture.deformations["difference"]
        return {name: difference.value(name, self._position(value)) for name in difference.curves}

    def shape_at(self, value: float) -> Floats:
        """That shape's vertices, with the surfaces of `picture.surfaces` end to end."""
        return (
            self.picture.mean + self._position(value) * self.picture.deformations["difference"].step
        )

    def _position(self, value: float) -> float:
        picture, reach = self.picture, self.picture.deformations["difference"].reach
        if picture.scale is None:
            raise InputError(
                f"{picture.outcome} defines groups. A value needs a continuous outcome."
            )
        mean, sd = picture.scale
        if not abs(value - mean) <= reach * sd * (1 + 1e-9):
            raise InputError(
                f"{value:g} is beyond what the cohort's {picture.outcome} can show. "
                f"Give a value from {mean - reach * sd:.4g} to {mean + reach * sd:.4g}."
            )
        return (value - mean) / sd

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
            "held_out": self.held_out.to_dict(),
            "baseline": self.baseline.to_dict(),
            "p_value": self.p_value,
            "difference": self.difference.drop(columns="label").to_dict("index"),
            "response": self.response,
            "variance_shares": picture.variance_shares,
            "left_out": [dict(vars(exclusion)) for exclusion in picture.left_out],
            "notes": list(picture.notes),
        }

    def __repr__(self) -> str:
        figures = ", ".join(
            f"{name} {value:.3f}" for name, value in self.held_out.to_dict().items()
        )
        return (
            f"<ModeResult of {self.picture.outcome}: n = {self.n}, held-out {figures}, "
            f"p = {self.p_value:.2g}>"
        )

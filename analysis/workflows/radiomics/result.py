"""What the radiomics grid finds. Every AUC is held out, and is a mean over folds."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from analysis.data.arrays import Floats
from analysis.data.grid_choices import Approach, Classifier, Selector
from analysis.data.sample import Sample
from analysis.workflows.radiomics.spec import RadiomicsSpec
from analysis.workflows.result import Result


@dataclass(frozen=True)
class Cell:
    """One model of the grid, with its AUC in each fold (n_repeats, n_folds)."""

    approach: Approach
    regions: tuple[str, ...]
    selector: Selector
    classifier: Classifier
    aucs: Floats

    @property
    def auc(self) -> float:
        return round(float(self.aucs.mean()), 9)

    def to_dict(self) -> dict[str, Any]:
        spread = pd.Series(self.aucs.ravel())
        return {
            "approach": self.approach,
            "regions": list(self.regions),
            "selector": self.selector,
            "classifier": self.classifier,
            "auc": self.auc,
            "sd": float(spread.std()),
            **{name: float(spread.agg(name)) for name in ("median", "min", "max")},
        }


@dataclass(frozen=True)
class Leader:
    """An approach's best model. `p_value` is the permutation test's, for the approach."""

    cell: Cell
    roc: Floats
    calibration: Floats
    brier: float
    p_value: float | None


@dataclass(frozen=True)
class Pair:
    """The best models of two approaches, or of two sets of regions: the first less the second."""

    kind: str
    first: str
    second: str
    difference: float
    p_value: float


@dataclass(frozen=True)
class Partition:
    """Shares of the outcome's deviance, for an approach's best model."""

    approach: Approach
    confounders: tuple[str, ...]
    confounders_only: float
    shared: float
    predictions_only: float
    p_value: float | None


@dataclass(frozen=True)
class PermutationTest:
    """The best statistic of all models, with the true outcome and with each shuffle."""

    observed: float
    shuffled: Floats
    p_value: float

    @property
    def smallest_p(self) -> float:
        return 1 / (1 + len(self.shuffled))


@dataclass(frozen=True)
class Choice:
    """The share of folds in which a model that selects features kept each one."""

    cell: Cell
    shares: Floats


@dataclass(frozen=True, repr=False)
class RadiomicsResult(Result):
    """The grid's models and what follows from them.

    Attributes
    ----------
    families
        How many of the features are of each.
    auc, auc_interval
        Of the best model, corrected for having picked it; the interval is 95 %.
    confounders_auc
        Of the confounders alone, on the same folds.
    log_odds
        The best model's, for each subject while held out, averaged over the repeats.
    adds_p_value
        Tests whether the features add to all the confounders together, unless one of those
        separates the groups.
    done, total
        Units of work. Until they are equal the result is partial, and tests may be missing.
    causes
        Why subjects lack features, in the import's words, which name them.
    """

    spec: RadiomicsSpec
    sample: Sample
    features: tuple[str, ...]
    families: dict[str, int]
    cells: list[Cell]
    auc: float
    auc_interval: tuple[float, float]
    confounders_auc: float | None
    log_odds: Floats
    leaders: list[Leader]
    pairs: list[Pair]
    choices: list[Choice]
    permutation: PermutationTest | None
    partitions: list[Partition]
    adds_p_value: float | None
    simulated_readings: bool
    done: int
    total: int
    notes: list[str]
    causes: list[str]

    @property
    def partial(self) -> bool:
        return self.done < self.total

    @property
    def ranked(self) -> list[Cell]:
        return sorted(self.cells, key=lambda cell: -cell.auc)

    @property
    def best(self) -> Cell:
        return self.ranked[0]

    @property
    def table(self) -> pd.DataFrame:
        """Every model's uncorrected AUC over the folds, the best first."""
        rows = [cell.to_dict() | {"regions": " + ".join(cell.regions)} for cell in self.ranked]
        return pd.DataFrame(rows).set_index(["approach", "regions", "selector", "classifier"])

    @property
    def scores(self) -> pd.DataFrame:
        columns = {"is_case": self.sample.values, "log_odds": self.log_odds}
        return pd.DataFrame(columns, pd.Index(self.sample.ids, name="subject"))

    @property
    def chosen(self) -> pd.DataFrame:
        """How often each approach chose each feature, the most often chosen first."""
        shares = {own.cell.approach: own.shares for own in self.choices}
        table = pd.DataFrame(shares, pd.Index(self.features, name="feature"), dtype=float)
        return table.iloc[(-table.sum(axis=1)).argsort(kind="stable")]

    @property
    def comparisons(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.pairs))

    @property
    def deviance(self) -> pd.DataFrame:
        return pd.DataFrame(
            asdict(own) | {"confounders": " + ".join(own.confounders)} for own in self.partitions
        )

    def to_dict(self) -> dict[str, Any]:
        best, test, chosen = self.best.to_dict(), self.permutation, self.chosen
        return {
            "n": len(self.sample.ids),
            "case": self.sample.case,
            "control": self.sample.control,
            "features": len(self.features),
            "families": self.families,
            "confounders": list(self.sample.confounders),
            "best": {key: best[key] for key in ("approach", "selector", "classifier", "regions")},
            "held_out": {
                "auc": self.auc,
                "auc_interval": list(self.auc_interval),
                "uncorrected_auc": best["auc"],
                "confounders_auc": self.confounders_auc,
            },
            "grid": [cell.to_dict() for cell in self.ranked],
            "permutation": test
            and {
                "p_value": test.p_value,
                "smallest_p": test.smallest_p,
                "permutations": len(test.shuffled),
                "refits": self.spec.permute,
                "by_approach": {own.cell.approach: own.p_value for own in self.leaders},
            },
            "adds_p_value": self.adds_p_value,
            "deviance": [
                asdict(own) | {"confounders": list(own.confounders)} for own in self.partitions
            ],
            "comparisons": list(map(asdict, self.pairs)),
            "chosen": chosen[chosen.any(axis=1)].to_dict("index"),
            "simulated_readings": self.simulated_readings,
            "partial": self.partial,
            "left_out": list(map(asdict, self.sample.left_out)),
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        best = self.best
        return (
            f"<{'Partial grid' if self.partial else 'Grid'} of {len(self.cells)} radiomics models; "
            f"the best is {best.approach}, {best.selector}, {best.classifier}, "
            f"with a corrected AUC of {self.auc:.3f}>"
        )

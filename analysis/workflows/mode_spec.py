"""The settings of a mode analysis, and their defaults. It imports nothing heavy."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, Self, get_args

from analysis.data.choices import Adjustment, DeflationFit, Divergence, Recipe, Reducer
from analysis.errors import InputError, listing

ValueShape = Literal["regression", "mahalanobis"]
DEFAULT_PCA_COMPONENTS: dict[Reducer, int] = {"pca": 5, "pca_pls": 20}
_CHOICES = {
    "reducer": Reducer,
    "adjustment": Adjustment,
    "deflation_fit": DeflationFit,
    "value_shape": ValueShape,
    "divergence": Divergence,
}
LIMITS = {
    "pca_components": (1, 500),
    "pls_components": (1, 50),
    "deflation_components": (1, 50),
    "principal_components": (0, 20),
    "further_modes": (0, 10),
    "folds": (2, 100),
    "permutations": (19, 99_999),
    "seed": (0, 2**32 - 1),
}
NAME_LISTS = ("confounders", "structures", "phases", "columns")


@dataclass(frozen=True)
class ModeSpec:
    """What to compare, and how.

    Parameters
    ----------
    outcome
        The column that defines the groups, or a column of numbers for a continuous outcome.
    case
        The group of interest. Of two groups, it defaults to the one not named like a control.
    control
        The group to compare it with. Defaults to all other subjects.
    confounders
        Columns to adjust for.
    subgroup
        COLUMN=VALUE: analyse only these subjects, such as group=control.
    structures
        Defaults to those that at least 90 % of subjects have.
    phases
        Defaults to ED and ES, or else the first phase.
    reducer
        How shapes are reduced to a few components.
    adjustment
        Confounders enter the classifier (covariate), are removed from the shapes (deflation),
        or both.
    pca_components
        Defaults to 5 for pca and 20 for pca_pls.
    pls_components
        Components of pls and pca_pls.
    deflation_fit
        Whose shapes the confounders' effect is estimated from, under deflation.
    deflation_components
        PLS components of that estimate. Defaults to all, which is least squares.
    remove_size
        Scale all shapes to one size when aligning them.
    value_shape
        For a continuous outcome: the shape expected at a value (regression), or the likeliest one
        that the model gives that value (mahalanobis), which exaggerates.
    divergence
        What IMCA maximises. Once the groups separate, kl is set by the densities' floor.
    further_modes
        How many further, orthogonal modes of IMCA to add to the result.
    picked
        These settings were picked from the grid of models, so the held-out figures allow for that.
    principal_components
        How many principal components to add to the result, for viewing.
    folds
        Folds of the cross-validation.
    permutations
        Sign flips of the global test.
    seed
        Seeds the folds and the sign flips.
    """

    outcome: str
    case: str | None = None
    control: str | None = None
    confounders: tuple[str, ...] = ()
    subgroup: str | None = None
    structures: tuple[str, ...] = ()
    phases: tuple[str, ...] = ()
    reducer: Reducer = "pca_pls"
    adjustment: Adjustment = "covariate"
    pca_components: int | None = None
    pls_components: int = 3
    deflation_fit: DeflationFit = "within"
    deflation_components: int | None = None
    remove_size: bool = False
    value_shape: ValueShape = "regression"
    divergence: Divergence = "bhattacharyya"
    further_modes: int = 0
    picked: bool = False
    principal_components: int = 0
    folds: int = 10
    permutations: int = 4999
    seed: int = 0

    def __post_init__(self) -> None:
        for name in NAME_LISTS:
            if (names := getattr(self, name, None)) is not None:
                object.__setattr__(self, name, (names,) if isinstance(names, str) else tuple(names))
        for name in ("case", "control"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, str(getattr(self, name)))
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in get_args(choices):
                raise InputError(
                    f"'{value}' is no {name}. Choose from {listing(get_args(choices))}."
                )
        for name, (least, most) in LIMITS.items():
            value = getattr(self, name)
            if value is None and getattr(ModeSpec, name) is None:
                continue
            if not hasattr(value, "__index__") or not least <= value <= most:
                raise InputError(f"{name} is {value}. Give a whole number from {least} to {most}.")
            object.__setattr__(self, name, int(value))

    @property
    def recipe(self) -> Recipe:
        return Recipe(
            self.reducer,
            self.pca_components or DEFAULT_PCA_COMPONENTS.get(self.reducer, 0),
            self.pls_components,
            self.adjustment,
            self.deflation_fit,
            self.deflation_components,
            self.divergence,
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2)

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> Self:
        """Read settings from JSON or an address, where numbers may be text."""
        from pydantic import TypeAdapter, ValidationError

        try:
            return TypeAdapter(cls).validate_python(settings)
        except ValidationError as problem:
            first = problem.errors()[0]
            cause = first.get("ctx", {}).get("error") or f"{first['loc'][0]}: {first['msg']}."
            raise InputError(str(cause)) from None


@dataclass(frozen=True)
class StressSpec(ModeSpec):
    """A mode analysis, and how to unbalance its cohort.

    Parameters
    ----------
    bias_on
        The column to unbalance. Defaults to the first confounder.
    downsample
        The group to thin out. Controls with high values are kept, and cases with low ones.
    keep
        The share of that group to keep.
    repeats
        How many unbalanced cohorts to draw.
    """

    bias_on: str | None = None
    downsample: Literal["controls", "cases"] = "controls"
    keep: float = 0.25
    repeats: int = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.downsample not in ("controls", "cases"):
            raise InputError(f"downsample is '{self.downsample}'. Choose controls or cases.")
        if not 0 < self.keep < 1:
            raise InputError(f"keep is {self.keep}. Give a share between 0 and 1, such as 0.25.")
        if not 5 <= self.repeats <= 1000:
            raise InputError(f"repeats is {self.repeats}. Give a whole number from 5 to 1000.")


@dataclass(frozen=True)
class CompareSpec(ModeSpec):
    """The groups and the baseline's confounders. The indices are always LDA and IMCA.

    Parameters
    ----------
    columns
        Table columns that together make one more model.
    """

    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class PatientSpec(ModeSpec):
    """A mode analysis, and whom to place in it.

    Parameters
    ----------
    subject
        A subject of the study, or one of a new patient's visits; by default their last.
    person_column
        The column that is the same for all visits of one person. Defaults to one called person,
        patient or participant.
    """

    subject: str | None = None
    person_column: str | None = None

    def for_model(self) -> ModeSpec:
        return ModeSpec(**{own.name: getattr(self, own.name) for own in fields(ModeSpec)})

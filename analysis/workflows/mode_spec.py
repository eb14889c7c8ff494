"""The settings of a mode analysis, and their defaults. It imports nothing heavy."""

from dataclasses import dataclass, fields
from typing import ClassVar, Literal

from analysis.data.choices import Adjustment, DeflationFit, Divergence, Recipe, Reducer
from analysis.errors import InputError
from analysis.workflows.spec import Spec

ValueShape = Literal["regression", "mahalanobis"]
DEFAULT_PCA_COMPONENTS: dict[Reducer, int] = {"pca": 5, "pca_pls": 20}


@dataclass(frozen=True)
class ModeSpec(Spec):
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
        Analyse only these subjects: group=control, age>=50, or cases:age>=50 to keep all controls.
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

    LIMITS: ClassVar = Spec.LIMITS | {
        "pca_components": (1, 500),
        "pls_components": (1, 50),
        "deflation_components": (1, 50),
        "principal_components": (0, 20),
        "further_modes": (0, 10),
        "folds": (2, 100),
        "permutations": (19, 99_999),
    }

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

    LIMITS: ClassVar = ModeSpec.LIMITS | {"repeats": (5, 1000)}

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.keep < 1:
            raise InputError(f"keep is {self.keep}. Give a share between 0 and 1, such as 0.25.")


@dataclass(frozen=True)
class CompareSpec(ModeSpec):
    """The groups and the baseline's confounders. The indices are always LDA and IMCA.

    Parameters
    ----------
    columns
        Table columns that together make one more model.
    regions
        Of the texture score. Defaults to those that at least 90 % of subjects have.
    families
        Of the texture score, such as histogram. Defaults to texture, which is all but geometry.
    """

    columns: tuple[str, ...] = ()
    regions: tuple[str, ...] = ()
    families: tuple[str, ...] = ()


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

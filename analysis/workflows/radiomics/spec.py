"""The settings of the radiomics analyses, and their defaults. It imports nothing heavy."""

from dataclasses import dataclass
from typing import ClassVar, Literal, get_args

from analysis.data.grid_choices import Approach, Classifier, IccKind, Selector
from analysis.errors import InputError
from analysis.workflows.spec import Spec

RegionSets = Literal["combined", "singly", "both"]
_MOST_GRID_SHUFFLES = 999


@dataclass(frozen=True)
class Grid:
    """What a run covers, once its preset has filled in what the spec leaves open."""

    approaches: tuple[Approach, ...]
    selectors: tuple[Selector, ...]
    classifiers: tuple[Classifier, ...]
    region_sets: RegionSets
    repeats: int


PRESETS = {
    "quick": Grid(
        get_args(Approach),
        ("full", "pca"),
        ("ridge", "lasso", "svm_rbf", "random_forest"),
        "combined",
        1,
    ),
    "full": Grid(get_args(Approach), get_args(Selector), get_args(Classifier), "both", 5),
}


@dataclass(frozen=True)
class RadiomicsSpec(Spec):
    """Which groups to tell apart by their features, and with which models.

    Parameters
    ----------
    outcome
        The column that defines the groups.
    case
        The group of interest. Of two groups, it defaults to the one not named like a control.
    control
        The group to compare it with. Defaults to all other subjects.
    confounders
        Columns, or measurements such as lv_edv_ml, that the features should add to.
    subgroup
        Analyse only these subjects: sex=female, age>=50, or cases:age>=50 to keep all controls.
    regions
        Defaults to those that at least 90 % of subjects have.
    families
        Such as histogram or geometry; texture is all but geometry. Defaults to all.
    preset
        quick is 2 selectors and 4 classifiers, once, on the regions combined. full is everything,
        five times.
    region_sets
        Model the regions combined, singly or both, or as the preset does.
    approaches
        How repeated readings are used. Defaults to all that the data allow.
    selectors
        How features are thinned out. Defaults to the preset's.
    classifiers
        Defaults to the preset's.
    folds
        Folds of the cross-validation, by subject.
    repeats
        Repeats of the cross-validation. Defaults to the preset's.
    tuning_folds
        Folds within each training set, on which a classifier's settings are chosen.
    icc
        agreement is ICC(A,1). consistency is ICC(3,1), which forgives a bias between readings.
    permutations
        Shuffles of the outcome. Defaults to 999, or to 99 where the whole grid is refitted.
    permute
        What is refitted for each shuffle: kernel ridge models, in no time, or the whole grid.
    seed
        Seeds the folds, DAFIT's noise, the classifiers and the shuffles.
    """

    outcome: str
    case: str | None = None
    control: str | None = None
    confounders: tuple[str, ...] = ()
    subgroup: str | None = None
    regions: tuple[str, ...] = ()
    families: tuple[str, ...] = ()
    preset: Literal["quick", "full"] = "quick"
    region_sets: Literal["preset", "combined", "singly", "both"] = "preset"
    approaches: tuple[Approach, ...] = ()
    selectors: tuple[Selector, ...] = ()
    classifiers: tuple[Classifier, ...] = ()
    folds: int = 5
    repeats: int | None = None
    tuning_folds: int = 3
    icc: IccKind = "agreement"
    permutations: int | None = None
    permute: Literal["kernels", "grid"] = "kernels"
    seed: int = 0

    LIMITS: ClassVar = Spec.LIMITS | {
        "folds": (2, 20),
        "repeats": (1, 20),
        "tuning_folds": (2, 10),
        "permutations": (19, 9999),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.permute == "grid" and self.shuffles > _MOST_GRID_SHUFFLES:
            raise InputError(
                f"The whole grid is refitted at most {_MOST_GRID_SHUFFLES} times. "
                "Ask for fewer permutations, or permute the kernels."
            )

    @property
    def grid(self) -> Grid:
        preset = PRESETS[self.preset]
        return Grid(
            tuple(
                own for own in get_args(Approach) if own in (self.approaches or preset.approaches)
            ),
            tuple(own for own in get_args(Selector) if own in (self.selectors or preset.selectors)),
            tuple(
                own
                for own in get_args(Classifier)
                if own in (self.classifiers or preset.classifiers)
            ),
            preset.region_sets if self.region_sets == "preset" else self.region_sets,
            self.repeats or preset.repeats,
        )

    @property
    def shuffles(self) -> int:
        return self.permutations or (99 if self.permute == "grid" else 999)


@dataclass(frozen=True)
class RepeatabilitySpec(Spec):
    """Which features' readings to compare.

    Parameters
    ----------
    regions
        Defaults to all that were read more than once.
    readings
        Use only the first so many readings. Defaults to all.
    icc
        agreement is ICC(A,1). consistency is ICC(3,1), which forgives a bias between readings.
    """

    regions: tuple[str, ...] = ()
    readings: int | None = None
    icc: IccKind = "agreement"

    LIMITS: ClassVar = {"readings": (2, 100)}


@dataclass(frozen=True)
class SliceSpec(Spec):
    """Whose slices to show.

    Parameters
    ----------
    subject
        Defaults to the first who has any.
    """

    subject: str | None = None

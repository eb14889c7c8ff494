"""Where a run of the grid starts: its subjects, its folds, and the approaches that are possible."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from analysis.data.arrays import Flags, Floats
from analysis.data.families import GEOMETRY, family_sizes
from analysis.data.grid_choices import Approach
from analysis.data.study import Study
from analysis.errors import InputError, counted, listing
from analysis.methods.radiomics.deviance import confounders_aucs
from analysis.methods.radiomics.permutation import permuted_outcomes, unexplained_outcomes
from analysis.methods.radiomics.preparation import APPROACHES, Protocol, usable_features
from analysis.methods.statistics.validation import stratified_folds
from analysis.workflows.radiomics.readings import SIMULATED, gather, modelled_regions
from analysis.workflows.radiomics.spec import RadiomicsSpec
from analysis.workflows.radiomics.subjects import causes_of_absence, sample_for

MOST_SUBJECTS, MOST_FEATURES = 5_000, 20_000
# Among fewer subjects, a feature can separate the groups by chance.
_SUSPECT_FROM = 30
_NEARLY_SEPARATE = 0.95


@dataclass(frozen=True)
class Block:
    """The models that share an approach and regions, and so their preparation."""

    approach: Approach
    regions: tuple[str, ...]


class Plan:
    """`folds` are (n_repeats, n_subjects)."""

    def __init__(self, study: Study, spec: RadiomicsSpec) -> None:
        self.spec, self.grid = spec, spec.grid
        regions = modelled_regions(study, spec.regions)
        self.sample, self.separating = sample_for(study, spec, regions)
        self.causes = causes_of_absence(study, self.sample)
        self.is_case: Flags = self.sample.values
        named = [spec.outcome, *spec.confounders]
        self.readings = gather(study, regions, self.sample.ids, named, spec.families)
        self.families = family_sizes(self.readings.names)
        self._check_size()
        count = int(min(spec.folds, self.is_case.sum(), (~self.is_case).sum()))
        self.folds = np.array(
            [
                stratified_folds(self.is_case, count, self.random(0, n))
                for n in range(self.grid.repeats)
            ]
        )
        self.notes = [*self.sample.notes, *self._notes_on_values(), *self._notes_on_adding()]
        if count < spec.folds:
            self.notes.append(f"The smaller group allows only {count} folds.")
        if not spec.regions and (rare := [own for own in study.regions if own not in regions]):
            self.notes.append(f"Too few subjects have {listing(rare)}; name it to include it.")
        self.blocks = self._possible_blocks(tuple(regions))
        if self.readings.simulated and any(own.approach != "original" for own in self.blocks):
            self.notes.append(SIMULATED)

    def random(self, *purpose: int) -> np.random.Generator:
        """A stream of its own for each purpose, so that none changes another's draws."""
        return np.random.default_rng([self.spec.seed, *purpose])

    def protocol(self, block: Block) -> Protocol:
        return Protocol(
            block.approach, len(block.regions) > 1, self.spec.icc, self.spec.tuning_folds
        )

    def values(self, block: Block) -> Floats:
        depth = 1 if block.approach == "original" else None
        return self.readings.values[:, :depth, self.readings.columns(block.regions)]

    @cached_property
    def outcomes(self) -> Flags:
        """The true outcome, then its shuffles."""
        return permuted_outcomes(self.is_case, self.folds[0], self.spec.shuffles, self.random(1))

    @cached_property
    def confounder_sets(self) -> dict[tuple[str, ...], Floats]:
        """The design of all confounders together, then of each alone; none if one separates."""
        names, terms = self.sample.confounders, [name for name, _ in self.sample.terms]
        sets = [names, *((name,) for name in names)] if names and not self.separating else []
        return {own: self.sample.design[:, np.isin(terms, own)] for own in sets}

    @cached_property
    def confounder_aucs(self) -> Floats | None:
        """Of the confounders alone, on the grid's folds (n_repeats, n_folds)."""
        design, is_case = self.sample.design, self.is_case
        if not design.size:
            return None
        return np.array([confounders_aucs(is_case, design, folds) for folds in self.folds])

    @cached_property
    def targets(self) -> Floats:
        """What the tests predict, (n_tests, 1 + n_draws, n_subjects): the outcome, then what each
        set of confounders leaves of it."""
        left = [
            unexplained_outcomes(self.is_case, design, self.spec.shuffles, self.random(2))
            for design in self.confounder_sets.values()
        ]
        return np.array([self.outcomes, *left], np.float32)

    def _check_size(self) -> None:
        subjects, _, features = self.readings.values.shape
        if subjects > MOST_SUBJECTS or features > MOST_FEATURES:
            raise InputError(
                f"The grid takes at most {MOST_SUBJECTS:,} subjects and {MOST_FEATURES:,} "
                f"features, and these are {subjects:,} and {features:,}. "
                "Choose a subgroup or fewer regions."
            )

    def _notes_on_values(self) -> list[str]:
        main, notes = self.readings.values[:, 0], []
        if gaps := int(np.isnan(main).sum()):
            notes.append(
                f"Features lack {counted(gaps, 'value')}. Each takes the training subjects' "
                "median, and a feature that most of them lack is left out."
            )
        groups = main[self.is_case], main[~self.is_case]
        lows, highs = ([end.reduce(own) for own in groups] for end in (np.fmin, np.fmax))
        apart = np.maximum(*lows) > np.minimum(*highs)
        apart &= np.isfinite(main).sum(axis=0) >= _SUSPECT_FROM
        if apart.any():
            names = listing(np.array(self.readings.labels)[apart], 3)
            notes.append(
                f"The groups don't overlap at all in {names}. Check that no feature was derived "
                "from the outcome."
            )
        return notes

    def _notes_on_adding(self) -> list[str]:
        if self.confounder_aucs is None:
            return []
        notes = []
        if self.separating:
            notes.append(
                f"The groups are separated by {listing(self.separating)}, so the test of added "
                "value can't be made: it needs cases and controls who are alike in the confounders."
            )
        elif self.confounder_aucs.mean() >= _NEARLY_SEPARATE:
            notes.append(
                "The confounders alone nearly separate the groups, which leaves the test of added "
                "value little power. A large p doesn't show that the features hold nothing."
            )
        if not self.spec.families and GEOMETRY in self.families and len(self.families) > 1:
            notes.append(
                f"The features include {self.families[GEOMETRY]:,} of geometry, which measure size "
                "and shape. To ask whether texture adds, choose the family Texture."
            )
        return notes

    def _possible_blocks(self, regions: tuple[str, ...]) -> list[Block]:
        singly: list[tuple[str, ...]] = [(region,) for region in regions]
        sets = {"combined": [regions], "singly": singly, "both": [regions, *singly]}
        blocks: list[Block] = []
        refused: dict[str, list[Approach]] = {}
        for own, approach in product(
            dict.fromkeys(sets[self.grid.region_sets]), self.grid.approaches
        ):
            if obstacle := self._obstacle(Block(approach, own)):
                refused.setdefault(obstacle, []).append(approach)
            else:
                blocks.append(Block(approach, own))
        reasons = [
            f"{listing(dict.fromkeys(names))} can't be run: {obstacle}."
            for obstacle, names in refused.items()
        ]
        if not blocks:
            remedy = (
                "Check the features that were imported."
                if "original" in self.grid.approaches
                else "Choose the approach original, or import more readings."
            )
            raise InputError(" ".join([*reasons, remedy]))
        self.notes += reasons
        return blocks

    def _obstacle(self, block: Block) -> str | None:
        counts, treatment = self.readings.counts, APPROACHES[block.approach]
        fewest = min(counts[region] for region in block.regions)
        if fewest < treatment.readings_needed:
            short = [region for region in block.regions if counts[region] == fewest]
            where = f" of {listing(short)}" if len(set(counts.values())) > 1 else ""
            lacking = "are no repeated readings" if fewest == 1 else "is no third reading"
            return f"there {lacking}{where}"
        values, protocol, folds = self.values(block), self.protocol(block), self.folds[0]
        if any(len(usable_features(values[folds != own], protocol)) for own in np.unique(folds)):
            return None
        where = f" of {listing(block.regions)}" if len(counts) > 1 else ""
        return f"no feature{where} {'has an excellent ICC' if treatment.icc_readings else 'varies'}"

"""Where a run of the grid starts: its subjects, its folds, and the approaches that are possible."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from analysis.data.arrays import Flags, Floats
from analysis.data.grid_choices import Approach
from analysis.data.sample import draw_sample
from analysis.data.study import Study
from analysis.data.subgroups import Subgroup
from analysis.errors import InputError, counted, listing
from analysis.methods.radiomics.permutation import permuted_outcomes, unexplained_outcomes
from analysis.methods.radiomics.preparation import APPROACHES, Protocol, usable_features
from analysis.methods.statistics.validation import stratified_folds
from analysis.workflows.radiomics.readings import (
    SIMULATED,
    gather,
    modelled_regions,
    subjects_with,
    with_columns,
)
from analysis.workflows.radiomics.spec import RadiomicsSpec

MOST_SUBJECTS, MOST_FEATURES = 5_000, 20_000
# Among fewer subjects, a feature can separate the groups by chance.
_SUSPECT_FROM = 30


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
        named = [spec.outcome, *spec.confounders]
        rule = [Subgroup.parse(spec.subgroup, study.table.columns).column] if spec.subgroup else []
        self.sample = draw_sample(
            with_columns(study, [*named, *rule]),
            subjects_with(study, regions),
            spec.outcome,
            spec.case,
            spec.control,
            spec.confounders,
            spec.subgroup,
            absence="has no features for one of the chosen regions",
        )
        self.is_case = self.sample.groups("The radiomics grid")
        self.readings = gather(study, regions, self.sample.ids, without=named)
        self._check_size()
        count = int(min(spec.folds, self.is_case.sum(), (~self.is_case).sum()))
        self.folds = np.array(
            [
                stratified_folds(self.is_case, count, self.random(0, n))
                for n in range(self.grid.repeats)
            ]
        )
        self.notes = [*self.sample.notes, *self._notes_on_values()]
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
        """The design of all confounders together, then of each alone."""
        names, terms = self.sample.confounders, [name for name, _ in self.sample.terms]
        sets = [names, *((name,) for name in names)] if names else []
        return {own: self.sample.design[:, np.isin(terms, own)] for own in sets}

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
                "features, "
                f"and these are {subjects:,} and {features:,}. Choose a subgroup or fewer regions."
            )

    def _notes_on_values(self) -> list[str]:
        main, notes = self.readings.values[:, 0], []
        if gaps := int(np.isnan(main).sum()):
            notes.append(
                f"Features lack {counted(gaps, 'value')}. Each takes the training subjects' "
                "median, "
                "and a feature that most of them lack is left out."
            )
        cases, controls = main[self.is_case], main[~self.is_case]
        apart = (cases.min(0) > controls.max(0)) | (cases.max(0) < controls.min(0))
        if len(main) >= _SUSPECT_FROM and apart.any():
            names = listing(np.array(self.readings.labels)[apart], 3)
            notes.append(
                f"The groups don't overlap at all in {names}. Check that no feature was derived "
                "from the outcome."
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

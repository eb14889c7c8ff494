"""The grid's unit of work: one block's models on one fold. Finished units can be kept on disk."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from analysis.data.arrays import Flags, Floats
from analysis.data.study import Study
from analysis.methods.radiomics.permutation import KERNELS, held_out_agreement
from analysis.methods.radiomics.preparation import Protocol
from analysis.workflows.radiomics.plan import Block, Plan
from analysis.workflows.radiomics.spec import Grid, RadiomicsSpec

Arrays = dict[str, Any]


@dataclass(frozen=True)
class Unit:
    """`shuffle` is 0 for the true outcome."""

    block: int
    repeat: int
    fold: int
    shuffle: int = 0

    @property
    def name(self) -> str:
        return "-".join(map(str, vars(self).values()))


def units_of(plan: Plan) -> list[Unit]:
    """In an order that completes a block soon, and then a repeat."""
    rounds = [(repeat, 0) for repeat in range(len(plan.folds))]
    if plan.spec.permute == "grid":
        rounds += [(0, 1 + shuffle) for shuffle in range(plan.spec.shuffles)]
    places = product(rounds, range(len(plan.blocks)), range(plan.folds.max() + 1))
    return [Unit(block, repeat, fold, shuffle) for (repeat, shuffle), block, fold in places]


def calls_for(plan: Plan, units: list[Unit]) -> list[tuple[Any, ...]]:
    """The arguments of `run_unit`. Units share the large arrays."""
    values: dict[Block, Floats] = {block: plan.values(block) for block in plan.blocks}
    return [
        (
            values[plan.blocks[unit.block]],
            plan.outcomes[unit.shuffle],
            plan.folds[unit.repeat] == unit.fold,
            plan.protocol(plan.blocks[unit.block]),
            plan.grid,
            int(plan.random(3, unit.repeat, unit.fold).integers(2**32)),
            None if unit.repeat or unit.shuffle else plan.targets,
        )
        for unit in units
    ]


def run_unit(
    readings: Floats,
    is_case: Flags,
    held_out: Flags,
    protocol: Protocol,
    grid: Grid,
    seed: int,
    targets: Floats | None,
) -> Arrays:
    """Each model's log-odds for the held-out subjects and its features, and the tests' figures."""
    # scikit-learn takes a second to load, which only a process that fits should pay.
    from analysis.methods.radiomics.training import TrainingSet

    training = TrainingSet(readings[~held_out], is_case[~held_out], protocol, seed)
    unseen, log_odds = readings[held_out, 0], []
    chosen = np.zeros((len(grid.selectors) * len(grid.classifiers), readings.shape[2]), bool)
    for row, names in enumerate(product(grid.selectors, grid.classifiers)):
        model = training.fit(*names)
        log_odds.append(model.log_odds(unseen))
        chosen[row, model.chosen] = True
    found = {
        "log_odds": np.array(log_odds),
        "chosen": chosen,
        "empty": np.array(training.design("full") is None),
    }
    if targets is not None:
        flat = targets.reshape(-1, len(is_case)).astype(float)
        agreement = [
            held_out_agreement(design, flat[:, ~held_out], unseen, flat[:, held_out])
            if (design := training.design(selector))
            else np.zeros((KERNELS, len(flat)))
            for selector in grid.selectors
        ]
        found["agreement"] = np.reshape(agreement, (-1, *targets.shape[:2]))
    return found


class Checkpoints:
    """One file of plain arrays a unit, in a folder of the study's and the spec's own."""

    def __init__(self, folder: Path, study: Study, spec: RadiomicsSpec) -> None:
        self._folder = folder / hashlib.sha256(f"{study.version}{spec}".encode()).hexdigest()[:16]

    def load(self, units: list[Unit]) -> dict[Unit, Arrays]:
        found = {}
        for unit in units:
            # A file that is absent, or cut off by a cancelled run, is a unit still to do.
            with (
                suppress(OSError, EOFError, ValueError, BadZipFile),
                (self._folder / f"{unit.name}.npz").open("rb") as file,
            ):
                found[unit] = dict(np.load(file))
        return found

    def save(self, unit: Unit, arrays: Arrays) -> None:
        # A full disk costs the checkpoint, not the work.
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            np.savez(self._folder / f"{unit.name}.npz", **arrays)

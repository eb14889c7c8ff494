"""From finished units to a result. Nothing is refitted here."""

from collections.abc import Callable, Mapping
from itertools import combinations, product

import numpy as np
from scipy.special import expit

from analysis.data.arrays import Floats
from analysis.errors import counted, listing
from analysis.methods.radiomics.deviance import partition_deviance
from analysis.methods.radiomics.permutation import best_of_p_values
from analysis.methods.radiomics.picking import corrected_auc, fold_aucs, mean_roc
from analysis.methods.statistics.comparison import calibration_by_rank, repeated_t_p_value
from analysis.workflows.radiomics.plan import Plan
from analysis.workflows.radiomics.result import (
    Cell,
    Choice,
    Leader,
    Pair,
    Partition,
    PermutationTest,
    RadiomicsResult,
)
from analysis.workflows.radiomics.units import Arrays, Unit, units_of

_SPARSE, _FILTERS = ("lasso", "elastic_net"), ("corr", "lincomb")


class _Finished:
    """The repeats that every block has finished, or else the blocks that finished the first."""

    def __init__(self, plan: Plan, found: Mapping[Unit, Arrays]) -> None:
        self.plan, self.found, self.folds = plan, found, range(plan.folds.max() + 1)
        every = range(len(plan.blocks))
        self.blocks = [block for block in every if self.has(block, 0)]
        whole = [n for n in range(len(plan.folds)) if all(self.has(block, n) for block in every)]
        self.repeats = whole if 0 in whole else [0]

    def has(self, block: int, repeat: int) -> bool:
        return all(Unit(block, repeat, fold) in self.found for fold in self.folds)

    def each(self, key: str, block: int) -> list[Floats]:
        return [self.found[Unit(block, *own)][key] for own in product(self.repeats, self.folds)]

    def log_odds(self, repeat: int, shuffle: int = 0) -> Floats:
        """(n_models, n_subjects), block after block."""
        by_fold = [
            np.vstack([self.found[Unit(n, repeat, fold, shuffle)]["log_odds"] for n in self.blocks])
            for fold in self.folds
        ]
        return np.hstack(by_fold)[:, self.plan.folds[repeat].argsort(kind="stable").argsort()]

    def statistics(self) -> list[Floats | None]:
        """For each test, each block's best statistic (n_blocks, 1 + n_draws), once all are in."""
        plan = self.plan
        if len(self.blocks) < len(plan.blocks):
            return [None] * len(plan.targets)
        agreement = [
            np.mean([self.found[Unit(block, 0, own)]["agreement"] for own in self.folds], 0).max(0)
            for block in self.blocks
        ]
        tests: list[Floats | None] = list(np.stack(agreement, axis=1))
        if plan.spec.permute == "grid":
            tests[0] = None if len(self.found) < len(units_of(plan)) else self._refitted()
        return tests

    def _refitted(self) -> Floats:
        aucs = [
            fold_aucs(outcome, self.log_odds(0, shuffle), self.plan.folds[0]).mean(axis=1)
            for shuffle, outcome in enumerate(self.plan.outcomes)
        ]
        return np.reshape(aucs, (len(aucs), len(self.blocks), -1)).max(axis=2).T


def summarise(plan: Plan, found: Mapping[Unit, Arrays]) -> RadiomicsResult | None:
    finished, is_case = _Finished(plan, found), plan.is_case
    if not finished.blocks:
        return None
    blocks, folds = [plan.blocks[n] for n in finished.blocks], plan.folds[finished.repeats]
    log_odds = np.stack([finished.log_odds(repeat) for repeat in finished.repeats], axis=1)
    aucs = np.stack([fold_aucs(is_case, log_odds[:, n], own) for n, own in enumerate(folds)], 1)
    models = product(blocks, plan.grid.selectors, plan.grid.classifiers)
    cells = [
        Cell(block.approach, block.regions, selector, classifier, own)
        for (block, selector, classifier), own in zip(models, aucs, strict=True)
    ]
    best = max(range(len(cells)), key=lambda row: cells[row].auc)
    auc, low, high = corrected_auc(is_case, log_odds, folds, plan.random(4))
    shuffled, *added = finished.statistics()

    def p_value(statistics: Floats | None, approach: str | None = None) -> float | None:
        rows = [approach in (None, block.approach) for block in blocks]
        return None if statistics is None else float(best_of_p_values(statistics)[rows].min())

    by_approach = _best_rows(cells, lambda cell: cell.approach)
    leaders = [
        Leader(
            cells[row],
            mean_roc(is_case, log_odds[row], folds),
            calibration_by_rank(is_case, log_odds[row].mean(axis=0)),
            float(((expit(log_odds[row]) - is_case) ** 2).mean()),
            p_value(shuffled, approach),
        )
        for approach, row in by_approach.items()
    ]
    partitions = [
        Partition(
            cells[row].approach,
            names,
            *partition_deviance(is_case, design, log_odds[row].mean(axis=0)),
            p_value(statistics, approach),
        )
        for (names, design), statistics in zip(plan.confounder_sets.items(), added, strict=True)
        for approach, row in by_approach.items()
    ]
    test = None
    if shuffled is not None:
        tops = shuffled.max(axis=0)
        test = PermutationTest(float(tops[0]), tops[1:], float(best_of_p_values(shuffled).min()))
    by_regions = _best_rows(cells, lambda cell: " + ".join(cell.regions))
    alone = plan.confounder_aucs
    return RadiomicsResult(
        plan.spec,
        plan.sample,
        plan.readings.labels,
        plan.families,
        cells,
        auc,
        (low, high),
        None if alone is None else float(alone[finished.repeats].mean()),
        log_odds[best].mean(axis=0),
        leaders,
        [*_pairs("approach", cells, by_approach), *_pairs("regions", cells, by_regions)],
        _choices(finished, cells, cells[best].regions),
        test,
        partitions,
        p_value(added[0]) if added else None,
        plan.readings.simulated,
        len(found),
        len(units_of(plan)),
        plan.notes + _notes_on_empty_folds(finished),
        plan.causes,
    )


def _best_rows(cells: list[Cell], key: Callable[[Cell], str]) -> dict[str, int]:
    best: dict[str, int] = {}
    for row, cell in enumerate(cells):
        if cell.auc > cells[best.setdefault(key(cell), row)].auc:
            best[key(cell)] = row
    return best


def _pairs(kind: str, cells: list[Cell], rows: dict[str, int]) -> list[Pair]:
    pairs = []
    for first, second in combinations(rows, 2):
        differences = cells[rows[first]].aucs - cells[rows[second]].aucs
        pairs.append(
            Pair(kind, first, second, float(differences.mean()), repeated_t_p_value(differences))
        )
    return pairs


def _choices(finished: _Finished, cells: list[Cell], regions: tuple[str, ...]) -> list[Choice]:
    """For each approach, its best model with a lasso penalty, or else with any filter."""
    plan, size, choices = finished.plan, len(cells) // len(finished.blocks), []
    for place, number in enumerate(finished.blocks):
        block, own = plan.blocks[number], cells[place * size : (place + 1) * size]
        selecting = [
            (cell.classifier in _SPARSE, cell.auc, -row)
            for row, cell in enumerate(own)
            if cell.selector != "pca"
            and (
                cell.classifier in _SPARSE
                or cell.selector in _FILTERS
                or plan.protocol(block).treatment.icc_readings
            )
        ]
        if selecting and block.regions == regions:
            row, shares = -max(selecting)[2], np.zeros(len(plan.readings.names))
            shares[plan.readings.columns(regions)] = np.mean(finished.each("chosen", number), 0)[
                row
            ]
            choices.append(Choice(own[row], shares))
    return choices


def _notes_on_empty_folds(finished: _Finished) -> list[str]:
    counts = {n: int(np.sum(finished.each("empty", n))) for n in finished.blocks}
    names = dict.fromkeys(finished.plan.blocks[n].approach for n, own in counts.items() if own)
    if not names:
        return []
    return [
        f"{listing(names)} kept no feature in {counted(sum(counts.values()), 'fold')}, "
        "where the AUC counts as 0.5."
    ]

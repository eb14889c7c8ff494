"""Does shape add to the confounders? A test that permutes what they leave of it."""

from functools import partial

import numpy as np

from analysis.data.arrays import Ints
from analysis.data.progress import Progress, unreported
from analysis.methods.statistics.validation import cross_validate, losses
from analysis.workflows.refits import Fitting

_ENOUGH_AS_GOOD, _FIRST_ROUND = 20, 50


def added_value_p(
    fitting: Fitting,
    folds: Ints,
    count: int,
    rng: np.random.Generator,
    progress: Progress = unreported,
) -> float:
    size = len(fitting.shapes)
    loss = partial(_held_out_loss, folds)
    observed, as_good, done = loss(fitting, np.arange(size)), 0, 0
    draws = [rng.permutation(size) for _ in range(count)]
    # In two rounds, since the first mostly settles a "no", and each costs a cluster a transfer.
    for own in (draws[:_FIRST_ROUND], draws[_FIRST_ROUND:]):
        shown = partial(_after, progress, done, count)
        for found in fitting.refit("Testing whether shape adds", loss, own, folds.max() + 1, shown):
            as_good, done = as_good + (found <= observed), done + 1
            # Besag and Clifford's rule: once the answer is plainly "no", more draws add nothing.
            if as_good == _ENOUGH_AS_GOOD:
                return as_good / done
    return (1 + as_good) / (1 + count)


def _after(progress: Progress, before: int, count: int, task: str, done: int, _: int) -> None:
    progress(task, before + done, count)


def _held_out_loss(folds: Ints, fitting: Fitting, rows: Ints) -> float:
    shapes, confounders, is_case = fitting.shapes, fitting.design, fitting.values
    design = np.column_stack([np.ones(len(shapes)), confounders])
    explained = design @ np.linalg.lstsq(design, shapes)[0]
    permuted = explained + (shapes - explained)[rows]
    recipes = [fitting.spec.recipe]
    found = cross_validate(permuted, confounders, is_case, recipes, folds, with_baseline=False)
    return float(losses(is_case, found.predictions[0]).mean())

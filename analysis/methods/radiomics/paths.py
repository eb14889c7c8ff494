"""Logistic regression along a path of penalties, each fit starting from the one before."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import enet_path

from analysis.data.arrays import Flags, Floats
from analysis.methods.statistics.validation import losses

_SETTLED = 1e-3
_MOST_STEPS = 50
_JOINING = 20


def ridge_path(values: Floats, is_case: Flags, costs: Sequence[float]) -> tuple[Floats, Floats]:
    """Weights (n_costs, n_columns) and intercepts. A cost is the inverse of a squared penalty."""
    design = np.column_stack([values, np.ones(len(values))])
    solution, path = np.zeros(design.shape[1]), []

    def loss(at: Floats, penalty: Floats) -> float:
        return losses(is_case, design @ at).sum() + penalty @ at**2 / 2

    for cost in costs:
        penalty = np.append(np.full(values.shape[1], 1 / cost), 0)
        for _ in range(_MOST_STEPS):
            chance = expit(design @ solution)
            gradient = (chance - is_case) @ design + penalty * solution
            hessian = (design.T * (chance * (1 - chance))) @ design + np.diag(penalty)
            step, now = np.linalg.solve(hessian, gradient), loss(solution, penalty)
            # Under a slight penalty, nearly separable groups make a full step overshoot.
            while loss(solution - step, penalty) > now * (1 + 1e-9):
                step /= 2
            solution = solution - step
            if gradient @ step < 1e-7 * now:
                break
        path.append(solution)
    return np.array(path)[:, :-1], np.array(path)[:, -1]


def sparse_path(
    values: Floats, is_case: Flags, penalties: Sequence[float], l1_share: float
) -> tuple[Floats, Floats]:
    """Weights (n_penalties, n_columns) and intercepts, for penalties on the mean log-loss.

    Each step solves weighted least squares on only the columns that are in use or ask to be
    (Friedman and others, 2010).
    """
    weights, intercept = np.zeros(values.shape[1]), float(logit(is_case.mean()))
    log_odds = np.full(len(values), intercept)
    path, intercepts = [], []
    for penalty in penalties:
        moved = np.inf
        for _ in range(_MOST_STEPS):
            chance = expit(log_odds)
            pull = np.abs((is_case - chance) @ values) / len(values) * (weights == 0)
            asking = np.flatnonzero(pull > penalty * l1_share * (1 + _SETTLED))
            used = np.union1d(np.flatnonzero(weights), asking[pull[asking].argsort()[-_JOINING:]])
            if not len(used) or (moved < _SETTLED and not len(asking)):
                break
            spread = (chance * (1 - chance)).clip(1e-5)
            target, root = log_odds + (is_case - chance) / spread, np.sqrt(spread)
            own = values[:, used]
            means, level = spread @ own / spread.sum(), spread @ target / spread.sum()
            weights[used] = enet_path(
                np.asfortranarray((own - means) * root[:, None]),
                (target - level) * root,
                l1_ratio=l1_share,
                alphas=np.array([penalty]),
                coef_init=weights[used],
                precompute=False,
                check_input=False,
            )[1][:, 0]
            intercept = level - means @ weights[used]
            before, log_odds = log_odds, own @ weights[used] + intercept
            moved = spread @ (log_odds - before) ** 2 / len(values)
        path.append(weights.copy())
        intercepts.append(intercept)
    return np.array(path), np.array(intercepts)

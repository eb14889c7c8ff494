"""Logistic regression along a path of lasso or elastic-net penalties."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import enet_path

from analysis.data.arrays import Flags, Floats

_SETTLED = 1e-3
_MOST_STEPS = 50
_JOINING = 20


def sparse_path(
    values: Floats, is_case: Flags, penalties: Sequence[float], l1_share: float
) -> tuple[Floats, Floats]:
    """Weights (n_penalties, n_columns) and intercepts, for penalties on the mean log-loss.

    Each fit starts from the one before, and solves weighted least squares on only the columns
    that are in use or ask to be (Friedman and others, 2010).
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

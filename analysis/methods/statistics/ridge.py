"""The last step of every model. A toggle fits it over twenty times, so it is bare algebra."""

import numpy as np

from analysis.data.arrays import Floats, Outcome


def fit_ridge(predictors: Floats, outcome: Outcome) -> tuple[Floats, float]:
    """Coefficients under a unit ridge penalty, and the unpenalised intercept.

    The regression is logistic for groups, and linear for a continuous outcome.
    """
    design = np.column_stack([predictors, np.ones(len(predictors))])
    penalty = np.diag([1.0] * predictors.shape[1] + [0.0])
    if outcome.dtype != bool:
        solution = np.linalg.solve(design.T @ design + penalty, outcome @ design)
        return solution[:-1], float(solution[-1])
    solution = np.zeros(design.shape[1])
    for _ in range(100):
        chance = 0.5 + 0.5 * np.tanh(design @ solution / 2)
        gradient = (chance - outcome) @ design + penalty @ solution
        hessian = (design.T * (chance * (1 - chance))) @ design + penalty
        step = np.linalg.solve(hessian, gradient)
        decrease = gradient @ step
        # A full step can overshoot while the optimum is far away.
        solution -= step / max(1.0, np.abs(step).max() / 2)
        if decrease < 1e-12:
            break
    return solution[:-1], float(solution[-1])

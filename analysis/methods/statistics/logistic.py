"""Ridge logistic regression. A toggle fits it over twenty times, so it is bare Newton steps."""

import numpy as np

from analysis.data.arrays import Flags, Floats


def fit_logistic(predictors: Floats, is_case: Flags) -> tuple[Floats, float]:
    """Coefficients under a unit ridge penalty, and the unpenalised intercept."""
    design = np.column_stack([predictors, np.ones(len(predictors))])
    penalty = np.diag([1.0] * predictors.shape[1] + [0.0])
    solution = np.zeros(design.shape[1])
    for _ in range(100):
        chance = 0.5 + 0.5 * np.tanh(design @ solution / 2)
        gradient = (chance - is_case) @ design + penalty @ solution
        hessian = (design.T * (chance * (1 - chance))) @ design + penalty
        step = np.linalg.solve(hessian, gradient)
        decrease = gradient @ step
        # A full step can overshoot while the optimum is far away.
        solution -= step / max(1.0, np.abs(step).max() / 2)
        if decrease < 1e-12:
            break
    return solution[:-1], float(solution[-1])

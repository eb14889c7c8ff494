"""Simulated cohorts in which the confounders shape the organ and the group doesn't."""

import numpy as np
import pandas as pd

import cohortshape as cs
from analysis.workflows.certainty import vertex_map
from analysis.workflows.modes import ModeAnalysis
from tests.cohorts import EGG, FACES
from tests.organs import smooth_field

# Cases, controls, and the cases' noise against the controls'.
DESIGNS = [(15, 60, 2.0), (60, 15, 2.0), (25, 50, 1.5), (40, 40, 1.0)]


def null_study(seed):
    rng = np.random.default_rng(seed)
    cases, controls, noisier = DESIGNS[seed % len(DESIGNS)]
    is_case = np.arange(cases + controls) < cases
    age, size = rng.standard_normal((2, len(is_case))) + np.outer((0.8, -0.6), is_case)
    fields = np.array([smooth_field(rng, 4, 0.05, 1)(EGG) - EGG for _ in range(12)])
    noise = (
        rng.standard_normal((len(is_case), 10))
        / np.arange(1, 11)
        * np.where(is_case, noisier, 1)[:, None]
    )
    vertices = EGG * (1 + 0.02 * size)[:, None, None] + np.tensordot(
        0.5 * np.column_stack([age, size, noise]), fields, 1
    )
    table = pd.DataFrame({"group": np.where(is_case, "case", "control"), "age": age, "size": size})
    return cs.Study.from_arrays(vertices + rng.normal(0, 0.1, vertices.shape), FACES, table)


def error_rates(seeds, adjustment="covariate"):
    """How often the global test and the map reject at 5 %, and how often intervals hold zero."""
    outcomes = []
    for seed in seeds:
        spec = cs.ModeSpec("group", confounders=("age", "size"), adjustment=adjustment, seed=seed)
        analysis = ModeAnalysis(null_study(seed), spec)
        p_value = analysis.contrast().global_p_value(analysis.shapes, 999, analysis.random(1))
        covered = np.mean([row.low < 0 < row.high for row in analysis.differences().values()])
        outcomes.append((p_value <= 0.05, vertex_map(analysis).min() <= 0.05, covered))
    return np.mean(outcomes, axis=0)


def noise_comparison(seed):
    """A comparison of 166 subjects whose shapes have nothing to do with their group."""
    rng = np.random.default_rng(seed)
    is_case = np.arange(166) < 80
    table = pd.DataFrame(
        {"group": np.where(is_case, "case", "control"), "age": rng.standard_normal(166)}
    )
    study = cs.Study.from_arrays(EGG + rng.normal(0, 0.3, (166, *EGG.shape)), FACES, table)
    return cs.compare(study, cs.CompareSpec("group", confounders=("age",), seed=seed))

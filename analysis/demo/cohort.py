"""What the simulated cohorts share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats, Ints
from analysis.data.study import Study
from analysis.errors import InputError

_NUISANCE_MODES = 25


@dataclass(frozen=True)
class SimulatedCohort:
    """`vertices` are by structure and phase, `faces` by structure; `truth` is what was planted."""

    table: pd.DataFrame
    vertices: dict[tuple[str, str], Floats]
    faces: dict[str, Ints]
    truth: dict[str, Any]

    def study(self) -> Study:
        return Study.from_arrays(self.vertices, self.faces, self.table)


def random_source(seed: int) -> np.random.Generator:
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give a whole number of 0 or more.")
    return np.random.default_rng(seed)


def nuisance(mean: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Smooth variation that has nothing to do with the groups; mode k has an rms of 2 / k mm."""
    ranks = np.arange(1, _NUISANCE_MODES + 1)
    waves = rng.standard_normal((_NUISANCE_MODES, 3))
    # Shear waves move tissue across their own direction, and so leave the planted volumes alone.
    sways = np.cross(waves, rng.standard_normal((_NUISANCE_MODES, 3)))
    waves *= ((0.03 + 0.002 * ranks) / np.linalg.norm(waves, axis=1))[:, None]
    phases = waves @ mean.T + rng.uniform(0, 2 * np.pi, (_NUISANCE_MODES, 1))
    modes = np.sin(phases)[..., None] * sways[:, None]
    modes -= modes.mean(axis=1, keepdims=True)
    modes /= np.sqrt((modes**2).sum(axis=2).mean(axis=1))[:, None, None]
    return np.tensordot(rng.standard_normal((count, _NUISANCE_MODES)) * 2 / ranks, modes, axes=1)

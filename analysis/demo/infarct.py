"""A simulated cohort of left ventricles after infarction, against many without symptoms.

The infarct hearts are larger, rounder and weaker, with a thin and sluggish anterior apex. They are
also mostly men's, which alone makes a heart larger.
"""

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats
from analysis.data.body_size import du_bois_bsa
from analysis.demo.cohort import SimulatedCohort, nuisance, random_source
from analysis.demo.ventricles import SimulatedHearts, ring_faces, rings

ASYMPTOMATIC, INFARCTS = 1991, 300
_RINGS, _AROUND, _WIDEST = 28, 30, 1.9
_LOG_EDV_GAIN, _EF_LOSS, _LOG_ROUNDING = 0.3, 0.2, 0.07


def simulate_infarcts(seed: int = 0) -> SimulatedCohort:
    rng = random_source(seed)
    table = _people(rng)
    count, ill = len(table), (table["group"] == "infarct").to_numpy(float)
    male, size = (table["sex"] == "male").to_numpy(float), table["bsa"].to_numpy() / 1.85
    severity = ill * rng.gamma(4, 1 / 4, count)
    own = rng.standard_normal((4, count))
    edv = (
        120
        * size
        * np.exp(
            _LOG_EDV_GAIN * severity
            + 0.1 * male
            - 0.004 * (table["age"].to_numpy() - 62)
            + 0.14 * own[0]
        )
    )
    wall = 112 * size * np.exp(0.12 * severity + 0.18 * male + 0.08 * own[0] + 0.1 * own[1])
    ef = np.clip(0.64 - 0.03 * male - _EF_LOSS * severity + 0.06 * own[2], 0.1, 0.85)
    roundness = 0.45 * np.exp(_LOG_ROUNDING * severity + 0.06 * own[3])

    angles = _WIDEST * np.linspace(0, 1, _RINGS + 1)[1:]
    ball = rings(np.sin(angles), -np.cos(angles), apex=-1.0, around=_AROUND)
    scar = severity[:, None] * np.exp(-np.square(ball - (0, -0.6, -0.8)).sum(axis=1) / 0.35)
    vertices = {}
    # The wall keeps its volume through the beat, and so thickens as the cavity empties.
    for phase, cavity, shape, bulge in (
        ("ED", edv, roundness, 0.04),
        ("ES", edv * (1 - ef), 0.88 * roundness, 0.12),
    ):
        inner = _radii(cavity, shape)
        thickness = _thickness(inner, cavity + wall)[:, None] * np.exp(-0.25 * scar)
        endo = ball * inner[:, None] * (1 + bulge * scar)[..., None]
        vertices["lv_endo", phase], vertices["lv_epi", phase] = (
            endo,
            endo + ball * thickness[..., None],
        )
    sway = nuisance(ball * (25, 25, 55), count, rng).astype(np.float32) / 2
    for key, shapes in vertices.items():
        noise = 0.15 * rng.standard_normal(shapes.shape, np.float32)
        vertices[key] = shapes.astype(np.float32) + sway + noise
    truth = {
        "simulated": True,
        "seed": seed,
        "log_edv_gain": _LOG_EDV_GAIN,
        "ef_loss": _EF_LOSS,
        "log_rounding": _LOG_ROUNDING,
    }
    faces = ring_faces(_RINGS, _AROUND)
    return SimulatedHearts(table, vertices, {"lv_endo": faces, "lv_epi": faces}, truth)


def _people(rng: np.random.Generator) -> pd.DataFrame:
    ill = rng.permutation(np.arange(ASYMPTOMATIC + INFARCTS) >= ASYMPTOMATIC)
    male = rng.random(len(ill)) < np.where(ill, 0.8, 0.48)
    age = np.where(
        ill, rng.normal(63, 11, len(ill)).clip(31, 86), rng.normal(61.5, 10, len(ill)).clip(44, 84)
    )
    height = pd.Series(1.6 + 0.13 * male + rng.normal(0, 0.07, len(ill))).round(2)
    weight = (height**2 * np.where(ill, 29, 27.5) * np.exp(rng.normal(0, 0.16, len(ill)))).round(1)
    columns = {
        "subject": [f"sim{number + 1:04d}" for number in range(len(ill))],
        "group": np.where(ill, "infarct", "asymptomatic"),
        "age": age.round(),
        "sex": np.where(male, "male", "female"),
        "height": height,
        "weight": weight,
        "bsa": du_bois_bsa(height, weight).round(3),
    }
    return pd.DataFrame(columns)


# The volume of a unit ball below the base.
_CUP = np.pi * (2 / 3 - np.cos(_WIDEST) + np.cos(_WIDEST) ** 3 / 3)


def _radii(volume_ml: Floats, roundness: Floats) -> Floats:
    length = np.cbrt(1000 * volume_ml / _CUP / roundness**2)
    return length[:, None] * np.column_stack([roundness, roundness, np.ones_like(roundness)])


def _thickness(inner: Floats, outer_ml: Floats) -> Floats:
    thickness = np.full(len(inner), 8.0)
    for _ in range(6):
        radii = inner + thickness[:, None]
        thickness -= np.log(_CUP * radii.prod(axis=1) / (1000 * outer_ml)) / (1 / radii).sum(axis=1)
    return thickness

"""A simulated cohort of endurance athletes and controls, whose body size confounds the finding.

Athletes have larger, heavier ventricles for their size, but they are also leaner, and mass rises
with BMI. Unadjusted, the two effects on mass nearly cancel.
"""

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from analysis.data.arrays import Floats, Ints
from analysis.data.body_size import du_bois_bsa
from analysis.demo.cohort import SimulatedCohort, nuisance, random_source
from analysis.demo.ventricles import OUTFLOW_PATH, SimulatedHearts, left_ventricle, right_ventricle
from analysis.methods.geometry.closure import close_surface
from analysis.methods.geometry.surface import outward_normals, volumes_and_areas

CONTROLS, ATHLETES = 77, 89
_LOG_EDV_GAIN, _LOG_MASS_GAIN, _OUTFLOW_GAIN_MM = 0.16, 0.12, 1.5
_NOISE_MM = 0.3


def simulate_athletes(seed: int = 0) -> SimulatedCohort:
    rng = random_source(seed)
    table = _people(rng)
    count = len(table)
    athlete = (table["group"] == "athlete").to_numpy(float)
    male = (table["sex"] == "male").to_numpy(float) - 0.5
    age, bsa, bmi = table[["age", "bsa", "bmi"]].to_numpy().T
    own_edv, own_mass = (
        0.08 * rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], count, method="cholesky").T
    )
    edv = (
        150
        * bsa
        / 1.82
        * np.exp(_LOG_EDV_GAIN * athlete + 0.08 * male - 0.004 * (age - 34) + own_edv)
    )
    mass = (
        110
        * bsa
        / 1.82
        * np.exp(_LOG_MASS_GAIN * athlete + 0.15 * male + 0.02 * (bmi - 24) + own_mass)
    )
    outflow = _OUTFLOW_GAIN_MM * (athlete - 0.5) + rng.normal(0, 1, count)

    parts, faces = _hearts(edv, mass, outflow)
    hearts = np.concatenate(list(parts.values()), axis=1)
    hearts += nuisance(hearts.mean(axis=0), count, rng)
    hearts += _NOISE_MM / np.sqrt(3) * rng.standard_normal(hearts.shape, np.float32)
    poses = Rotation.from_rotvec(rng.normal(0, 0.2, (count, 3))).as_matrix()
    hearts = hearts @ poses + rng.normal(0, 15, (count, 1, 3))
    ends = np.cumsum([part.shape[1] for part in parts.values()])[:-1]
    truth = {
        "simulated": True,
        "seed": seed,
        "lv_edv_percent_at_equal_body_size": 100 * float(np.expm1(_LOG_EDV_GAIN)),
        "lv_mass_percent_at_equal_body_size_and_bmi": 100 * float(np.expm1(_LOG_MASS_GAIN)),
        "rv_outflow_extra_mm": _OUTFLOW_GAIN_MM,
        "subjects": {
            subject: {"lv_edv_ml": float(volume), "lv_mass_g": float(grams)}
            for subject, volume, grams in zip(table["subject"], edv, mass, strict=True)
        },
    }
    vertices = dict(
        zip(
            ((name, "") for name in parts),
            np.split(hearts.astype(np.float32), ends, axis=1),
            strict=True,
        )
    )
    return SimulatedHearts(table, vertices, faces, truth)


def _people(rng: np.random.Generator) -> pd.DataFrame:
    athlete = rng.permutation(np.arange(CONTROLS + ATHLETES) >= CONTROLS)
    count = len(athlete)
    male = rng.random(count) < np.where(athlete, 0.52, 0.56)
    age = rng.normal(np.where(athlete, 35.4, 33.4), np.where(athlete, 6.1, 3.8))
    height = pd.Series(1.65 + 0.13 * male - 0.01 * athlete + rng.normal(0, 0.06, count)).round(2)
    bmi = np.where(athlete, 22.6, 24.8) * np.exp(rng.normal(0, np.where(athlete, 0.088, 0.153)))
    weight = (height**2 * bmi).round(1)
    columns = {
        "subject": [f"sim{number + 1:03d}" for number in range(count)],
        "group": np.where(athlete, "athlete", "control"),
        "age": age.round(1),
        "sex": np.where(male, "male", "female"),
        "height": height,
        "weight": weight,
        "bsa": du_bois_bsa(height, weight).round(3),
        "bmi": (weight / height**2).round(2),
    }
    return pd.DataFrame(columns)


def _hearts(
    edv: Floats, mass: Floats, outflow_mm: Floats
) -> tuple[dict[str, Floats], dict[str, Ints]]:
    """Ventricles with exactly these volumes and masses."""
    endo, footing, offset, endo_faces, epi_faces = left_ventricle()
    rv, rv_faces = right_ventricle()
    cavity = volumes_and_areas(endo[None], close_surface(endo, endo_faces))[0][0]
    scale = np.cbrt(1000 * edv / cavity)[:, None, None]

    trials = np.linspace(0.3, 2.5, 45)
    walls = footing + trials[:, None, None] * offset
    enclosed = volumes_and_areas(walls, close_surface(footing + offset, epi_faces))[0]
    thickness = np.interp(cavity * (1 + mass / 1.05 / edv), enclosed, trials)[:, None, None]

    # The RV makes way for the septum as that thickens.
    nearest = np.argmax(2 * rv @ (footing + offset).T - ((footing + offset) ** 2).sum(1), axis=1)
    pushed = offset[nearest]
    near_outflow = np.exp(-(((rv - OUTFLOW_PATH[2]) / 24) ** 2).sum(axis=1, keepdims=True))
    off_septum = np.linalg.norm(rv - (footing + offset)[nearest], axis=1, keepdims=True)
    bulge = (
        near_outflow
        * np.clip(off_septum / 12, 0, 1)
        * outward_normals(rv, close_surface(rv, rv_faces))
    )
    vertices = {
        "lv_endo": scale * endo,
        "lv_epi": scale * (footing + thickness * offset),
        "rv": scale * (rv + (thickness - 1) * pushed) + outflow_mm[:, None, None] * bulge,
    }
    return vertices, {"lv_endo": endo_faces, "lv_epi": epi_faces, "rv": rv_faces}

"""Simulated abdominal label maps, a few with the mistakes that segmentations make.

Each organ is a field in RAS millimetres that is negative inside. A subject's build stretches all
their organs together, which is what MCIA should find; each organ also has a warp of its own.
"""

import gzip
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats
from analysis.demo.cohort import random_source
from analysis.demo.faults import bulged, leaked, truncated

SUBJECTS = 50
_SPACING, _CORNER, _GRID = np.array([2.5, 2.5, 3.0]), np.array([-190, -135, -140]), (152, 112, 110)


def _ball(points: Floats, centre: tuple[float, ...], radii: tuple[float, ...]) -> Floats:
    """About the distance in mm from an ellipsoid's surface."""
    scaled = (points - centre) / radii
    return (np.sqrt(np.einsum("...i,...i", scaled, scaled)) - 1) * min(radii)


def _joined(one: Floats, other: Floats, blend: float) -> Floats:
    return -blend * np.logaddexp(-one / blend, -other / blend)


def _less(one: Floats, other: Floats, blend: float) -> Floats:
    return -_joined(-one, other, blend)


def _liver(points: Floats) -> Floats:
    right, left = (
        _ball(points, (20, -8, -6), (62, 76, 86)),
        _ball(points, (-48, 30, 24), (80, 38, 42)),
    )
    under_side = (points - (-6, 0, -30)) @ (0.55, 0.25, 0.8)
    wedge = _less(_joined(right, left, 9), under_side, 6)
    return _less(wedge, _ball(points, (-52, -48, 0), (42, 48, 160)), 6)


def _spleen(points: Floats) -> Floats:
    tilted = points - points[..., 2:] * (0.25, -0.3, 0)
    return _less(
        _ball(tilted, (0, 0, 0), (33, 44, 54)), _ball(tilted, (36, 16, -4), (36, 44, 56)), 4
    )


def _pancreas(points: Floats) -> Floats:
    x = points[..., :1]
    arched = points - (0, 1, 0) * (14 - (x - 12) ** 2 / 150) - (0, 0, 1) * (4 - 0.22 * x)
    body = _ball(arched, (-8, 0, 0), (62, 11, 15))
    return _joined(body, _ball(points, (44, 2, -20), (17, 15, 24)), 4)


def _right_kidney(points: Floats) -> Floats:
    z = points[..., 2:]
    bent = points + (1, 0, 0) * (z**2 / 230 + 0.18 * z) + (0, 0.2, 0) * z
    return _less(_ball(bent, (3, 0, 0), (28, 25, 56)), _ball(bent, (-26, 7, 0), (15, 13, 17)), 3)


_ORGANS: dict[str, tuple[Callable[[Floats], Floats], tuple[int, ...], tuple[int, ...]]] = {
    # Its field, its place, and how far it reaches from there.
    "liver": (_liver, (48, 12, 58), (140, 95, 100)),
    "spleen": (_spleen, (-106, -36, 58), (52, 62, 66)),
    "pancreas": (_pancreas, (-24, 12, -4), (80, 42, 52)),
    "kidney_left": (
        lambda points: _right_kidney(points * (-1, 1, 1)),
        (-64, -56, -38),
        (48, 42, 68),
    ),
    "kidney_right": (_right_kidney, (66, -56, -56), (48, 42, 68)),
}
_FAULTS = (
    ("spleen", "leak"),
    ("liver", "missing third"),
    ("kidney_left", "bulge"),
    ("pancreas", "missing third"),
    ("kidney_left", "swapped sides"),
)


@dataclass(frozen=True)
class SimulatedAbdomens:
    """`truth["faults"]` lists what was planted."""

    table: pd.DataFrame
    truth: dict[str, Any]

    def files(self) -> Iterator[tuple[str, bytes]]:
        from nibabel import Nifti1Image, affines

        yield "labels.json", json.dumps(dict(enumerate(_ORGANS, 1))).encode()
        affine = affines.from_matvec(np.diag(_SPACING), _CORNER)
        for row, person in enumerate(self.table.to_dict("records")):
            rng = np.random.default_rng([self.truth["seed"], row])
            labels = _label_map(person, rng)
            for fault in self.truth["faults"]:
                if fault["subject"] == person["subject"]:
                    _spoil(labels, fault["structure"], fault["fault"], rng)
            image = Nifti1Image(labels, affine).to_bytes()
            yield f"labels/{person['subject']}.nii.gz", gzip.compress(image, 1, mtime=0)


def simulate_abdomens(seed: int = 0) -> SimulatedAbdomens:
    rng = random_source(seed)
    male = rng.random(SUBJECTS) < 0.5
    height = (1.64 + 0.12 * male + rng.normal(0, 0.06, SUBJECTS)).round(2)
    bmi = 26 * np.exp(rng.normal(0, 0.14, SUBJECTS))
    columns = {
        "subject": [f"sim{number + 1:02d}" for number in range(SUBJECTS)],
        "sex": np.where(male, "male", "female"),
        "age": rng.integers(30, 80, SUBJECTS),
        "height": height,
        "weight": (bmi * height**2).round(1),
    }
    chosen = rng.choice(columns["subject"], len(_FAULTS), replace=False).tolist()
    faults = [
        {"subject": subject, "structure": structure, "fault": fault}
        for subject, (structure, fault) in zip(chosen, _FAULTS, strict=True)
    ]
    return SimulatedAbdomens(
        pd.DataFrame(columns), {"simulated": True, "seed": seed, "faults": faults}
    )


def _label_map(person: dict[str, Any], rng: np.random.Generator) -> np.ndarray:
    girth = person["weight"] / person["height"] ** 2 / 26
    build = np.array([girth**0.1, girth**0.45, (person["height"] / 1.7) ** 1.3]).clip(0.85, 1.15)
    labels = np.zeros(_GRID, np.uint8)
    for number, (field, place, reach) in enumerate(_ORGANS.values(), 1):
        centre, size = (
            place * build + rng.normal(0, 2.5, 3),
            build * np.exp(rng.normal(0, 0.035, 3)),
        )
        low, high = ((centre + side * size * reach - _CORNER) // _SPACING for side in (-1, 1))
        box = tuple(
            map(
                slice,
                np.maximum(low, 1).astype(int),
                np.minimum(high, np.subtract(_GRID, 1)).astype(int),
            )
        )
        points = ((np.moveaxis(np.mgrid[box], 0, -1) * _SPACING + _CORNER - centre) / size).astype(
            "f4"
        )
        waves, sways = rng.normal(0, (1.4 / max(reach), 0.014 * max(reach)), (3, 6, 2)).T.astype(
            "f4"
        )
        points += np.sin(points @ waves.T + rng.uniform(0, 2 * np.pi, 6).astype("f4")) @ sways
        labels[box][field(points) < 0] = number
    return labels


def _spoil(labels: np.ndarray, structure: str, fault: str, rng: np.random.Generator) -> None:
    number = list(_ORGANS).index(structure) + 1
    mask = labels == number
    if fault == "swapped sides":
        labels[labels == number + 1], labels[mask] = number, number + 1
    elif fault == "missing third":
        labels[mask & ~truncated(mask, _SPACING, 1 / 3, rng)] = 0
    else:
        grown = (
            leaked(mask, _SPACING, 1, rng) if fault == "leak" else bulged(mask, _SPACING, 20, rng)
        )
        labels[grown & (labels == 0)] = number

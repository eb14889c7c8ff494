"""Simulated short-axis slices whose myocardium is a little coarser in the cases.

Age coarsens it too, and the cases are older. Half of the subjects were outlined three times.
"""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from analysis.data.arrays import Floats, Ints
from analysis.data.body_size import du_bois_bsa
from analysis.data.columns import cell_text, typed_table
from analysis.data.features import Slice, Slices
from analysis.data.study import Study
from analysis.demo.cohort import random_source
from analysis.methods.texture.extraction import cropped, feature_sets, texture_features
from analysis.methods.texture.outline import perturbed

CASES, CONTROLS, REREAD_IN_A_GROUP, READINGS = 42, 40, 20, 3
REGIONS = {1: "lv_myocardium", 2: "rv_myocardium"}
_PIXELS, _PIXEL_MM = 112, 1.25
# In standard deviations of the tissue's own variation.
_GROUP_EFFECT, _AGE_EFFECT_A_DECADE = 1.35, 0.2


@dataclass(frozen=True)
class SimulatedSlices:
    """`outlines` are label maps by subject and reading; `truth` is what was planted."""

    table: pd.DataFrame
    images: dict[str, Ints]
    outlines: dict[tuple[str, int], Ints]
    truth: dict[str, Any]

    def study(self) -> Study:
        slices = {
            (subject, region, reading): cropped(
                Slice(self.images[subject].astype(float), labels == label, (_PIXEL_MM, _PIXEL_MM))
            )
            for (subject, reading), labels in self.outlines.items()
            for label, region in REGIONS.items()
        }
        table, _ = typed_table(self.table.set_index("subject").astype(object).map(cell_text), {})
        return Study(
            table,
            (),
            labels=dict(REGIONS),
            features=feature_sets({key: texture_features(own) for key, own in slices.items()}),
            slices=Slices.of({key[:2]: own for key, own in slices.items() if key[2] == 1}),
        )

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Each file's path and content, but for the table and the truth."""
        yield "labels.json", json.dumps(REGIONS).encode()
        for subject, image in self.images.items():
            yield f"images/{subject}.nii.gz", _nifti(image)
        for (subject, reading), labels in self.outlines.items():
            yield f"masks/{subject}_reading{reading}.nii.gz", _nifti(labels)


def simulate_radiomics(seed: int = 0) -> SimulatedSlices:
    rng = random_source(seed)
    table = _people(rng)
    ill = (table["group"] == "case").to_numpy()
    change = _GROUP_EFFECT * (ill - 0.5) + _AGE_EFFECT_A_DECADE * (table["age"] - 55) / 10
    reread = set(table.groupby("group").head(REREAD_IN_A_GROUP)["subject"])
    images: dict[str, Ints] = {}
    outlines: dict[tuple[str, int], Ints] = {}
    for subject, own, bsa in zip(table["subject"], change, table["bsa"], strict=True):
        images[subject], labels = _heart(own, bsa, rng)
        for reading in range(1, READINGS + 1 if subject in reread else 2):
            # Every reading errs about the true outline, the first as much as the others.
            drawn = [perturbed(labels == label, rng) for label in REGIONS]
            outlines[subject, reading] = np.select(drawn, list(REGIONS)).astype(np.uint8)
    truth = {
        "simulated": True,
        "seed": seed,
        "group_effect_sd": _GROUP_EFFECT,
        "age_effect_sd_a_decade": _AGE_EFFECT_A_DECADE,
    }
    return SimulatedSlices(table, images, outlines, truth)


def _people(rng: np.random.Generator) -> pd.DataFrame:
    count = CASES + CONTROLS
    ill, male = rng.permutation(np.arange(count) < CASES), rng.random(count) < 0.45
    height = pd.Series(1.63 + 0.13 * male + rng.normal(0, 0.06, count))
    bmi = (27 + 1.5 * ill) * np.exp(rng.normal(0, 0.14, count))
    columns = {
        "subject": [f"sim{number + 1:03d}" for number in range(count)],
        "group": np.where(ill, "case", "control"),
        "age": rng.normal(52 + 6 * ill, 12).clip(20, 85).round(),
        "sex": np.where(male, "male", "female"),
        "bmi": bmi.round(1),
        "bsa": du_bois_bsa(height, bmi * height**2).round(2),
        "hypertension": np.where(rng.random(count) < 0.3 + 0.2 * ill, "yes", "no"),
        "ef": rng.normal(61 - 5 * ill, 6 + 3 * ill).clip(25, 75).round(),
    }
    return pd.DataFrame(columns)


def _heart(change: float, bsa: float, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """A slice with bright blood, and its true labels."""
    size = np.sqrt(bsa / 1.85) * np.exp(rng.normal(0, 0.05))
    centre = rng.normal((_PIXELS / 2, 0.6 * _PIXELS), 1.5)
    down, across = (np.indices((_PIXELS, _PIXELS)) - centre[:, None, None]) * _PIXEL_MM / size
    turn = rng.normal(0.3, 0.15)
    point = (across + 1j * down) * np.exp(-1j * turn)
    lv = np.abs(point) + 0.8 * _field(8, rng)
    rv = np.hypot(point.real + 22, point.imag / 1.1) + _field(8, rng)
    cavity, rv_cavity = rng.normal((16, 27), 1.5)
    outer, rv_outer = cavity + rng.normal(12, 1), rv_cavity + rng.normal(6.5, 0.5)
    parts = [lv < cavity, lv < outer, rv < rv_cavity, rv < rv_outer]
    anatomy = np.select(parts, [230, 100, 215, 100], 95 + 22 * _field(5, rng))
    labels = np.select(parts, [0, 1, 0, 2])
    image = gaussian_filter(anatomy, 0.6) + 5 * rng.standard_normal(anatomy.shape)
    shared = rng.standard_normal()
    for label in REGIONS:
        tissue = change + 0.8 * shared + 0.6 * rng.standard_normal()
        texture = _field(0.7 * np.exp(0.2 * tissue), rng) + 0.3 * _field(3, rng)
        image += (labels == label) * 26 * np.exp(0.08 * tissue) * texture
    # Scanners differ in gain, which normalisation must undo.
    return (image.clip(0) * rng.uniform(2, 5)).round().astype(np.int16), labels


def _field(length: float, rng: np.random.Generator) -> Floats:
    field = gaussian_filter(rng.standard_normal((_PIXELS, _PIXELS)), length, mode="wrap")
    return field / field.std()


def _nifti(pixels: Ints) -> bytes:
    import nibabel

    # Columns run to the patient's left, and rows to the back.
    image = nibabel.Nifti1Image(pixels.T, np.diag([-_PIXEL_MM, -_PIXEL_MM, 8, 1]))
    return gzip.compress(image.to_bytes(), mtime=0)

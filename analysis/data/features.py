"""Radiomic features, and the image slices that they were taken from."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Flags, Floats
from analysis.errors import InputError

SLICE_NOTE = "Texture is taken from "
"""Begins the note in which a study keeps which slice that was."""


@dataclass(frozen=True, eq=False, repr=False)
class FeatureSet:
    """One reading of one region, for the subjects who have it.

    Attributes
    ----------
    region
        Empty where a table names none.
    reading
        1 is the main reading, and higher numbers are repeats.
    values : (n_subjects, n_features)
        NaN where a value is missing or was no finite number.
    simulated
        The reading comes from a perturbed mask, not from a reader.
    """

    region: str
    reading: int
    ids: tuple[str, ...]
    names: tuple[str, ...]
    values: Floats
    simulated: bool = False
    digest: str = ""

    def __post_init__(self) -> None:
        if self.values.shape != (len(self.ids), len(self.names)):
            raise InputError(
                f"The features have the shape {self.values.shape}. "
                f"Give an array of ({len(self.ids)} subjects, {len(self.names)} features)."
            )
        if len(set(self.ids)) < len(self.ids) or len(set(self.names)) < len(self.names):
            raise InputError("A reading holds a subject or a feature twice. Keep one of each.")
        if not self.digest:
            content = repr((self.ids, self.names)).encode() + self.values.tobytes()
            object.__setattr__(self, "digest", hashlib.sha256(content).hexdigest())
        self.values.flags.writeable = False

    def __repr__(self) -> str:
        region = f" of {self.region}" if self.region else ""
        return f"<Reading {self.reading}{region}: {len(self.ids)} x {len(self.names)} features>"


@dataclass(frozen=True, eq=False)
class Slice:
    """An image and a mask (rows, columns), with a pixel's height and width in mm."""

    image: Floats
    mask: Flags
    spacing: tuple[float, float]


@dataclass(frozen=True, eq=False, repr=False)
class Slices:
    """The main reading's slices, by subject and region, end to end.

    Attributes
    ----------
    frames : (n_slices, 5)
        Rows, columns, a pixel's height and width, and where the slice's pixels stop.
    pixels : (n_pixels, 2)
        The image and the mask.
    """

    places: tuple[tuple[str, str], ...]
    frames: Floats
    pixels: Floats
    digest: str

    @classmethod
    def of(cls, slices: Mapping[tuple[str, str], Slice]) -> "Slices":
        each = [np.column_stack([own.image.ravel(), own.mask.ravel()]) for own in slices.values()]
        sizes = [(*own.image.shape, *own.spacing) for own in slices.values()]
        frames = np.column_stack([sizes, np.cumsum([len(own) for own in each])])
        pixels = np.concatenate(each, dtype="f4")
        content = repr(list(slices)).encode() + frames.tobytes() + pixels.tobytes()
        return cls(tuple(slices), frames, pixels, hashlib.sha256(content).hexdigest())

    def get(self, subject: str, region: str) -> Slice | None:
        if (subject, region) not in self.places:
            return None
        rows, columns, height, width, end = self.frames[self.places.index((subject, region))]
        own = self.pixels[int(end - rows * columns) : int(end)].reshape(int(rows), -1, 2)
        return Slice(np.array(own[..., 0]), own[..., 1] > 0, (float(height), float(width)))

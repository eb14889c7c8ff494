"""What an export shows: one deformation at one phase, in the viewer's colours and words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import ImageColor

from analysis.data.arrays import Floats
from analysis.data.names import find_name
from analysis.errors import InputError
from analysis.figures.theme import SIGNED_SCALE
from analysis.figures.wording import Caption, caption, impossible
from analysis.workflows.mode_result import ModePicture, Surface

# As in the viewer: a few stray vertices shouldn't wash out the colours of all the others.
_NEARLY_LARGEST = 0.99


@dataclass(frozen=True)
class Shown:
    picture: ModePicture
    key: str
    surfaces: tuple[Surface, ...]

    @property
    def reach(self) -> float:
        return self.picture.deformations[self.key].reach

    @property
    def step(self) -> Floats:
        return self.picture.deformations[self.key].step

    @property
    def origin(self) -> float:
        """The position that colours are told from."""
        return self.picture.deformations[self.key].origin

    def impossible(self, position: float) -> str:
        return impossible(self.picture.deformations[self.key], position)

    @property
    def words(self) -> Caption:
        return caption(self.picture, self.key)

    @property
    def lowest(self) -> float:
        """A deformation without a unit leads to one shape, such as a patient's, and no further."""
        return -self.reach if self.words.unit else 0

    @property
    def only_landmarks(self) -> bool:
        return not any(surface.faces.size for surface in self.surfaces)

    @cached_property
    def outward_mm(self) -> Floats:
        return self.picture.signed_mm(self.step)

    def points(self, position: float) -> Floats:
        return self.picture.mean + position * self.step

    def colour_limit(self, position: float) -> float:
        """The end of the scale, in mm, for shapes up to this position. All phases share it."""
        largest = np.quantile(np.abs(self.outward_mm), _NEARLY_LARGEST, method="lower")
        return float(f"{(position - self.origin) * largest:.2g}") or 1.0

    def label(self, position: float, digits: str = "g") -> str:
        unit = self.words.unit
        if self.picture.scale and self.key == "difference":
            mean, sd = self.picture.scale
            value = np.format_float_positional(mean + position * sd, 4, fractional=False, trim="-")
            return f"{unit} {with_minus(value)}"
        if not unit:
            return self.words.title if position == self.reach else f"{position / self.reach:.0%}"
        return f"{with_minus(f'{position:+z{digits}}')} {unit}"


def shown_of(
    picture: ModePicture, key: str, phase: str | None, structures: Sequence[str] = ()
) -> Shown:
    """By default the first phase, with all its structures."""
    key = find_name(key, picture.deformations, "deformation")
    phases = [own for own in dict.fromkeys(surface.phase for surface in picture.surfaces) if own]
    phase = find_name(phase, phases, "phase") if phase else next(iter(phases), "")
    surfaces = [surface for surface in picture.surfaces if surface.phase in (phase, "")]
    names = [surface.structure for surface in surfaces]
    wanted = [find_name(name, names, "structure") for name in structures] or names
    if not np.isfinite(picture.deformations[key].step).all():
        raise InputError(f"The deformation '{key}' is undefined under these settings.")
    return Shown(picture, key, tuple(own for own in surfaces if own.structure in wanted))


def with_minus(number: str) -> str:
    return number.replace("-", "\u2212")


def signed_colours(shares: Floats) -> Floats:
    """RGB from 0 to 255, for values as shares of the scale's end."""
    stops = np.array([ImageColor.getrgb(colour) for colour in SIGNED_SCALE])
    places = np.linspace(-1, 1, len(stops))
    return np.stack([np.interp(shares, places, channel) for channel in stops.T], axis=-1)

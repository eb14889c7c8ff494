"""A lit, coloured shape from one of the viewer's standard directions, without perspective."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import igl
import numpy as np
from PIL import Image, ImageDraw

from analysis.data.arrays import Floats, Ints
from analysis.figures.theme import INK
from analysis.report.exports.raster import rasterise
from analysis.report.exports.shown import Shown, signed_colours

Angles = tuple[float, float]
"""Azimuth and elevation in degrees, as in assets/viewer/camera.js."""

HOME: Angles = (np.degrees(-0.12), np.degrees(0.42))
_ANGLES: tuple[Angles, ...] = ((0, 0), (180, 0), (-90, 0), (90, 0), (0, 90), (0, -90))
_NAMES = {
    "heart": ("Anterior", "Inferior", "RV side", "LV side", "Base", "Apex"),
    "unsided": ("Side 1", "Side 2", "RV side", "LV side", "Base", "Apex"),
    "other": ("Front", "Back", "Right", "Left", "Top", "Bottom"),
}
VIEWS = {kind: dict(zip(names, _ANGLES, strict=True)) for kind, names in _NAMES.items()}

# Right, up and towards the eye.
_LAMP = np.array([-0.40, 0.40, 0.825])
_HALFWAY = (_LAMP + np.array([0, 0, 1])) / np.linalg.norm(_LAMP + np.array([0, 0, 1]))
_LEVELS, _BRIGHTEST = 256, 1.25


def standard_views(shown: Shown) -> dict[str, Angles]:
    """A flat shape has only a front."""
    extent = np.ptp(shown.picture.mean, axis=0)
    if extent[1] < 1e-4 * extent.max():
        return {"": _ANGLES[0]}
    return VIEWS[shown.picture.stage.views]


@dataclass(frozen=True)
class View:
    """A fixed window on the shapes at all of `positions`, so that growth can be seen."""

    shown: Shown
    angles: Angles
    positions: Sequence[float]
    limit: float

    @cached_property
    def axes(self) -> Floats:
        """Columns that point right, up and towards the eye."""
        (sin_a, sin_e), (cos_a, cos_e) = (of(np.radians(self.angles)) for of in (np.sin, np.cos))
        right, up = [cos_a, sin_a, 0], [-sin_a * sin_e, cos_a * sin_e, cos_e]
        return np.column_stack([right, up, np.cross(right, up)])

    @cached_property
    def bounds(self) -> Floats:
        """The least and greatest coordinates along the axes, in mm."""
        shapes = [self.shown.points(end) for end in (min(self.positions), max(self.positions))]
        spans = [shape[s.start : s.stop] for shape in shapes for s in self.shown.surfaces]
        seen = np.concatenate(spans) @ self.axes
        return np.array([seen.min(axis=0), seen.max(axis=0)])

    @property
    def extent(self) -> Floats:
        """Width and height in mm."""
        return np.maximum(np.ptp(self.bounds, axis=0)[:2], 0.05 * self.shown.picture.stage.radius)

    @cached_property
    def faces(self) -> Ints:
        """All faces, wound alike, as smooth shading needs."""
        picture = self.shown.picture
        faces = np.concatenate([s.faces + s.start for s in self.shown.surfaces]).astype(np.int64)
        first, second, third = picture.mean[faces.T]
        outwards = picture.normals[faces].sum(axis=1)
        inverted = (np.cross(second - first, third - first) * outwards).sum(axis=1) < 0
        return np.where(inverted[:, None], faces[:, ::-1], faces)

    def draw(
        self, position: float, size: tuple[int, int], px_per_mm: float, oversampling: float
    ) -> Image.Image:
        fine = round(size[0] * oversampling), round(size[1] * oversampling)
        scale = px_per_mm * oversampling * np.array([1, -1, -1])

        def on_screen(points: Floats) -> Floats:
            return (points - self.bounds.mean(axis=0)) * scale + [fine[0] / 2, fine[1] / 2, 0]

        points = self.shown.points(position) @ self.axes
        shares = (position - self.shown.origin) * self.shown.outward_mm / self.limit
        canvas = np.full(fine[0] * fine[1], 0xFFFFFFFF, np.uint32)
        if self.faces.size:
            values = np.stack([shares[self.faces], _brightness(points, self.faces)], axis=2)
            pixels, (share, light) = rasterise(on_screen(points)[self.faces], values, fine)
            canvas[pixels] = _palette()[
                _level((share + 1) / 2) * _LEVELS + _level(light / _BRIGHTEST)
            ]
        image = Image.frombytes("RGB", fine, canvas.tobytes(), "raw", "RGBX")
        rows = [
            row for s in self.shown.surfaces if not s.faces.size for row in range(s.start, s.stop)
        ]
        if rows:
            reach = min(self.shown.picture.stage.radius * scale[0], max(fine))
            origins = on_screen(self.shown.picture.mean[rows] @ self.axes)
            _draw_landmarks(image, on_screen(points[rows]), origins, shares[rows], reach)
        if float(oversampling).is_integer():
            return image.reduce(int(oversampling))
        return image.resize(size, Image.Resampling.HAMMING)


def _brightness(points: Floats, faces: Ints) -> Floats:
    """The light at each face's corners. 1 shows a colour as the bar does; more is a highlight."""
    normals = np.nan_to_num(igl.per_vertex_normals(np.ascontiguousarray(points, np.float64), faces))

    def lit(facing: Floats) -> Floats:
        matt = 0.46 + 0.36 * (facing @ _LAMP).clip(0) + 0.22 * facing[:, 2].clip(0) ** 0.6
        return np.minimum(matt, 1) + 0.2 * (facing @ _HALFWAY).clip(0) ** 40

    (x0, x1, x2), (y0, y1, y2) = points[faces.T, 0], points[faces.T, 1]
    from_outside = (x1 - x0) * (y2 - y0) >= (x2 - x0) * (y1 - y0)
    # The inside of an open surface is a little darker, so that it reads as a hollow.
    return np.where(from_outside[:, None], lit(normals)[faces], 0.88 * lit(-normals)[faces])


def _level(shares: Floats) -> Ints:
    return (shares.clip(0, 1) * (_LEVELS - 1) + 0.5).astype(np.int32)


@cache
def _palette() -> Ints:
    """A packed pixel for each level of colour and of light."""
    colours = signed_colours(np.linspace(-1, 1, _LEVELS))[:, None]
    light = np.linspace(0, _BRIGHTEST, _LEVELS)[:, None]
    lit = colours * light.clip(max=1) + (255 - colours) * (light - 1).clip(0)
    return np.pad(lit.round().astype(np.uint8), ((0, 0), (0, 0), (0, 1))).view(np.uint32).ravel()


def _draw_landmarks(
    image: Image.Image, points: Floats, origins: Floats, shares: Floats, reach: float
) -> None:
    """Dots, the farthest first, each with a line back to its place in the mean."""
    pen, colours = ImageDraw.Draw(image), signed_colours(shares).round().astype(int)
    radius = reach * float(np.clip(0.16 / np.sqrt(len(points)), 0.014, 0.035))
    for point, origin in zip(points[:, :2].tolist(), origins[:, :2].tolist(), strict=True):
        pen.line([*origin, *point], INK, max(1, round(radius / 4)))
        pen.circle(origin, radius / 3.5, INK)
    for row in np.argsort(-points[:, 2]):
        centre, colour = points[row, :2].tolist(), tuple(colours[row])
        pen.circle(centre, radius, colour, "#5c6677", max(1, round(radius / 7)))

"""The white sheet on which views are laid out, with its lettering, colour bar and ruler."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from analysis.figures import wording
from analysis.report.exports.shown import Shown, signed_colours, with_minus

DARK, SOFT, FAINT, ALARM = "#1F2530", "#5C6677", "#D5D9E0", "#A1232F"


class Sheet:
    """Places are in pixels, and sizes of type and bars in multiples of `em`."""

    def __init__(self, image: Image.Image, em: float) -> None:
        self.image, self.em, self.pen = image, em, ImageDraw.Draw(image)

    def write(
        self,
        text: str,
        place: tuple[float, float],
        anchor: str = "mm",
        *,
        size: float = 1,
        bold: bool = False,
        colour: str = DARK,
        room: float = np.inf,
    ) -> None:
        """One line, in smaller type or else cut short if it is wider than `room`."""
        text, pixels = " ".join(text.split()), size * self.em
        share = room / max(_font(round(pixels), bold).getlength(text), 1)
        font = _font(int(pixels * np.clip(share, 0.6, 1)), bold)
        if font.getlength(text) > 1.02 * room:
            text = text[: int(len(text) * room / font.getlength(text)) - 1] + "…"
        self.pen.text(place, text, colour, font, anchor)

    def heading(self, shown: Shown, margin: float) -> None:
        picture, room = shown.picture, self.image.width - 2 * margin
        phase = max(surface.phase for surface in shown.surfaces)
        title = shown.words.title + (f" at {phase}" if phase else "")
        self.write(title, (margin, margin + self.em), "ls", size=1.35, bold=True, room=room)
        subjects = f"n = {picture.n_case + picture.n_control:,}"
        # The question of a difference or a confounder says itself what it allows for.
        adjusted = f", {wording.adjustment(picture)}" if shown.key == "mode" else ""
        line = f"{shown.words.question} ({subjects}{adjusted})"
        self.write(line, (margin, margin + 2.5 * self.em), "ls", size=0.85, colour=SOFT, room=room)

    def colour_bar(
        self, shown: Shown, limit: float, centre: float, top: float, width: float
    ) -> None:
        left, height = round(centre - width / 2), round(0.6 * self.em)
        ramp = signed_colours(np.linspace(-1, 1, round(width))).round().astype(np.uint8)
        self.image.paste(Image.fromarray(np.tile(ramp, (height, 1, 1))), (left, round(top)))
        meaning = f"mm outwards from {wording.baseline(shown.picture, shown.key)}"
        self.write(meaning, (centre, top - 0.5 * self.em), "ms", size=0.8, room=width)
        step = _round_below(limit / 1.5)
        for value in step * np.arange(-int(limit / step), int(limit / step) + 1):
            x, y = left + (value / limit + 1) / 2 * (width - 1), top + height
            self.pen.line([x, y, x, y + 0.25 * self.em], SOFT, max(1, round(self.em / 20)))
            tick = with_minus(f"{value:+g}") if value else "0"
            self.write(tick, (x, y + 1.15 * self.em), "ms", size=0.8, colour=SOFT)

    def ruler(self, px_per_mm: float, right: float, top: float) -> None:
        length = _round_below(6 * self.em / px_per_mm)
        left = right - length * px_per_mm
        self.pen.rectangle([left, top + 0.2 * self.em, right, top + 0.36 * self.em], DARK)
        self.write(f"{length:g} mm", (right, top - 0.5 * self.em), "rs", size=0.8)


def _round_below(most: float) -> float:
    """The greatest of 1, 2, 5, 10 and so on that is not above `most`."""
    decade = 10.0 ** np.floor(np.log10(most))
    return float(decade * max(digit for digit in (1, 2, 5) if digit <= max(most / decade, 1)))


@cache
def _font(pixels: int, bold: bool) -> ImageFont.FreeTypeFont:
    from matplotlib import get_data_path

    # Pillow's own font lacks accents and the minus sign.
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", name), pixels)

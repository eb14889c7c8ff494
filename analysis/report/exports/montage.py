"""A deformation's ends and the mean, or two groups' means, as one figure for a paper."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import numpy as np
from PIL import Image

from analysis.data.names import find_name
from analysis.figures.wording import ADJUSTMENT_WORDS, group_means, group_names
from analysis.report.exports.sheet import ALARM, FAINT, SOFT, Sheet
from analysis.report.exports.shown import Shown, shown_of
from analysis.report.exports.views import View, standard_views
from analysis.workflows.mode_result import ModePicture

# 183 mm wide, a journal's full page.
WIDTH, DPI = 3600, 500
_EM, _MARGIN, _GAP, _TALLEST = 54, 90, 70, 860
_FARTHEST = 2.0


def montage_png(
    picture: ModePicture,
    key: str,
    phase: str | None = None,
    *,
    structures: Sequence[str] = (),
    views: Sequence[str] = (),
) -> bytes:
    """A row for each position and a column for each view, at one size and on one colour scale."""
    shown = shown_of(picture, key, phase, structures)
    known = standard_views(shown)
    # Landmarks hide nothing, so their opposite views are mere mirror images.
    usual = list(known)[:: 2 if shown.only_landmarks else 1]
    names = [find_name(name, known, "view") for name in views] or usual
    end = min(shown.reach, _FARTHEST)
    means = dict(group_means(picture, shown.key))
    positions = list(means) or ([-end, 0, end] if shown.lowest else [0, shown.reach])
    limit = shown.colour_limit(positions[-1])
    cameras = [View(shown, known[name], positions, limit) for name in names]
    cells = [list(product(cameras, [position])) for position in positions]
    headers, captions = [(name, "") for name in names], [_words(shown, p) for p in positions]
    if means:
        sizes = picture.n_control, picture.n_case
        captions = [(name, f"n = {n:,}") for name, n in zip(means.values(), sizes, strict=True)]
    warnings = [
        f"{name}. {why}."
        for (name, _), position in zip(captions, positions, strict=True)
        if (why := shown.impossible(position))
    ]
    if len(cameras) <= len(positions):
        # A few views read better with the positions side by side.
        cells, headers, captions = list(map(list, zip(*cells, strict=True))), captions, headers

    left = _MARGIN + min(7.8, 0.9 * max(len(name + remark) for name, remark in captions)) * _EM
    top = _MARGIN + (7.6 if any(remark for _, remark in headers) else 6.4) * _EM
    widths = np.array([view.extent[0] for view, _ in cells[0]])
    heights = np.array([max(view.extent[1] for view, _ in row) for row in cells])
    room = WIDTH - _MARGIN - left
    gap = _GAP * (2.5 if shown.only_landmarks else 1)
    scale = min((room - len(widths) * gap) / widths.sum(), _TALLEST / heights.max())
    xs = left + np.cumsum([0, *(widths * scale + (room - widths.sum() * scale) / len(widths))])
    ys = top + np.cumsum([0, *np.maximum(heights * scale + gap, 3 * _EM)])
    sheet = Sheet(Image.new("RGB", (WIDTH, round(ys[-1] + 4.6 * _EM + _MARGIN)), "white"), _EM)

    def draw(row: int, column: int) -> None:
        view, position = cells[row][column]
        size = int(xs[column + 1] - xs[column]), int(ys[row + 1] - ys[row])
        sheet.image.paste(view.draw(position, size, scale, 2), (int(xs[column]), int(ys[row])))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(draw, *zip(*np.ndindex(len(heights), len(widths)), strict=True)))
    if shown.only_landmarks:
        for (x0, x1), (y0, y1) in product(pairwise(xs), pairwise(ys)):
            sheet.pen.rounded_rectangle([x0 + 14, y0 + 14, x1 - 14, y1 - 14], 28, None, FAINT, 3)
    sheet.heading(shown, _MARGIN)
    warned = (_MARGIN, _MARGIN + 3.8 * _EM)
    sheet.write(" ".join(warnings), warned, "ls", size=0.85, colour=ALARM, room=WIDTH - 2 * _MARGIN)
    for (name, remark), start, stop in zip(headers, xs, xs[1:], strict=False):
        middle, y = (start + stop) / 2, _MARGIN + 5.4 * _EM
        sheet.write(name, (middle, y), bold=len(cameras) <= len(positions), room=stop - start)
        sheet.write(remark, (middle, y + 1.3 * _EM), size=0.8, colour=SOFT, room=stop - start)
    for (name, remark), middle in zip(captions, (ys[:-1] + ys[1:]) / 2, strict=True):
        y = middle - 0.6 * _EM * bool(remark)
        sheet.write(name, (_MARGIN, y), "lm", bold=len(cameras) > len(positions), room=7.2 * _EM)
        sheet.write(remark, (_MARGIN, y + 1.3 * _EM), "lm", size=0.8, colour=SOFT, room=7.2 * _EM)
    sheet.colour_bar(shown, limit, left + room / 2, ys[-1] + 2.6 * _EM, 22 * _EM)
    sheet.ruler(scale, WIDTH - _MARGIN, ys[-1] + 2.6 * _EM)
    stream = io.BytesIO()
    sheet.image.save(stream, "PNG", dpi=(DPI, DPI), compress_level=2)
    return stream.getvalue()


def _words(shown: Shown, position: float) -> tuple[str, str]:
    """A position's name, and whom it leans towards."""
    is_value = shown.picture.scale and shown.key == "difference"
    if not position:
        return (shown.label(0), "mean") if is_value else ("Mean", "")
    name = shown.label(position)
    if shown.key in ("mode", *ADJUSTMENT_WORDS):
        return name, f"towards {group_names(shown.picture)[position < 0]}"
    return name, ""

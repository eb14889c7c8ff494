"""A deformation as a loop for a talk, moving as the viewer plays it."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, get_args

import numpy as np
from PIL import Image, ImageChops

from analysis.data.names import find_name
from analysis.report.exports.sheet import ALARM, DARK, FAINT, Sheet
from analysis.report.exports.shown import Shown, shown_of
from analysis.report.exports.views import HOME, Angles, View, standard_views
from analysis.workflows.mode_result import ModePicture

VideoFormat = Literal["mp4", "gif"]
VIDEO_FORMATS: tuple[VideoFormat, ...] = get_args(VideoFormat)

SIZE, FRAMES, FRAMES_A_SECOND = (960, 720), 72, 20
_EM, _MARGIN, _STAGE_TOP, _STAGE_HEIGHT, _PADDING = 20, 32, 100, 520, 16
_BARS, _TRACK = 662, 220
_DITHER = np.array([[1, 7], [10, 4]], np.uint8)


def video_bytes(
    picture: ModePicture,
    key: str,
    phase: str | None = None,
    format: VideoFormat = "mp4",
    *,
    structures: Sequence[str] = (),
    view: str | None = None,
) -> bytes:
    """One swing to both ends and back, from the viewer's first angle or a standard view."""
    format = find_name(format, VIDEO_FORMATS, "video format")
    shown = shown_of(picture, key, phase, structures)
    known = standard_views(shown)
    stills = _stills(shown, known[find_name(view, known, "view")] if view else known.get("", HOME))
    # The way back shows the same stills. Starting at an end gives a slide a telling first frame.
    order = [*range(len(stills)), *range(len(stills) - 2, 0, -1)]
    return (_mp4 if format == "mp4" else _gif)(stills, order)


def _stills(shown: Shown, angles: Angles) -> list[Image.Image]:
    shares = (1 + np.cos(np.linspace(0, np.pi, FRAMES // 2 + 1))) / 2
    positions = shown.lowest + shares * (shown.reach - shown.lowest)
    view = View(shown, angles, positions.tolist(), shown.colour_limit(shown.reach))
    room = np.array([SIZE[0] - 2 * _MARGIN, _STAGE_HEIGHT]) - 2 * _PADDING
    scale = float((room / view.extent).min())
    window = 2 * round(view.extent[0] * scale / 2 + _PADDING), _STAGE_HEIGHT
    backdrop = Sheet(Image.new("RGB", SIZE, "white"), _EM)
    backdrop.heading(shown, _MARGIN)
    backdrop.colour_bar(shown, view.limit, SIZE[0] / 2 + 40, _BARS, 16 * _EM)
    backdrop.ruler(scale, SIZE[0] - _MARGIN, _BARS)
    backdrop.pen.rectangle([_MARGIN, _BARS + 4, _MARGIN + _TRACK, _BARS + 7], FAINT)

    def draw(position: float) -> Image.Image:
        return view.draw(position, window, scale, 1.5)

    stills = []
    with ThreadPoolExecutor(4) as pool:
        for share, position, shape in zip(
            shares, positions, pool.map(draw, positions), strict=True
        ):
            sheet = Sheet(backdrop.image.copy(), _EM)
            sheet.image.paste(shape, ((SIZE[0] - window[0]) // 2, _STAGE_TOP))
            label = shown.label(position, ".2f" if shown.reach < 2 else ".1f")
            sheet.write(label, (_MARGIN, _BARS - 12), "ls", bold=True, room=_TRACK + 3 * _EM)
            sheet.write(shown.impossible(position), (_MARGIN, _STAGE_TOP), "lm", colour=ALARM)
            knob = _MARGIN + share * (_TRACK - 3)
            sheet.pen.rectangle([knob, _BARS - 2, knob + 3, _BARS + 13], DARK)
            stills.append(sheet.image)
    return stills


def _mp4(stills: list[Image.Image], order: list[int]) -> bytes:
    import av

    # H.264 in 4:2:0 is what PowerPoint and every browser play; they take this size for BT.709.
    frames = [
        av.VideoFrame.from_ndarray(np.asarray(still), "rgb24").reformat(
            format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG"
        )
        for still in stills
    ]
    colours = dict.fromkeys(("colorspace", "color_primaries", "color_trc"), "bt709")
    # Moving the index to the front, so that playing can start at once, needs a real file.
    with TemporaryDirectory(prefix="cohortshape-") as folder:
        path = Path(folder, "loop.mp4")
        with av.open(str(path), "w", options={"movflags": "+faststart"}) as file:
            options = {"crf": "17", "preset": "veryfast", **colours}
            stream = file.add_stream("libx264", FRAMES_A_SECOND, options)
            stream.width, stream.height, stream.pix_fmt = *SIZE, "yuv420p"
            for time, index in enumerate(order):
                frames[index].pts = time
                file.mux(stream.encode(frames[index]))
            file.mux(stream.encode())
        return path.read_bytes()


def _gif(stills: list[Image.Image], order: list[int]) -> bytes:
    # One palette for all frames, or the colour bar would flicker.
    sample = np.concatenate([np.asarray(still)[::3, ::3] for still in stills[::5]]).reshape(-1, 3)
    inked = Image.fromarray(sample[None, (sample < 236).any(axis=1)])
    colours = inked.quantize(255, Image.Quantize.MEDIANCUT).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette([255, 255, 255, *colours])
    # A fixed pattern hides the bands between colours. Diffused errors would crawl as frames change.
    pattern = np.tile(_DITHER, (SIZE[1] // len(_DITHER), SIZE[0] // len(_DITHER)))
    grain = Image.fromarray(pattern).convert("RGB")
    frames = [
        ImageChops.add(still, grain, offset=-4).quantize(palette=palette, dither=Image.Dither.NONE)
        for still in stills
    ]
    first, *rest = (frames[index] for index in order)
    stream = io.BytesIO()
    timing = {"duration": 1000 // FRAMES_A_SECOND, "loop": 0}
    first.save(stream, "GIF", save_all=True, append_images=rest, optimize=False, **timing)
    return stream.getvalue()

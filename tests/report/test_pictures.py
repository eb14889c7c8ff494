import io
import json
import re
from dataclasses import replace

import av
import numpy as np
import pytest
from PIL import Image, ImageColor, ImageSequence
from scipy import ndimage

from analysis.errors import InputError
from analysis.figures.theme import SIGNED_SCALE
from analysis.report.exports.montage import montage_png
from analysis.report.exports.raster import rasterise
from analysis.report.exports.shown import shown_of
from analysis.report.exports.video import FRAMES, SIZE, video_bytes
from analysis.report.exports.views import VIEWS, View
from tests.cohorts import BALL
from tests.conftest import ROOT


@pytest.fixture(scope="module")
def swelling(picture):
    """A ball of radius 20 mm that gains 2 mm for each SD."""
    mode = replace(picture.deformations["mode"], step=2 * BALL)
    return replace(picture, mean=20 * BALL, normals=BALL, deformations={"mode": mode})


def blobs_in(image, smallest):
    """Each large shape's diameter and mean of red minus blue, in reading order."""
    pixels = np.asarray(image.convert("RGB"), int)
    labels, _ = ndimage.label(pixels.min(axis=2) < 245)
    boxes = ndimage.find_objects(labels)
    large = [box for box in boxes if min(labels[box].shape) > smallest]
    large.sort(key=lambda box: ((box[0].start + box[0].stop) // (2 * smallest), box[1].start))
    return [(labels[box].shape[1], (pixels[box] @ [1, 0, -1]).mean()) for box in large]


def test_crossing_triangles_show_the_nearer_at_each_pixel():
    outline = np.array([[-0.5, -0.5], [60.2, -0.5], [-0.5, 60.2]])
    x, y = outline.T
    corners = np.stack([np.column_stack([x, y, depth]) for depth in (x, 41 - x)])
    pixels, (which, row) = rasterise(
        corners, np.stack([np.c_[[n] * 3, y] for n in (0, 1)]), (50, 40)
    )
    rows, columns = np.mgrid[:40, :50]
    inside = rows + columns < 59.7
    assert np.array_equal(pixels, np.flatnonzero(inside))
    assert np.array_equal(which, columns[inside] > 20.5)
    assert row == pytest.approx(rows[inside], abs=1e-4)


def test_the_standard_views_are_the_viewers():
    script = (ROOT / "assets" / "viewer" / "camera.js").read_text()
    for kind, views in VIEWS.items():
        pairs = re.findall(r'(\w[\w ]*)"?: (\[.*?\])', re.search(f"{kind}: {{(.*)}}", script)[1])
        assert {name: tuple(json.loads(angles)) for name, angles in pairs} == views


@pytest.mark.parametrize(("name", "right"), [("Front", 0), ("Back", None), ("Left", 1)])
def test_a_view_is_neither_mirrored_nor_inside_out(swelling, name, right):
    spot = (BALL @ [0.6, -0.6, 0.53] > 0.93)[:, None] * BALL
    mode = replace(swelling.deformations["mode"], step=spot)
    shown = shown_of(replace(swelling, deformations={"mode": mode}), "mode", None)
    image = View(shown, VIEWS["other"][name], [0, 1], 1).draw(1, (100, 100), 2, 1)
    red = np.argwhere(np.asarray(image, int) @ [1, 0, -3] > 0)
    if right is None:
        assert not len(red)
    else:
        centre = 2 * 20 * spot[spot.any(axis=1)].mean(axis=0)
        assert red.mean(axis=0) == pytest.approx([50 - centre[2], 50 + centre[right]], abs=3)


def test_a_montage_shows_three_positions_at_one_size_and_on_one_scale(swelling):
    image = Image.open(io.BytesIO(montage_png(swelling, "mode")))
    assert (image.width, round(image.info["dpi"][0])) == (3600, 500)
    sizes, redness = np.array(blobs_in(image, 200)).reshape(3, 6, 2).T
    assert sizes / sizes[:, 1].mean() == pytest.approx(np.tile([0.8, 1, 1.2], (6, 1)), abs=0.02)
    assert (np.digitize(redness, [-50, 0, 15, 50]) == [0, 2, 4]).all()


def test_flat_landmarks_are_each_drawn_at_three_positions_in_one_view(landmarks):
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    ring = np.column_stack([np.cos(turns), 0 * turns, np.sin(turns)])
    mode = replace(landmarks.deformations["mode"], step=ring)
    flat = replace(landmarks, mean=30 * ring, normals=ring, deformations={"mode": mode})
    pixels = np.asarray(Image.open(io.BytesIO(montage_png(flat, "mode"))))
    for colour in (SIGNED_SCALE[0], SIGNED_SCALE[2], SIGNED_SCALE[4]):
        tinted = (pixels == ImageColor.getrgb(colour)).all(axis=2)
        assert ndimage.label(ndimage.binary_erosion(tinted, iterations=4))[1] == 12
    with pytest.raises(InputError, match="no view called 'Apex'"):
        montage_png(landmarks, "mode", views=["Apex"])


@pytest.mark.parametrize("format", ["mp4", "gif"])
def test_a_video_swings_to_both_ends_and_joins_up(swelling, format):
    content = video_bytes(swelling, "mode", None, format)
    if format == "mp4":
        with av.open(io.BytesIO(content)) as file:
            codec = file.streams.video[0].codec_context
            assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
            frames = [frame.to_image() for frame in file.decode(video=0)]
        assert content.index(b"moov") < content.index(b"mdat")
    else:
        gif = Image.open(io.BytesIO(content))
        assert gif.info["loop"] == 0
        frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(gif)]
    assert (len(frames), frames[0].size) == (FRAMES, SIZE)
    times = np.array([0, FRAMES // 4, FRAMES // 2, 5 * FRAMES // 6, FRAMES - 1])
    sizes, redness = np.array([blobs_in(frames[time], 200)[0] for time in times]).T
    radii = 20 + 6 * np.cos(2 * np.pi * times / FRAMES)
    assert sizes / sizes[0] == pytest.approx(radii / 26, abs=0.02)
    assert redness[0] > 50 > -50 > redness[2]

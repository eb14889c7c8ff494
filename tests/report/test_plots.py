import asyncio
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree.ElementTree import fromstring

import numpy as np
import plotly.graph_objects as go
import pytest
from PIL import Image

from analysis.errors import InputError
from analysis.figures.theme import as_text, axis, layout
from analysis.report.exports.plots import plot_images

BARS = {
    "data": [{"type": "bar", "y": np.array([1.0, 3, 2]), "marker": {"color": "#E69F00"}}],
    "layout": layout(xaxis=axis("<script>x</script>"), title={"text": as_text("$a$")}),
}


def test_svg_keeps_text_as_text_even_inside_a_notebooks_event_loop():
    async def in_notebook():
        return plot_images({"bars": BARS, "line": go.Figure(go.Scatter(y=[1, 2], name="a"))}, "svg")

    # In a thread of its own, since Playwright may hold a loop in this one.
    with ThreadPoolExecutor() as thread:
        images = thread.submit(asyncio.run, in_notebook()).result()
    assert list(images) == ["bars", "line"]
    assert {"<script>x</script>", "$a$"} <= set(fromstring(images["bars"]).itertext())
    assert b"js-line" in images["line"]


def test_png_is_large_and_on_white_and_the_browser_reaches_no_server():
    asked = []

    class Listener(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Listener) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        logo = {"source": f"http://127.0.0.1:{server.server_port}/a.png", "sizex": 1, "sizey": 1}
        images = plot_images(
            {"bars": BARS | {"layout": BARS["layout"] | {"images": [logo]}}}, "png"
        )
        server.shutdown()
    image = Image.open(io.BytesIO(images["bars"])).convert("RGBA")
    assert (asked, image.size, image.getpixel((0, 0))) == ([], (2880, 1760), (255, 255, 255, 255))
    assert image.getpixel((1500, 900)) == (0xE6, 0x9F, 0, 255)


def test_without_a_browser_the_error_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "absent"))
    with pytest.raises(InputError, match="needs Chrome or Chromium"):
        plot_images({"bars": BARS}, "svg")

"""Plots as SVG or PNG files, drawn by the Chrome or Chromium that is already installed."""

import asyncio
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, get_args

from analysis.data.names import find_name
from analysis.errors import InputError
from analysis.figures.theme import Figure

PlotFormat = Literal["svg", "png"]
PLOT_FORMATS: tuple[PlotFormat, ...] = get_args(PlotFormat)

WIDTH, HEIGHT, PNG_SCALE = 720, 440, 4
_PRINT_INK = "#222"
# No name or address resolves, for the page or for the browser's own errands.
_OFFLINE = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-background-networking",
)


def plot_images(figures: Mapping[str, Any], format: PlotFormat) -> dict[str, bytes]:
    """Each figure, a dict or a plotly Figure, on white, at its layout's size or else 720 x 440."""
    format = find_name(format, PLOT_FORMATS, "plot format")
    if not figures:
        return {}
    printable = {name: _on_white(figure) for name, figure in figures.items()}
    # A notebook's own thread already runs an event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _drawn(printable, format)).result()


def _on_white(figure: Any) -> Figure:
    plain = figure if isinstance(figure, Mapping) else figure.to_dict()
    layout = {"width": WIDTH, "height": HEIGHT, **plain.get("layout", {})}
    layout |= {"paper_bgcolor": "#fff", "plot_bgcolor": "#fff"}
    layout["font"] = layout.get("font", {}) | {"color": _PRINT_INK}
    return {"data": plain.get("data", []), "layout": layout}


async def _drawn(figures: Mapping[str, Figure], format: PlotFormat) -> dict[str, bytes]:
    from choreographer.browsers import Chromium
    from kaleido import Kaleido, errors

    class OfflineChromium(Chromium):
        def get_cli(self) -> Sequence[str]:
            return [*super().get_cli(), *_OFFLINE]

    options = {"format": format, "scale": PNG_SCALE if format == "png" else 1}
    images = {}
    try:
        async with Kaleido(
            mathjax=False, browser_cls=OfflineChromium, enable_extensions=False
        ) as browser:
            for name, figure in figures.items():
                try:
                    images[name] = await browser.calc_fig(figure, opts=options)
                except (errors.KaleidoError, errors.JavascriptError, TimeoutError) as problem:
                    why = str(problem) or "it took too long"
                    raise InputError(f"The plot '{name}' can't be drawn: {why}.") from problem
    except errors.ChromeNotFoundError as problem:
        raise InputError(
            "Saving plots as files needs Chrome or Chromium, and neither was found. Install one, "
            "or name its program in the environment variable BROWSER_PATH."
        ) from problem
    except (errors.BrowserFailedError, errors.BrowserClosedError) as problem:
        raise InputError(
            "Chrome or Chromium, which draws the plots, did not start or stopped early. Check that "
            "it opens, or name another in the environment variable BROWSER_PATH."
        ) from problem
    return images

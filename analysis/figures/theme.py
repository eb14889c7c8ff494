"""The colours and layout that all figures share. They are legible on light and dark pages."""

import base64
import html
from typing import Any

import numpy as np

from analysis.data.roles import Role

Figure = dict[str, Any]

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
CASE, CONTROL = "#E69F00", "#2B8CC4"
SERIES = ("#D55E00", "#009E73", "#3D8FD1", "#CC79A7", "#B59A00", "#7C6FD6", "#56B4E9", "#8C8C8C")
INK, RULE = "#778090", "rgba(128, 136, 150, 0.18)"

SIGNED_SCALE = ("#1F5FA8", "#6FAED6", "#EFECE7", "#F0936B", "#B5202F")
SIZE_SCALE = ("#F4F0DC", "#A6D9B4", "#3FB0BF", "#2A6DB0", "#252C7A")
UNSURE = "#CFCFCF"
ADJUSTMENT_COLOURS = {
    "none": "#8C8C8C",
    "covariate": "#D55E00",
    "deflation": "#009E73",
    "both": "#7C6FD6",
}
ROLE_COLOURS: dict[Role, str] = {
    "lv_endo": "#D1495B",
    "lv_epi": "#D9A07E",
    "lv_myocardium": "#D9A07E",
    "biventricular_epi": "#D9A07E",
    "rv": "#5B9BD5",
}

MESH: dict[str, Any] = {
    "type": "mesh3d",
    "lighting": {
        "ambient": 0.52,
        "diffuse": 0.62,
        "specular": 0.16,
        "roughness": 0.55,
        "fresnel": 0.1,
        # The defaults take a fine mesh's small triangles for degenerate ones, and leave them dark.
        "vertexnormalsepsilon": 0,
        "facenormalsepsilon": 0,
    },
    "lightposition": {"x": -20_000, "y": 40_000, "z": 10_000},
}
CONFIG = {"displayModeBar": False, "showSendToCloud": False, "responsive": True}
FONT = {"family": "Inter, system-ui, sans-serif", "size": 12, "color": INK}


def as_text(text: str) -> str:
    """Plotly renders tags and entities in labels; this keeps a user's text as it was typed."""
    return html.escape(text, quote=False)


def axis(title: str, **settings: Any) -> dict[str, Any]:
    label = {"text": as_text(title), "standoff": 6, "font": {"size": 12}}
    lines = {"gridcolor": RULE, "zerolinecolor": RULE, "zerolinewidth": 2}
    return {"title": label, "automargin": True, "fixedrange": True, **lines, **settings}


def layout(**settings: Any) -> dict[str, Any]:
    clear = "rgba(0,0,0,0)"
    margin = {"l": 52, "r": 12, "t": 18, "b": 38}
    return {
        "font": FONT,
        "paper_bgcolor": clear,
        "plot_bgcolor": clear,
        "margin": margin,
        **settings,
    }


def colour_scale(colours: tuple[str, ...]) -> list[list[Any]]:
    return [[index / (len(colours) - 1), colour] for index, colour in enumerate(colours)]


def packed(array: Any, dtype: str = "<f4") -> str:
    """An array as base64, which a browser turns into a typed array without parsing numbers."""
    return base64.b64encode(np.asarray(array, dtype).tobytes()).decode()

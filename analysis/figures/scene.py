"""The 3-D picture: as the few arrays that the viewer morphs, or as one still figure."""

from typing import Any

import numpy as np

from analysis.figures.response import headline_curves, response_curves
from analysis.figures.theme import (
    CONFIG,
    MESH,
    ROLE_COLOURS,
    SERIES,
    SIGNED_SCALE,
    SIZE_SCALE,
    Figure,
    as_text,
    colour_scale,
    layout,
    packed,
)
from analysis.figures.wording import (
    baseline,
    caption,
    certainty_words,
    group_means,
    group_names,
    impossible,
)
from analysis.workflows.certainty import ALPHA, Certainty
from analysis.workflows.deformation import Deformation
from analysis.workflows.mode_result import ModePicture

_POINTS: dict[str, Any] = {"type": "scatter3d", "mode": "markers"}
# The axes stay fixed, or growth would be invisible, and reach well past any deformed shape.
_ROOM = 4
# Darker than any scale's zero. It takes the stretch of the scale below zero, of this length.
_NOT_SIGNIFICANT, _BELOW_ZERO = "#8D939C", 0.2


def scene_data(picture: ModePicture, *, fixed: bool = False) -> dict[str, Any]:
    """Everything that the viewer in assets/viewer needs. Fixed shapes have no slider or curves."""
    stage = picture.stage
    structures = list(dict.fromkeys(surface.structure for surface in picture.surfaces))
    return {
        "stage": {
            "views": stage.views,
            "radius": stage.radius,
            "axes": stage.axes.tolist(),
            "pivot": stage.pivot.tolist(),
        },
        "groups": group_names(picture),
        "scale": picture.scale,
        "mean": packed(picture.mean),
        "surfaces": [
            {
                "structure": surface.structure,
                "phase": surface.phase,
                "label": surface.label,
                "role": surface.role,
                "colour": ROLE_COLOURS.get(surface.role)
                or SERIES[(structures.index(surface.structure) + 2) % len(SERIES)],
                "start": surface.start,
                "stop": surface.stop,
                "faces": packed(surface.faces, "<u4"),
                "standIn": None if surface.stand_in is None else packed(surface.stand_in, "<u4"),
            }
            for surface in picture.surfaces
        ],
        "deformations": {
            key: _deformation_data(picture, deformation)
            | vars(caption(picture, key))
            | {"baseline": baseline(picture, key), "marks": group_means(picture, key)}
            | (
                {"fixed": True}
                if fixed
                else {
                    "relative": response_curves(picture, key, relative=True),
                    "absolute": response_curves(picture, key, relative=False),
                }
            )
            for key, deformation in picture.deformations.items()
        },
        "style": {
            "mesh": MESH,
            "layout": stage_layout(picture.stage.radius),
            "config": CONFIG,
            "scales": {
                "signed": colour_scale(SIGNED_SCALE),
                "size": colour_scale(SIZE_SCALE),
                "differs": colour_scale(SIZE_SCALE),
            },
            "notSignificant": {"colour": _NOT_SIGNIFICANT, "share": _BELOW_ZERO},
        },
    }


def certainty_data(picture: ModePicture, found: Certainty) -> dict[str, Any]:
    """What the viewer adds to a scene: where it differs, and curves with their bands."""
    curves = {
        key: {
            name: response_curves(picture, key, name == "relative", bands)
            for name in ("relative", "absolute")
        }
        for key, bands in found.bands.items()
    }
    return {
        "differs": packed(found.vertex_p <= ALPHA),
        "curves": curves,
        "words": certainty_words(found),
    }


def subject_data(picture: ModePicture, subject: str, towards: Deformation) -> dict[str, Any]:
    """One subject's own shape, which the slider doesn't move."""
    words = {
        "title": f"Subject {subject}",
        "question": "The subject's own shape, against the mean.",
        "baseline": "the mean",
        "marks": [],
    }
    return _deformation_data(picture, towards) | words | {"fixed": True}


def shape_figure(picture: ModePicture, key: str, position: float) -> Figure:
    """The first phase at one position along a deformation, coloured by signed displacement."""
    deformation = picture.deformations[key]
    points = picture.mean + position * deformation.step
    signed = (position - deformation.origin) * picture.signed_mm(deformation.step)
    traces = []
    for surface in picture.surfaces:
        if surface.phase == picture.surfaces[0].phase:
            span = slice(surface.start, surface.stop)
            geometry = zip("xyzijk", [*points[span].T, *surface.faces.T], strict=True)
            colours = {"intensity": signed[span], "coloraxis": "coloraxis"}
            dots = {"marker": {"size": 4, "color": signed[span], "coloraxis": "coloraxis"}}
            drawn = (
                MESH | dict(geometry) | colours
                if surface.faces.size
                else _POINTS | dict(zip("xyz", points[span].T, strict=True)) | dots
            )
            traces.append(drawn | {"name": as_text(surface.label)})
    words = caption(picture, key)
    scale = {"colorscale": colour_scale(SIGNED_SCALE), "cmid": 0}
    title = [f"{words.title}, {position:+g} {words.unit}", impossible(deformation, position)]
    meaning = as_text(f"mm outwards from {baseline(picture, key)}")
    settings = {
        "title": {"text": ". ".join(filter(None, title)), "y": 0.97},
        "coloraxis": scale
        | {"colorbar": {"title": {"text": meaning, "side": "right"}, "len": 0.6}},
    }
    return {"data": traces, "layout": stage_layout(picture.stage.radius) | settings}


def _deformation_data(picture: ModePicture, deformation: Deformation) -> dict[str, Any]:
    return {
        "reach": deformation.reach,
        "origin": deformation.origin,
        "impossible": [impossible(deformation, at) for at in deformation.positions],
        "step": packed(deformation.step),
        "signed": packed(picture.signed_mm(deformation.step)),
        "curves": [
            {
                "label": m.label,
                "unit": m.unit,
                "colour": colour,
                "values": np.asarray(m.values).tolist(),
            }
            for m, colour in headline_curves(deformation)
        ],
    }


def stage_layout(radius: float) -> dict[str, Any]:
    reach = _ROOM * radius
    # Even hidden ticks make plotly compile a shader at each frame, and an untyped axis parse dates.
    hidden: dict[str, Any] = {
        "type": "linear",
        "tickvals": [],
        "title": {"text": ""},
        "range": [-reach, reach],
    }
    hidden |= dict.fromkeys(("showgrid", "zeroline", "showspikes", "showbackground"), False)
    scene = {
        **dict.fromkeys(("xaxis", "yaxis", "zaxis"), hidden),
        # In the camera's units, the stage's radius is then 1/2.
        "aspectmode": "manual",
        "aspectratio": dict.fromkeys("xyz", _ROOM),
        "camera": {"eye": {"x": 0, "y": -1.35, "z": 0.55}},
    }
    return layout(scene=scene, margin=dict.fromkeys("lrtb", 0), showlegend=False)

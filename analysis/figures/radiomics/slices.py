"""A subject's slices, with their masks outlined."""

from itertools import cycle

from analysis.errors import counted, listing
from analysis.figures.panels import Panel, Presentation
from analysis.figures.theme import CASE, SERIES, Figure, axis, layout
from analysis.workflows.radiomics.slices import RegionView, TextureSlice


def present_slice(found: TextureSlice) -> Presentation:
    panels = {
        f"slice_{number + 1}": Panel(
            view.region or "The slice",
            f"{counted(view.pixels, 'pixel')} of {view.spacing[1]:.3g} x {view.spacing[0]:.3g} mm, "
            f"with a mean of {view.mean:.4g} and an SD of {view.sd:.3g} before normalising.",
            _picture(view, colour),
            height=400,
        )
        for number, (view, colour) in enumerate(zip(found.views, cycle((CASE, SERIES[6]))))
    }
    areas = listing(f"{view.area_mm2:,.0f} mm² of {view.region or 'mask'}" for view in found.views)
    return Presentation(f"The features of {found.subject} come from {areas}.", panels)


def _picture(view: RegionView, colour: str) -> Figure:
    height, width = view.spacing
    image = {
        "type": "heatmap",
        "z": view.image.tolist(),
        "dx": width,
        "dy": height,
        "zmin": view.window[0],
        "zmax": view.window[1],
        "colorscale": [[0, "#000000"], [1, "#FFFFFF"]],
        "showscale": False,
        "hovertemplate": "%{z:.4~r}<extra></extra>",
    }
    outline = {"type": "scatter", "mode": "lines", "line": {"color": colour, "width": 2}}
    lines = [
        outline | {"x": x, "y": y, "hoverinfo": "skip"}
        for x, y in (line.T.round(2).tolist() for line in view.outlines)
    ]
    bare = {"showgrid": False, "zeroline": False, "constrain": "domain"}
    rows, columns = view.image.shape
    axes = {
        "xaxis": axis("mm", range=[-width / 2, (columns - 0.5) * width], **bare),
        "yaxis": axis("mm", range=[(rows - 0.5) * height, -height / 2], scaleanchor="x", **bare),
    }
    return {"data": [image, *lines], "layout": layout(showlegend=False, **axes)}

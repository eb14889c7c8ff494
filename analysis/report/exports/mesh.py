"""The shape at one step of a deformation, as a file for ParaView and Slicer."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from analysis.data.names import find_name
from analysis.errors import InputError, listing
from analysis.report.exports.shown import shown_of, signed_colours
from analysis.report.meshes import Space, ply_bytes, stl_bytes, vtp_bytes
from analysis.workflows.mode_result import ModePicture

MeshFormat = Literal["vtp", "ply", "stl"]
MESH_FORMATS: tuple[MeshFormat, ...] = get_args(MeshFormat)


def mesh_bytes(
    picture: ModePicture,
    key: str | None,
    position: float = 0,
    phase: str | None = None,
    format: MeshFormat = "vtp",
    *,
    structures: Sequence[str] = (),
) -> bytes:
    """The shape `position` steps along a deformation, or the mean if `key` is None.

    It stands as in the viewer, which is LPS.
    """
    format = find_name(format, MESH_FORMATS, "mesh format")
    shown = shown_of(picture, key or next(iter(picture.deformations)), phase, structures)
    position = position if key else 0
    if not abs(position) <= shown.reach * (1 + 1e-9):
        raise InputError(
            f"The position {position:g} is beyond what the cohort can show. "
            f"Give one from {-shown.reach:.4g} to {shown.reach:.4g}."
        )
    space: Space = "LPS"
    points = shown.points(position)
    parts = {s.structure: (points[s.start : s.stop], s.faces) for s in shown.surfaces}
    if format == "stl":
        if landmarks := [s.label for s in shown.surfaces if not s.faces.size]:
            raise InputError(
                f"STL holds only triangles, and the landmarks of {listing(landmarks)} have none. "
                "Export them as VTP or PLY."
            )
        return stl_bytes(parts, space)
    rows = np.concatenate([np.arange(s.start, s.stop) for s in shown.surfaces])
    moved = (position * shown.step[rows]).astype(np.float32)
    outward = (position * shown.outward_mm[rows]).astype(np.float32)
    values = {"outward_mm": outward, "moved_mm": np.linalg.norm(moved, axis=1)}
    if format == "vtp":
        return vtp_bytes(parts, values | {"displacement_mm": moved}, space)
    colours = signed_colours(outward / shown.colour_limit(shown.reach)).round().astype(np.uint8)
    channels = dict(zip(("red", "green", "blue"), colours.T, strict=True))
    return ply_bytes(parts, channels | values, space)

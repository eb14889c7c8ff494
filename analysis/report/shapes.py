"""A picture's deformations as files: meshes, montages and videos."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from analysis.data.names import find_name
from analysis.report.meshes import vtp_bytes
from analysis.workflows.certainty import Certainty
from analysis.workflows.mode_result import ModePicture


def mean_meshes(picture: ModePicture, certainty: Certainty | None) -> dict[str, bytes]:
    """The mean shape of each phase, with each deformation's step as data at its vertices."""
    files = {}
    for number, phase in enumerate(_phases(picture)):
        surfaces = [surface for surface in picture.surfaces if surface.phase == phase]
        parts = {s.structure: (picture.mean[s.start : s.stop], s.faces) for s in surfaces}
        rows = [row for surface in surfaces for row in range(surface.start, surface.stop)]
        values = {"family_wise_p": certainty.vertex_p[rows]} if certainty else {}
        for key, deformation in picture.deformations.items():
            values[f"{key}_step_mm"] = deformation.step[rows]
            values[f"{key}_outward_mm"] = picture.signed_mm(deformation.step)[rows]
        suffix = f"_{phase if phase.isalnum() else number + 1}" if phase else ""
        files[f"mean{suffix}.vtp"] = vtp_bytes(parts, values)
    return files


def shape_files(
    picture: ModePicture,
    format: Any,
    along: Sequence[str],
    steps: Sequence[float],
    phases: Sequence[str],
) -> dict[str, bytes]:
    keys = [
        find_name(key, picture.deformations, "deformation") for key in along or picture.deformations
    ]
    files = {}
    for key, phase in product(keys, phases or _phases(picture)):
        stem = "_".join(filter(None, [key, phase]))
        if format == "montage":
            from analysis.report.exports.montage import montage_png

            files[f"{stem}_montage.png"] = montage_png(picture, key, phase)
        elif format in ("mp4", "gif"):
            from analysis.report.exports.video import video_bytes

            files[f"{stem}.{format}"] = video_bytes(picture, key, phase, format)
        else:
            from analysis.report.exports.mesh import mesh_bytes
            from analysis.report.exports.shown import shown_of

            shown = shown_of(picture, key, phase)
            for step in steps or dict.fromkeys([max(shown.lowest, -2), 0, min(shown.reach, 2)]):
                files[f"{stem}_{step:+g}.{format}"] = mesh_bytes(picture, key, step, phase, format)
    return files


def _phases(picture: ModePicture) -> list[str]:
    return list(dict.fromkeys(surface.phase for surface in picture.surfaces))

"""One subject's organ beside the typical one, with slices through where they differ most."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import igl
import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.inspection import Place
from analysis.data.masks import Mask
from analysis.data.names import find_name
from analysis.data.shapes import Mesh, ShapeSet
from analysis.data.study import Study
from analysis.errors import InputError
from analysis.methods.geometry.procrustes import placed_on
from analysis.methods.geometry.surface import outward_normals
from analysis.methods.geometry.triangles import enclosed_volume, face_vectors, lengths
from analysis.workflows.organs.outliers import Outliers
from analysis.workflows.organs.roster import organ_label
from analysis.workflows.outlines import section
from analysis.workflows.template import template_of

_PIXELS = 96
# The axes that run across and up, and the one that is cut.
_PLANES = {"Axial": [0, 1, 2], "Coronal": [0, 2, 1], "Sagittal": [1, 2, 0]}
_UNNAMED = ["Across z", "Across y", "Across x"]


@dataclass(frozen=True)
class Cut:
    """A plane, in mm from the organ's middle. Outlines are segments (n, 2, 2).

    `pixels` span `reach` either way: 2 is the organ's mask, and 1 the subject's other organs.
    """

    name: str
    reach: float
    pixels: Ints | None
    own: Floats
    typical: Floats


@dataclass(frozen=True, repr=False)
class CloseUp:
    """`own` is the surface before registration, if there was one. Both lie about the origin.

    A deviation, at the vertices of either, is how far `own` lies outside `typical`.
    """

    place: Place
    label: str
    own: Mesh
    typical: Mesh
    deviation_mm: Floats
    typical_deviation_mm: Floats
    cuts: list[Cut]

    def __repr__(self) -> str:
        low, high = self.typical_deviation_mm.min(), self.deviation_mm.max()
        return f"<CloseUp of {self.label} in {self.place[0]}: {low:+.1f} to {high:+.1f} mm>"


def close_up(study: Study, subject: str, structure: str, phase: str = "") -> CloseUp:
    shapes = _shapes_of(study, structure, phase)
    subject = find_name(
        subject, {*study.subjects, *(i.subject for i in study.inspections)}, "subject"
    )
    place, template = (subject, shapes.structure, shapes.phase), template_of(shapes)
    fitted = shapes.of((subject,))[0].astype(float) if subject in shapes.ids else None
    own = study.originals.get(place) if study.originals else None
    if own is None and fitted is None:
        raise InputError(f"{subject} has no {shapes.name} to show.")
    own = own or Mesh(np.asarray(fitted), template.closure.faces)
    points = own.vertices.astype(float)
    if fitted is None:
        typical = template.vertices - template.vertices.mean(axis=0) + points.mean(axis=0)
    else:
        typical = placed_on(template.vertices, fitted)
    both = np.vstack([points, typical])
    middle, reach = (both.min(axis=0) + both.max(axis=0)) / 2, 0.56 * np.ptp(both, axis=0).max()
    own, usual = Mesh(points - middle, own.faces), Mesh(typical - middle, template.closure.faces)
    beyond, lacking = _outside(own, usual), _outside(usual, own)
    cuts = []
    if shapes.faces.size:
        spot = _just_inside(own, (both - middle)[np.concatenate([beyond, lacking]).argmax()])
        masks = _masks(study, place, middle)
        # Only a label map says which way up its axes are, and a heart's follow its own slices.
        names = list(_PLANES) if masks and shapes.body != "heart" else _UNNAMED
        for name, axes in zip(names, _PLANES.values(), strict=True):
            cuts.append(_cut(name, axes, spot, reach, own, usual, masks))
    return CloseUp(place, organ_label(study, *place[1:]), own, usual, beyond, -lacking, cuts)


def _shapes_of(study: Study, structure: str, phase: str) -> ShapeSet:
    return study.select([structure], [phase] if phase else [])[0]


def _just_inside(mesh: Mesh, point: Floats) -> Floats:
    """The place in the organ nearest to the point, deep enough that no plane merely grazes it."""
    nearest = np.linalg.norm(mesh.vertices - point, axis=1).argmin()
    outwards = igl.per_vertex_normals(mesh.vertices, mesh.faces.astype(np.int64))[nearest]
    area = lengths(face_vectors(mesh.vertices, mesh.faces)).sum()
    depth = enclosed_volume(mesh.vertices, mesh.faces) / area
    return mesh.vertices[nearest] - depth * np.nan_to_num(outwards)


def _outside(mesh: Mesh, other: Mesh) -> Floats:
    """How far each vertex lies outside the other surface, or outwards of its own landmark."""
    nearest, outwards = other.vertices, other.vertices - other.vertices.mean(axis=0)
    if other.faces.size:
        faces = other.faces.astype(np.int64)
        _, beneath, nearest = igl.point_mesh_squared_distance(mesh.vertices, other.vertices, faces)
        outwards = np.nan_to_num(igl.per_vertex_normals(other.vertices, faces))[faces[beneath]].sum(
            axis=1
        )
    offsets = mesh.vertices - nearest
    return np.copysign(np.linalg.norm(offsets, axis=1), (offsets * outwards).sum(axis=1))


def descriptors_within(
    found: Outliers, across: Sequence[float], up: Sequence[float]
) -> dict[str, tuple[Mesh, Floats, Ints]]:
    """The descriptors in a box of the variable space, by organ, with the organ of most first.

    Each has its typical shape about the origin, its normals, and the descriptors' sites.
    """
    joint, chosen = found.survey.coinertia, {}
    low, high = np.sort([across, up]).T
    for number, variables in zip(joint.organs, joint.variables, strict=True) if joint else ():
        organ, places = found.survey.organs[number], variables[:, list(found.axes)]
        inside = ((places >= low) & (places <= high)).all(axis=1) & places.any(axis=1)
        if inside.any():
            template = template_of(_shapes_of(found.study, organ.structure, organ.phase))
            mesh = Mesh(template.vertices - template.vertices.mean(axis=0), template.closure.faces)
            chosen[organ.label] = (
                mesh,
                outward_normals(mesh.vertices, template.closure),
                organ.sites[inside],
            )
    return dict(sorted(chosen.items(), key=lambda item: -len(item[1][2])))


def _masks(study: Study, place: Place, middle: Floats) -> list[Mask]:
    """The subject's masks at this phase, moved as the organ was, with its own last."""
    if study.masks is None or place not in study.masks.places:
        return []
    others = [p for p in study.masks.places if p != place and p[::2] == place[::2]]
    shift = np.pad(middle[:, None], ((0, 1), (3, 0)))
    masks = filter(None, map(study.masks.get, [*others, place]))
    return [replace(mask, affine=mask.affine - shift) for mask in masks]


def _cut(
    name: str,
    axes: list[int],
    spot: Floats,
    reach: float,
    own: Mesh,
    usual: Mesh,
    masks: list[Mask],
) -> Cut:
    level = spot[axes[2]]
    outlines = [section(m.vertices[:, axes] - (0, 0, level), m) for m in (own, usual)]
    if not masks:
        return Cut(name, reach, None, *outlines)
    along = (np.arange(_PIXELS) + 0.5) * 2 * reach / _PIXELS - reach
    world = np.ones((_PIXELS, _PIXELS, 4))
    world[..., axes[0]], world[..., axes[1]], world[..., axes[2]] = along, along[:, None], level
    pixels = np.zeros((_PIXELS, _PIXELS), int)
    for mask in masks:
        voxel = np.rint(world @ np.linalg.inv(mask.crop_affine)[:3].T).astype(int)
        inside = np.asarray(((voxel >= 0) & (voxel < mask.size)).all(axis=2))
        inside[inside] = mask.voxels[tuple(voxel[inside].T)]
        pixels[inside] = 2 if mask is masks[-1] else 1
    return Cut(name, reach, pixels, *outlines)

"""The slow end of an import: meshing and registering what is pending, and judging the outcome."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from analysis.data.arrays import Floats, Ints
from analysis.data.inspection import Inspection, Masks, Originals, Place, Status
from analysis.data.masks import Mask
from analysis.data.names import natural_order
from analysis.data.shapes import Mesh, ShapeSet
from analysis.errors import counted, listing
from analysis.intake.assembly import Assembly
from analysis.intake.correspondence import MIRRORED, wrong_areas
from analysis.intake.meshing import Made, make_surfaces
from analysis.intake.parallel import Runner
from analysis.intake.registration import Registered, Structure, register
from analysis.intake.spec import ImportSpec
from analysis.intake.surfacing import Surface
from analysis.methods.geometry.closure import close_surface
from analysis.methods.geometry.procrustes import generalised_procrustes
from analysis.methods.geometry.triangles import enclosed_volume, face_vectors, lengths

_LONG_ORGAN = re.compile(r"(?i)cord|aorta|sophagus|trachea|vena|vein|artery|autochthon")
_MOST_RENUMBERED, _MOST_VOLUME_ERROR = 6000, 0.25
# Shares of a structure's volume that lie apart from its main piece.
_FRAGMENTED, _TOO_FRAGMENTED = 0.05, 0.2
_POOR_TIMES_USUAL, _POOR_SHARE_OF_SIZE, _POOR_FOLDED = 3.0, 0.012, 0.03


@dataclass(frozen=True)
class Completed:
    """`left_out` are those inspections whose surface is in no set, though it could have been."""

    sets: list[ShapeSet]
    inspections: list[Inspection]
    left_out: list[Inspection]
    originals: Originals | None
    notes: list[str]
    masks: Masks | None = None


def complete(assembly: Assembly, spec: ImportSpec, runner: Runner) -> Completed:
    if not assembly.pending:
        return Completed(list(assembly.sets), [], [], None, [])
    made = make_surfaces(assembly, spec.vertices, runner)
    inspections, usable, notes = _screen(made, assembly, spec)
    meshes = {place: Mesh(own.surface.vertices, own.surface.faces) for place, own in made.items()}
    surfaces = {place: meshes[place] for place in usable}
    given, companions = _given(assembly, usable)
    structures = {
        name: Structure(found.role, found.body) for name, found in assembly.structures.items()
    }
    for (_, name, _), own in made.items():
        # The organs of one label map are in one frame, though each is later aligned alone.
        in_scan = isinstance(own.piece.content, Mask) and own.body != "heart"
        structures[name] = Structure(own.role, "scan" if in_scan else own.body)
    registered = register(
        surfaces,
        {place: max(made[place].surface.volume_ml, 1e-9) for place in usable},
        structures,
        given,
        companions,
        vertices=spec.vertices,
        hungarian=spec.hungarian,
        runner=runner,
    )
    kept = _judge(registered, inspections, made, spec)
    sets = _shape_sets(assembly, registered, kept, made)
    notes += _doubts_about_hearts(registered, made)
    left_out = [i for place, i in inspections.items() if place not in kept and not i.measured_only]
    originals = Originals.of({place: mesh for place, mesh in meshes.items() if mesh.faces.size})
    masks = {p: own.piece.content for p, own in made.items() if isinstance(own.piece.content, Mask)}
    kept_masks = Masks.of(masks) if masks else None
    return Completed(sets, list(inspections.values()), left_out, originals, notes, kept_masks)


def _by_set(places: Iterable[Place]) -> dict[tuple[str, str], list[Place]]:
    groups = defaultdict(list)
    for place in places:
        groups[place[1:]].append(place)
    return groups


def _marked(inspection: Inspection, own: Made, finding: tuple[Status, str]) -> Inspection:
    status, text = finding
    return replace(
        inspection, status=status, detail=f"{inspection.structure} in {own.piece.file} {text}"
    )


def _screen(
    made: dict[Place, Made], assembly: Assembly, spec: ImportSpec
) -> tuple[dict[Place, Inspection], list[Place], list[str]]:
    """Inspect each surface against the others of its structure, and pick those to register."""
    inspections, usable, notes = {}, [], []
    sized = {(s.structure, s.phase) for s in assembly.sets}
    for (name, phase), places in _by_set(made).items():
        surfaces = [made[place].surface for place in places]
        most = np.inf if (name, phase) in sized else len(surfaces) / 2
        is_lesion = made[places[0]].role == "lesion"
        scattered = sum(bool(s.lost_share > _TOO_FRAGMENTED) for s in surfaces) > most
        cut = sum(surface.is_cut for surface in surfaces)
        usually_cut = cut > most or (cut > 0 and bool(_LONG_ORGAN.search(name)))
        if is_lesion or scattered:
            why = "lesions share no anatomy" if is_lesion else "most subjects have it in pieces"
            notes.append(f"{name} is measured but not registered: {why}.")
        elif usually_cut:
            notes.append(
                f"{name} routinely reaches the image's edge, so it is kept where it is cut off."
            )
        areas = np.array([surface.area_cm2 for surface in surfaces])
        scales = wrong_areas(areas, _usual_area(name, phase, assembly))
        for place, surface, scale in zip(places, surfaces, scales, strict=True):
            figures = surface.source_ml, surface.area_cm2, surface.cleaned_ml
            inspection = Inspection(
                *place, "complete", "", *figures, measured_only=is_lesion or scattered
            )
            finding, is_fatal = _finding(made[place], scale, usually_cut, inspection.measured_only)
            inspections[place] = (
                _marked(inspection, made[place], finding) if finding else inspection
            )
            if not (
                inspection.measured_only
                or surface.problem
                or (is_fatal and place[0] not in spec.keep)
            ):
                usable.append(place)
    notes += [
        f"{place[1]} of {place[0]} {own.guessed}" for place, own in made.items() if own.guessed
    ]
    if cleaned := [i.cleaned_ml for i in inspections.values() if i.cleaned_ml]:
        notes.append(
            f"Specks were removed or holes filled in {counted(len(cleaned), 'mask')}: "
            f"{sum(cleaned):.3g} mL in all, and at most {max(cleaned):.3g} mL."
        )
    return inspections, usable, list(dict.fromkeys(notes))


def _usual_area(name: str, phase: str, assembly: Assembly) -> float | None:
    shapes = next((s for s in assembly.sets if (s.structure, s.phase) == (name, phase)), None)
    return (
        float(lengths(face_vectors(shapes.vertices[0], shapes.faces)).sum()) / 100
        if shapes
        else None
    )


def _finding(
    own: Made, scale: tuple[Status, str] | None, usually_cut: bool, measured_only: bool
) -> tuple[tuple[Status, str] | None, bool]:
    """What is wrong with a surface, and whether that keeps it out of shape analysis."""
    surface = own.surface
    if surface.problem:
        return ("missing", f"{surface.problem}. Check the file."), True
    cut: tuple[Status, str] | None = (
        ("cut off", "is cut off by the edge of the image.") if surface.is_cut else None
    )
    if measured_only or (cut and not usually_cut):
        return cut, bool(cut)
    if scale:
        return scale, True
    if surface.lost_share > _FRAGMENTED:
        text = f"is fragmented: {surface.lost_share:.0%} lies apart from its main piece."
        return ("fragmented", text), surface.lost_share > _TOO_FRAGMENTED
    return cut, False


def _given(assembly: Assembly, usable: list[Place]) -> tuple[dict[Place, Mesh], dict[Place, Mesh]]:
    """The templates that sets in correspondence offer, and what helps to orient a stranger."""
    needed, strangers = {place[1:] for place in usable}, {place[0] for place in usable}
    bodies = {s.body for s in assembly.sets if (s.structure, s.phase) in needed}
    sets = [shapes for shapes in assembly.sets if shapes.body in bodies and shapes.faces.size]
    everyone = [set(shapes.ids) for shapes in sets]
    given, companions = {}, {}
    for shapes in sets:
        host = max(shapes.ids, key=lambda subject: sum(subject in ids for ids in everyone))
        mean = generalised_procrustes(shapes.vertices[:100], place=shapes.of((host,))[0]).mean(
            axis=0
        )
        faces = close_surface(mean, shapes.faces).faces
        given[host, shapes.structure, shapes.phase] = Mesh(mean, faces)
        for subject in strangers.intersection(shapes.ids):
            companions[subject, shapes.structure, shapes.phase] = Mesh(
                shapes.of((subject,))[0], faces
            )
    return given, companions


def _judge(
    registered: Registered,
    inspections: dict[Place, Inspection],
    made: dict[Place, Made],
    spec: ImportSpec,
) -> set[Place]:
    """Add each fit to its inspection, and return the places that enter the study."""
    kept = set()
    for places in _by_set(registered.fits).values():
        fits = {place: fit for place in places if (fit := registered.fits[place])}
        usual = np.median([fit.distance for fit in fits.values()] or [0])
        for place in places:
            inspection, finding = inspections[place], None
            if not (fit := fits.get(place)):
                inspections[place] = _marked(
                    inspection, made[place], ("poor fit", "couldn't be registered. Check the file.")
                )
                continue
            size_mm = 10 * np.sqrt(made[place].surface.area_cm2 / (4 * np.pi))
            limit = max(_POOR_TIMES_USUAL * usual * (len(fits) > 2), _POOR_SHARE_OF_SIZE * size_mm)
            error = _volume_error(fit.vertices, registered.faces[place[1:]], made[place])
            is_fatal = place in registered.mirrored or abs(error) > _MOST_VOLUME_ERROR
            if place in registered.mirrored:
                finding = MIRRORED
            elif is_fatal:
                finding = (
                    "poor fit",
                    f"is unlike the others: its fit's volume is {error:+.0%} off.",
                )
            elif inspection.status == "complete" and (
                fit.distance > limit or fit.folded_share > _POOR_FOLDED
            ):
                finding = (
                    "poor fit",
                    f"fits poorly: {fit.distance:.2f} mm off, where {usual:.2f} mm is usual, "
                    f"with {fit.folded_share:.1%} of triangles folded.",
                )
            inspection = replace(
                inspection, fit_mm=fit.distance, folded_percent=100 * fit.folded_share
            )
            inspections[place] = (
                _marked(inspection, made[place], finding) if finding else inspection
            )
            if not is_fatal or place[0] in spec.keep:
                kept.add(place)
    return kept


def _volume_error(vertices: Floats, faces: Ints, own: Made) -> float:
    """Against a mask's own surface. A mesh may be an open sheet, whose volume means little."""
    if not isinstance(own.piece.content, Mask):
        return 0.0
    volume_ml = abs(enclosed_volume(vertices, faces)) / 1000
    return float(volume_ml / own.surface.volume_ml - 1)


def _doubts_about_hearts(registered: Registered, made: dict[Place, Made]) -> list[str]:
    roles: dict[str, set[str]] = defaultdict(set)
    for place in registered.fits:
        roles[place[0]].add(made[place].role)
    notes = []
    if lone := [i for i, own in roles.items() if "rv" not in own and own & {"lv_endo", "lv_epi"}]:
        notes.append(
            f"No RV shows where the septum is in {listing(lone)}, so the LV's turn about its long "
            "axis follows the files' axes."
        )
    if upturned := [p[0] for p in registered.upturned if isinstance(made[p].piece.content, Mask)]:
        notes.append(
            f"The hearts of {listing(sorted(set(upturned)))} point the other way from the rest. If "
            "their slices were saved in reverse order they are mirror images; reverse them back."
        )
    return notes


def _renumbered(fitted: Floats, faces: Ints, surface: Surface) -> Floats:
    """The surface's own vertices, if it is the cohort's mesh in another order; or else the fit."""
    if len(fitted) != len(surface.vertices) or len(fitted) > _MOST_RENUMBERED:
        return fitted
    from scipy.optimize import linear_sum_assignment

    order = linear_sum_assignment(cdist(fitted, surface.vertices, "sqeuclidean"))[1]
    ours, theirs = (np.unique(np.sort(own), axis=0) for own in (order[faces], surface.faces))
    return surface.vertices[order] if np.array_equal(ours, theirs) else fitted


def _shape_sets(
    assembly: Assembly, registered: Registered, kept: set[Place], made: dict[Place, Made]
) -> list[ShapeSet]:
    sets = {(shapes.structure, shapes.phase): shapes for shapes in assembly.sets}
    for key, places in _by_set(place for place in made if place in kept).items():
        vertices = {place[0]: fit.vertices for place in places if (fit := registered.fits[place])}
        faces: Ints = registered.faces[key].astype(np.int32)
        if before := sets.get(key):
            # The template was welded, so each vertex of a seam follows the one that stood for it.
            welded = close_surface(before.vertices[0], before.faces).welded
            vertices = {
                i: _renumbered(own[welded], before.faces, made[i, *key].surface)
                for i, own in vertices.items()
            }
            vertices, faces = (
                vertices | dict(zip(before.ids, before.vertices, strict=True)),
                before.faces,
            )
        ids = tuple(sorted(vertices, key=natural_order))
        stack = np.stack(
            [vertices[subject] for subject in ids], dtype=np.float32, casting="same_kind"
        )
        sets[key] = ShapeSet(*key, ids, stack, faces, made[places[0]].role, made[places[0]].body)
    return list(sets.values())

"""Registering a cohort: every subject's pose, a mean template for each structure, and the fits."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.inspection import Place
from analysis.data.roles import Role
from analysis.data.shapes import Mesh
from analysis.intake.parallel import Runner
from analysis.methods.geometry.axes import apex_and_base
from analysis.methods.geometry.closure import close_surface
from analysis.methods.geometry.procrustes import generalised_procrustes
from analysis.methods.geometry.triangles import face_vectors, lengths, taubin_smoothed, unit
from analysis.methods.registration.cloud import Cloud
from analysis.methods.registration.fit import Fit, Warpable, fit_template
from analysis.methods.registration.pose import Pose, find_pose, spun_to_match
from analysis.methods.registration.remesh import evened, remeshed

_MOST_ANCHORS, _PILOT_FITS, _DONORS_TRIED = 8, 16, 7
# A subject is mirrored if it fits this much worse than is usual, and its mirror image far better.
_UNUSUAL_MISFIT, _FAR_BETTER = 2.0, 0.4
_CANDIDATES, _ODD_REFERENCE = 5, 4.0
_FAILURES = (ValueError, IndexError, RuntimeError, ArithmeticError)


@dataclass(frozen=True)
class Structure:
    """Structures of one `frame` are in one coordinate system, and help to orient each other."""

    role: Role
    frame: str


@dataclass(frozen=True)
class Registered:
    """A fit is None where it failed. `faces` has an entry for each structure and phase."""

    fits: dict[Place, Fit | None]
    faces: dict[tuple[str, str], Ints]
    mirrored: set[Place]
    upturned: set[Place]


@dataclass(frozen=True)
class _Septum:
    """The structures whose centres say where the septum is, about the reference's long axis."""

    lv: str
    rv: str
    axis: Floats


def register(
    surfaces: Mapping[Place, Mesh],
    volumes: Mapping[Place, float],
    structures: Mapping[str, Structure],
    given: Mapping[Place, Mesh],
    companions: Mapping[Place, Mesh],
    *,
    vertices: int,
    hungarian: bool,
    runner: Runner,
) -> Registered:
    """Fit a template to each of the surfaces, which are in the order of their phases.

    `given` holds templates that exist already, each in the place of the subject whom it overlays.
    `companions` need no fit, but help to orient their subjects.
    """
    rotations, mirrored = _orient({**surfaces, **companions}, structures, given, volumes, runner)
    of_structure: dict[str, list[Place]] = defaultdict(list)
    for place in surfaces:
        of_structure[place[1]].append(place)

    def fit_all(task: str, templates: Mapping[Place, Warpable]) -> dict[Place, Fit | None]:
        calls = [
            (template, surfaces[place], rotations[place], structures[place[1]].role == "other")
            for place, template in templates.items()
        ]
        return dict(
            zip(
                templates,
                runner.map(task, partial(_fit, hungarian=hungarian), calls, 10),
                strict=True,
            )
        )

    ready = {
        place[1:]: _template(
            mesh.vertices @ rotations[place], mesh.faces, structures[place[1]].role
        )
        for place, mesh in given.items()
    }
    lacking = {
        structure: [place for place in places if place not in mirrored] or places
        for structure, places in of_structure.items()
        if any(place[1:] not in ready for place in places)
    }
    donors = [_donor(places, surfaces, volumes) for places in lacking.values()]
    calls = [
        (surfaces[place], rotations[place], vertices, structures[place[1]].role) for place in donors
    ]
    first = dict(
        zip(lacking, runner.map("Making templates", _first_template, calls, 1), strict=True)
    )
    pilots = {name: places[:: -(-len(places) // _PILOT_FITS)] for name, places in lacking.items()}
    trial = fit_all(
        "Moving templates to the mean",
        {p: first[name] for name, some in pilots.items() for p in some},
    )
    means = {
        name: _at_the_mean(first[name], [trial[p] for p in some], structures[name].role)
        for name, some in pilots.items()
    }
    templates = {
        p: ready.get(p[1:]) or means[name] for name, places in of_structure.items() for p in places
    }
    faces = {place[1:]: template.faces for place, template in templates.items()}
    axes = {
        place: rotations[place] @ axis
        for name, places in of_structure.items()
        if structures[name].role == "lv_endo"
        for axis in unit(_long_axis(templates[places[0]].vertices, faces[places[0][1:]])[None])
        for place in places
    }
    return Registered(fit_all("Registering surfaces", templates), faces, mirrored, _upturned(axes))


def _upturned(axes: Mapping[Place, Floats]) -> set[Place]:
    """Those whose long axis, in their files, runs against that of most.

    A heart is too nearly symmetric for its shape to show that its slices were reversed.
    """
    if len(axes) < 3:
        return set()
    directions = np.array(list(axes.values()))
    along = directions @ directions[(directions[:200] @ directions.T > 0.7).sum(axis=1).argmax()]
    if np.mean(along > 0.7) < 0.5:
        return set()
    return {place for place, cosine in zip(axes, along, strict=True) if cosine < -0.7}


def _orient(
    surfaces: Mapping[Place, Mesh],
    structures: Mapping[str, Structure],
    given: Mapping[Place, Mesh],
    volumes: Mapping[Place, float],
    runner: Runner,
) -> tuple[dict[Place, Floats], set[Place]]:
    """The rotation of each surface to a reference subject's orientation, and the mirrored ones."""
    everything = {**surfaces, **given}
    # A subject's later phases share the first one's pose, so that they correspond to it too.
    scans: dict[str, dict[str, dict[str, Place]]] = defaultdict(lambda: defaultdict(dict))
    for place in everything:
        scans[structures[place[1]].frame][place[0]].setdefault(place[1], place)
    calls = {}
    for frame, subjects in scans.items():
        reference = _reference(subjects.values(), everything, given, volumes)
        clouds = {name: _cloud(everything[place]) for name, place in reference.items()}
        septum = _septum({name: everything[place] for name, place in reference.items()}, structures)
        for subject, own in subjects.items():
            meshes = {name: everything[own[name]] for name in reference if name in own}
            calls[frame, subject] = meshes, clouds, septum
    poses = dict(
        zip(calls, runner.map("Orienting subjects", _pose, list(calls.values()), 5), strict=True)
    )
    usual = {
        frame: np.median([poses[frame, s].misfit for s in own]) for frame, own in scans.items()
    }
    odd = [key for key, pose in poses.items() if pose.misfit > _UNUSUAL_MISFIT * usual[key[0]]]
    images = runner.map(
        "Looking for mirror images", partial(_pose, mirror=True), [calls[key] for key in odd], 5
    )
    flipped = {
        key
        for key, image in zip(odd, images, strict=True)
        if image.misfit < _FAR_BETTER * poses[key].misfit
    }
    keys = {place: (structures[place[1]].frame, place[0]) for place in everything}
    return {p: poses[key].rotation for p, key in keys.items()}, {
        p for p in surfaces if keys[p] in flipped
    }


def _reference(
    subjects: Iterable[dict[str, Place]],
    surfaces: Mapping[Place, Mesh],
    given: Mapping[Place, Mesh],
    volumes: Mapping[Place, float],
) -> dict[str, Place]:
    """The largest structures of the most complete subject, of those the most typical in size."""
    scans = list(subjects)
    if overlaid := [own for own in scans if any(place in given for place in own.values())]:
        return max(overlaid, key=lambda own: sum(place in given for place in own.values()))
    names = dict.fromkeys(name for own in scans for name in own)
    typical = {
        name: np.median([volumes[own[name]] for own in scans if name in own]) for name in names
    }

    def rank(own: dict[str, Place]) -> tuple[int, float]:
        return -len(own), sum(abs(np.log(volumes[p] / typical[name])) for name, p in own.items())

    ranked = sorted(scans, key=rank)
    anchors = sorted(ranked[0], key=lambda name: -typical[name])[:_MOST_ANCHORS]
    candidates = [
        {name: own[name] for name in anchors} for own in ranked if own.keys() >= {*anchors}
    ]
    return _first_ordinary(candidates[:_CANDIDATES], surfaces)


def _first_ordinary(
    scans: list[dict[str, Place]], surfaces: Mapping[Place, Mesh]
) -> dict[str, Place]:
    """A reference that is mirrored, or has its sides swapped, would misplace everyone else."""
    if len(scans) < 3:
        return scans[0]
    meshes = [{name: surfaces[place] for name, place in own.items()} for own in scans]
    clouds = [{name: _cloud(mesh) for name, mesh in own.items()} for own in meshes]
    misfits = np.zeros((len(scans), len(scans)))
    for one, other in combinations(range(len(scans)), 2):
        misfits[one, other] = misfits[other, one] = _pose(meshes[one], clouds[other], None).misfit
    apart = np.quantile(misfits, 0.5, axis=1, method="lower")
    return scans[int(np.argmax(apart <= _ODD_REFERENCE * apart.min()))]


def _donor(
    places: list[Place], surfaces: Mapping[Place, Mesh], volumes: Mapping[Place, float]
) -> Place:
    """A surface near the median volume, and of those the smoothest without tunnels."""
    places = [place for place in places if place[2] == places[0][2]]
    typical = np.median([volumes[place] for place in places])
    nearest = sorted(places, key=lambda place: abs(volumes[place] - typical))[:_DONORS_TRIED]

    def roughness(place: Place) -> tuple[int, float]:
        vertices, faces = surfaces[place].vertices, surfaces[place].faces
        area = lengths(face_vectors(vertices, faces)).sum()
        return max(-4, len(faces) - 2 * len(vertices)), area**1.5 / volumes[place]

    return min(nearest, key=roughness)


def _cloud(mesh: Mesh) -> Cloud:
    return Cloud.of(mesh.vertices.astype(float), mesh.faces).thinned(500)


def _long_axis(vertices: Floats, faces: Ints) -> Floats:
    apex, base = apex_and_base(vertices, close_surface(vertices, faces))
    return vertices[base].mean(axis=0) - vertices[apex].mean(axis=0)


def _septum(meshes: dict[str, Mesh], structures: Mapping[str, Structure]) -> _Septum | None:
    by_role = {structures[name].role: name for name in meshes}
    lv, rv = by_role.get("lv_epi") or by_role.get("lv_endo"), by_role.get("rv")
    return _Septum(lv, rv, _long_axis(meshes[lv].vertices, meshes[lv].faces)) if lv and rv else None


def _pose(
    meshes: dict[str, Mesh],
    reference: dict[str, Cloud],
    septum: _Septum | None,
    mirror: bool = False,
) -> Pose:
    flip = np.diag([-1.0 if mirror else 1, 1, 1])
    try:
        clouds = {
            name: _cloud(mesh).in_frame(np.zeros(3), flip, 1) for name, mesh in meshes.items()
        }
        pose = find_pose(clouds, reference, np.eye(3))
    except _FAILURES:
        # Such as a subject with none of the reference's structures. The files' own axes then stand.
        return Pose(np.eye(3), 0.0)
    if septum is None or not {septum.lv, septum.rv} <= set(clouds):
        return pose
    pointer, goal = (own[septum.rv].centre - own[septum.lv].centre for own in (clouds, reference))
    return replace(pose, rotation=spun_to_match(pose.rotation, pointer, goal, septum.axis))


def _template(vertices: Floats, faces: Ints, role: Role) -> Warpable:
    if not role.startswith("lv_"):
        return Warpable.of(vertices, faces)
    # An LV is so nearly round that its own shape would spin it; the RV has set its turn already.
    return Warpable.of(vertices, faces, _long_axis(vertices, faces))


def _first_template(donor: Mesh, rotation: Floats, vertices: int, role: Role) -> Warpable:
    return _template(*remeshed(donor.vertices @ rotation, donor.faces, vertices), role)


def _at_the_mean(template: Warpable, fits: list[Fit | None], role: Role) -> Warpable:
    sound = [fit.vertices for fit in fits if fit]
    if len(sound) < 3:
        return template
    aligned = generalised_procrustes(np.stack(sound), remove_size=True, place=template.vertices)
    faces = template.faces
    mean = taubin_smoothed(aligned.mean(axis=0), faces, 8)
    return _template(evened(mean, faces, mean, faces), faces, role)


def _fit(
    template: Warpable, mesh: Mesh, rotation: Floats, lies_freely: bool, hungarian: bool
) -> Fit | None:
    try:
        if lies_freely:
            # Organs lie at their own angles within a body.
            own, usual = _cloud(mesh), _cloud(Mesh(template.vertices, template.faces))
            rotation = find_pose({"": own}, {"": usual}, rotation, search=False).rotation
        fit = fit_template(
            template, mesh.vertices.astype(float), mesh.faces, rotation, hungarian=hungarian
        )
    except _FAILURES:
        return None
    return fit if np.isfinite(fit.vertices).all() else None

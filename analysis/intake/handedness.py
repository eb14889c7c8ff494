"""Whether hearts are mirror images, as they are where files hold a stack's spacing but no axes.

The RV shows it: its outflow tract rises to the base in front, and its apex lies behind. So height
goes with the angle about the LV's long axis, one way in a true heart and the other in its mirror.
"""

from collections.abc import Sequence

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.roles import END_SYSTOLE
from analysis.data.shapes import Handedness, ShapeSet
from analysis.data.study import Study
from analysis.methods.geometry.axes import apex_and_base, upright_rotation
from analysis.methods.geometry.closure import close_surface
from analysis.methods.geometry.procrustes import generalised_procrustes
from analysis.methods.geometry.triangles import face_centres, face_vectors, lengths

# Real hearts' twists are 0.3 to 0.5, with an SD of about this.
_TWIST_SD = 0.15
_LEAST_TWIST, _LEAST_AGREEMENT, _SUBJECTS = 0.1, 0.8, 60


def handedness_of(study: Study) -> Handedness | None:
    """As the user stated, or the RVs show, or a scanner's axes imply; None if nothing tells."""
    if stated := next((shapes.handedness for shapes in study.shapes if shapes.handedness), None):
        return stated
    if sign := _usual_sign(study.shapes):
        return "true" if sign > 0 else "mirrored"
    return "true" if _ventricles(study.shapes) and _has_scanner_axes(study) else None


def handedness_notes(study: Study) -> list[str]:
    if not any(s.role in ("lv_endo", "lv_epi") and s.faces.size for s in study.shapes):
        return []
    found = handedness_of(study)
    if found is None:
        return [
            "Nothing shows which wall of these hearts is anterior and which inferior, so the two "
            "are called side 1 and side 2. If you know, set the handedness at import."
        ]
    why = "As was stated" if any(s.handedness for s in study.shapes) else "By their RVs' shape"
    mirrored = (
        f"{why}, the hearts in the files are mirror images. Results show them the right way "
        "round; no measurement changes."
    )
    return [mirrored] if found == "mirrored" else []


def mirror_images(cohort: Sequence[ShapeSet], newcomers: Sequence[ShapeSet]) -> set[str]:
    """Those whose hearts plainly twist against the cohort's."""
    hosts = _ventricles(cohort)
    # A contracted RV is too variable for one heart to be judged by it.
    sign = _usual_sign(cohort) if hosts and hosts[0].phase != END_SYSTOLE else 0
    return {i for i, twist in twists(cohort, newcomers).items() if sign * twist < -_TWIST_SD}


def twists(cohort: Sequence[ShapeSet], sets: Sequence[ShapeSet]) -> dict[str, float]:
    """Of some subjects of `sets`, which have the cohort's vertices. Positive in a true heart."""
    hosts, by_name = _ventricles(cohort), {shapes.name: shapes for shapes in sets}
    if not hosts or any(host.name not in by_name for host in hosts):
        return {}
    left, right = (by_name[host.name] for host in hosts)
    mean = generalised_procrustes(hosts[0].vertices[:_SUBJECTS]).mean(axis=0)
    ends = apex_and_base(mean, close_surface(mean, left.faces))
    both = sorted({*left.ids} & {*right.ids})
    ids = tuple(both[:: len(both) // _SUBJECTS + 1])
    return {
        subject: _twist(lv[ends[0]].mean(axis=0), lv[ends[1]].mean(axis=0), rv, right.faces)
        for subject, lv, rv in zip(ids, left.of(ids), right.of(ids), strict=True)
    }


def _twist(apex: Floats, base: Floats, rv: Floats, faces: Ints) -> float:
    """The correlation, over the RV's surface, of height with the angle towards the front."""
    areas, centres = lengths(face_vectors(rv, faces)), face_centres(rv, faces) - apex
    x, y, z = (centres @ upright_rotation(base - apex, areas @ centres)).T
    (of_angle, shared), (_, of_height) = np.cov(np.arctan2(-y, -x), z, aweights=areas)
    return float(shared / (np.sqrt(of_angle * of_height) or 1))


def _usual_sign(cohort: Sequence[ShapeSet]) -> int:
    """0 if the twist is slight for so few hearts, or if they disagree."""
    found = np.array(list(twists(cohort, cohort).values()))
    if not found.size:
        return 0
    sign = np.sign(found.mean())
    is_clear = abs(found.mean()) > _LEAST_TWIST + 2 * _TWIST_SD / np.sqrt(len(found))
    return int(sign) if is_clear and (np.sign(found) == sign).mean() >= _LEAST_AGREEMENT else 0


def _ventricles(sets: Sequence[ShapeSet]) -> tuple[ShapeSet, ShapeSet] | None:
    """An LV and the RV, at the first phase that has both."""
    surfaces = [shapes for shapes in sets if shapes.faces.size]
    pairs = (
        (left, right)
        for right in surfaces
        for left in surfaces
        if right.role == "rv" and left.role in ("lv_endo", "lv_epi") and left.phase == right.phase
    )
    return next(pairs, None)


def _has_scanner_axes(study: Study) -> bool:
    """Only a scanner gives oblique axes. The header's own codes are set whatever it holds."""
    if study.masks is None:
        return False
    steps = np.abs(study.masks.affines[:, :3, :3])
    is_oblique = (steps.max(axis=1) < 0.99 * np.linalg.norm(steps, axis=1)).any(axis=1)
    return bool(is_oblique.all())

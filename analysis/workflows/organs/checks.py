"""Who to review: each organ's volume, shape, discordance and position, with a reason in words."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from analysis.data.arrays import Flags, Floats
from analysis.data.inspection import Inspection, Place
from analysis.data.study import Study
from analysis.methods.geometry.procrustes import generalised_procrustes
from analysis.methods.geometry.surface import outward_normals
from analysis.methods.geometry.triangles import neighbour_average
from analysis.methods.statistics.anomaly import (
    FEWEST,
    against_partners,
    blamed,
    robust_z,
    scatter_z,
    shape_oddness,
    tempered,
)
from analysis.workflows.measure import sizes_of
from analysis.workflows.organs.position import Positions
from analysis.workflows.organs.roster import Roster, organ_label
from analysis.workflows.template import template_of

CHECKS = ("volume", "shape", "discordance", "position")
_ORDER_OF_REASONS = ("volume", "position", "shape", "discordance")
_RUNNERS_UP, _WORTH_NAMING = 20, 2.0
# What the import refused outright ranks with a score that no sound organ reaches.
_CERTAIN = 10.0
_IMPORT_FINDINGS = {
    "fragmented": "it is in pieces",
    "mirrored": "it is a mirror image",
    "wrong scale": "its size suggests a wrong unit or voxel spacing",
    "poor fit": "the template fits it poorly",
    "impossible": "its cavity or its phases are impossible",
}


@dataclass(frozen=True)
class Finding:
    """`score` is the worst of the checks' z. A finding that isn't `flagged` is a runner-up."""

    subject: str
    structure: str
    phase: str
    reason: str
    score: float
    flagged: bool
    checks: dict[str, float]

    @property
    def place(self) -> Place:
        return self.subject, self.structure, self.phase


@dataclass(frozen=True)
class _Test:
    """`z` is (subjects, organs). `words` is formatted with the organ's `amount`."""

    check: str
    z: Floats
    limit: float
    words: str
    amount: Floats | None = None

    def said(self, cell: tuple[int, ...]) -> str:
        if self.amount is None:
            return self.words
        two_digits = np.format_float_positional(self.amount[cell], 2, fractional=False, trim="-")
        return self.words.format(two_digits)


def worklist(study: Study, roster: Roster, scores: Floats, alpha: float) -> list[Finding]:
    """Worst first. `scores` (subjects, organs, 2) are standardised MCIA scores, or NaN."""

    def limit(tails: int) -> float:
        return float(-ndtri(alpha / len(CHECKS) / tails))

    inspections = {own.place: own for own in study.inspections}
    volumes = _log_volumes(roster, inspections)
    volume = _volume_test(volumes, limit(4))
    tests = [*_shape_tests(roster, limit(3)), volume]
    positions = Positions.of(study, roster, limit(1))

    def trusted() -> Flags:
        return ~np.any([test.z > test.limit for test in tests], axis=0) & ~positions.swapped

    sound = trusted()
    beside = blamed(lambda own: np.abs(against_partners(volumes, own)[1]), sound, limit(4))
    ratios = np.exp(against_partners(volumes, sound)[0])
    words = "{} times the volume that the other organs suggest"
    tests.append(_Test("volume", beside, limit(4), words, ratios))
    placed = blamed(positions.z, trusted(), limit(1))
    tests.append(_Test("position", np.fmax(placed, _CERTAIN * positions.swapped), limit(1), ""))
    discord = blamed(lambda own: _discordance(scores, own), trusted(), limit(1))
    tests.append(
        _Test("discordance", discord, limit(1), "it is out of keeping with the other organs")
    )

    # Measured from each test's own limit, so that the flagged all rank above the rest.
    margins = np.nan_to_num([test.z - test.limit + limit(1) for test in tests], nan=-np.inf)
    worst, refused = margins.max(axis=0), _refused(roster, inspections, positions.swapped)
    for cell, (score, _) in refused.items():
        worst[cell] = max(worst[cell], score or limit(1) + 0.01)
    order = np.argsort(-worst, axis=None, kind="stable")[: (worst > limit(1)).sum() + _RUNNERS_UP]
    findings = []
    for cell in zip(*np.unravel_index(order[worst.ravel()[order] > 1], worst.shape), strict=True):
        checks: dict[str, float] = {}
        for test, margin in zip(tests, margins[:, *cell].tolist(), strict=True):
            if margin > checks.get(test.check, -np.inf):
                checks[test.check] = margin
        failed = [
            t
            for t, z in zip(tests, margins[:, *cell], strict=True)
            # An odd volume explains what else is odd, so it is named even below its limit.
            if z >= min(limit(1), worst[cell]) or (t is volume and t.z[cell] > _WORTH_NAMING)
        ]
        reasons = {"import": refused[cell][1]} if cell in refused else {}
        for test in sorted(failed, key=lambda test: _ORDER_OF_REASONS.index(test.check)):
            reasons.setdefault(test.check, test.said(cell) or positions.words(*cell))
        if positions.swapped[cell]:
            # All else that is odd about it follows from that.
            reasons = {"position": reasons["position"]}
        shapes = roster.sets[cell[1]]
        label = organ_label(study, shapes.structure, shapes.phase)
        findings.append(
            Finding(
                roster.subjects[cell[0]],
                shapes.structure,
                shapes.phase,
                f"{label}: {'; '.join(reasons.values())}",
                float(worst[cell]),
                bool(worst[cell] > limit(1)),
                checks,
            )
        )
    return findings


def _log_volumes(roster: Roster, inspections: dict[Place, Inspection]) -> Floats:
    """As measured before registration. Landmarks have the cube of their centroid size."""
    volumes = np.full((len(roster.subjects), len(roster.sets)), np.nan)
    for organ, (shapes, rows) in enumerate(zip(roster.sets, roster.rows, strict=True)):
        places = [(subject, shapes.structure, shapes.phase) for subject in shapes.ids]
        source = [inspections[p].volume_ml if p in inspections else None for p in places]
        own = np.array(source, float)
        if np.isnan(own).any():
            sizes = sizes_of(shapes.vertices, template_of(shapes))
            own = np.where(np.isnan(own), np.fmax(np.abs(sizes.volume_ml), 0), own)
            own = own if shapes.faces.size else sizes.length_cm**3
        volumes[rows, organ] = own
        # A mask that was too broken to register still has a volume.
        for row, subject in enumerate(roster.subjects):
            found = inspections.get((subject, shapes.structure, shapes.phase))
            if found and found.status == "fragmented" and found.volume_ml:
                volumes[row, organ] = found.volume_ml
        known = np.flatnonzero(np.isfinite(volumes[:, organ]))
        logs = np.log(np.maximum(volumes[known, organ], 1e-12))
        volumes[known, organ] = roster.adjusted(logs, known)
    return volumes


def _volume_test(volumes: Floats, limit: float) -> _Test:
    z = np.column_stack([tempered(robust_z(own, 0.01), 2) for own in volumes.T])
    ratios = np.exp(volumes - np.nanmedian(volumes, axis=0))
    return _Test("volume", np.abs(z), limit, "{} times the usual volume", ratios)


def _shape_tests(roster: Roster, limit: float) -> list[_Test]:
    found = np.full((5, len(roster.subjects), len(roster.sets)), np.nan)
    for organ, (shapes, rows) in enumerate(zip(roster.sets, roster.rows, strict=True)):
        if len(rows) >= FEWEST:
            template = template_of(shapes)
            aligned = generalised_procrustes(shapes.vertices, place=template.vertices)
            normals = outward_normals(template.vertices, template.closure)
            average = neighbour_average(template.closure.faces, len(normals))
            oddness = shape_oddness(roster.adjusted(aligned, rows), normals, average, limit)
            found[:, rows, organ] = list(vars(oddness).values())
    along, across, across_mm, bulge, bulge_mm = found
    return [
        _Test("shape", bulge, limit, "it stands out by {} mm in one place", bulge_mm),
        _Test("shape", across, limit, "its shape is {} mm from any usual one", across_mm),
        _Test("shape", along, limit, "its shape is an extreme of the usual variation"),
    ]


def _discordance(scores: Floats, trusted: Flags) -> Floats:
    """Each organ's scores less the mean of the subject's others, as a chi-square over two axes."""
    usable = (trusted & np.isfinite(scores[..., 0]))[..., None]
    own = np.where(usable, scores, 0)
    others = usable.sum(axis=1, keepdims=True) - usable
    means = (own.sum(axis=1, keepdims=True) - own) / np.where(others, others, np.nan)
    apart = (scores - means) / np.sqrt(1 + 1 / np.maximum(others, 1))
    return np.column_stack(
        [tempered(scatter_z(one, 0.05), tail=0.05) for one in apart.transpose(1, 0, 2)]
    )


def _refused(
    roster: Roster, inspections: dict[Place, Inspection], swapped: Flags
) -> dict[tuple[int, int], tuple[float, str]]:
    """What the import found, with no score where it only warned."""
    found = {}
    for organ, shapes in enumerate(roster.sets):
        kept = set(shapes.ids)
        for row, subject in enumerate(roster.subjects):
            own = inspections.get((subject, shapes.structure, shapes.phase))
            # Swapped sides make a whole scan look mirrored; the position check names the pair.
            if (
                own
                and own.status in _IMPORT_FINDINGS
                and not (own.status == "mirrored" and swapped[row].any())
            ):
                words = _IMPORT_FINDINGS[own.status]
                if own.status == "fragmented":
                    words += f", and {own.detail.rpartition(': ')[2].rstrip('.')}"
                found[row, organ] = _CERTAIN * (subject not in kept), words
    return found

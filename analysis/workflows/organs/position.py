"""Where each organ lies among a subject's others, which alone can show swapped sides."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints
from analysis.data.study import Study
from analysis.methods.statistics.anomaly import FEWEST, scatter_z, tempered
from analysis.workflows.organs.roster import Roster

_NEAREST, _LEAST_SPREAD_MM = 6, 0.5
_WAYS = (("left", "right"), ("back", "forward"), ("down", "up"))


@dataclass(frozen=True)
class Positions:
    """An organ is compared with its nearest others, in the axes of the files.

    Attributes
    ----------
    twins : (subjects, organs)
        The organ that this one has changed places with, or -1.
    pair_z : (subjects, organs, partners)
        How odd the organ's box is, seen from each partner's centroid.
    shifts : (subjects, organs, 2, 3)
        How far the low and the high corner of its box lie from their usual places, in mm.
    anatomical
        The axes are known to be RAS, as those of label maps are.
    """

    labels: list[str]
    twins: Ints
    partners: Ints
    pair_z: Floats
    shifts: Floats
    anatomical: bool

    @classmethod
    def of(cls, study: Study, roster: Roster, limit: float) -> "Positions":
        places = _places(study, roster)
        count = len(places)
        bodies = np.array([shapes.body for shapes in roster.sets])
        apart = _usual_distances(places[:, :, 0])
        # The parts of one body are checked by their shapes, and may lie at any angle in a file.
        apart[bodies[:, None] == bodies] = np.inf
        twins = _undo_swaps(places, apart)
        partners = np.argsort(apart, axis=1, kind="stable")[:, :_NEAREST]
        pair_z = np.full((count, *partners.shape), np.nan)
        shifts = np.full((count, *partners.shape, 2, 3), np.nan)
        for (own, rank), other in np.ndenumerate(partners):
            if np.isfinite(apart[own, other]):
                box = places[:, own, 1:] - places[:, other, :1]
                pair_z[:, own, rank] = scatter_z(box.reshape(count, -1), _LEAST_SPREAD_MM)
                shifts[:, own, rank] = box - np.nanmedian(box, axis=0)
        usual = _lower_median(np.moveaxis(shifts, 2, -1))
        return cls(roster.labels, twins, partners, pair_z, usual, study.masks is not None)

    @property
    def swapped(self) -> Flags:
        return self.twins >= 0

    def z(self, trusted: Flags) -> Floats:
        z = _lower_median(np.where(trusted[:, self.partners], self.pair_z, np.nan))
        return np.column_stack([tempered(own, tail=0.05) for own in z.T])

    def words(self, row: int, organ: int) -> str:
        if (twin := self.twins[row, organ]) >= 0:
            return f"it has changed places with {self.labels[twin]}"
        shifts = np.nan_to_num(self.shifts[row, organ])
        end, axis = np.unravel_index(np.abs(shifts).argmax(), shifts.shape)
        far, other = shifts[end, axis], shifts[1 - end, axis]
        ways = _WAYS[axis] if self.anatomical else [f"along {sign}{'xyz'[axis]}" for sign in "-+"]
        if far * other > far**2 / 2:
            return f"it lies {abs(far + other) / 2:.0f} mm further {ways[int(far > 0)]} than usual"
        if (far > 0) == end:
            return f"it reaches {abs(far):.0f} mm further {ways[end]} than usual"
        return f"it reaches {abs(far):.0f} mm less far {ways[end]} than usual"


def _places(study: Study, roster: Roster) -> Floats:
    """The centroid and the box's two corners (subjects, organs, 3, 3), before any registration."""
    places = np.full((len(roster.subjects), len(roster.sets), 3, 3), np.nan)
    status = {own.place: own.status for own in study.inspections}
    for organ, shapes in enumerate(roster.sets):
        kept = dict(zip(shapes.ids, shapes.vertices, strict=True))
        for row, subject in enumerate(roster.subjects):
            place = subject, shapes.structure, shapes.phase
            original = study.originals.get(place) if study.originals else None
            points = original.vertices if original else kept.get(subject)
            # The surface of an organ in pieces is only the largest of them.
            is_part = status.get(place) == "fragmented" or (
                status.get(place) == "cut off" and subject not in kept
            )
            if points is not None and not is_part:
                along = np.ascontiguousarray(points.T)
                places[row, organ] = along.mean(axis=1), along.min(axis=1), along.max(axis=1)
    return places


def _usual_distances(centroids: Floats) -> Floats:
    apart = np.full((centroids.shape[1],) * 2, np.inf)
    for one, other in combinations(range(len(apart)), 2):
        offsets = centroids[:, one] - centroids[:, other]
        if len(offsets := offsets[np.isfinite(offsets[:, 0])]) >= FEWEST:
            apart[one, other] = apart[other, one] = np.linalg.norm(np.median(offsets, axis=0))
    return apart


def _undo_swaps(places: Floats, apart: Floats) -> Ints:
    """Put back the pairs whose offset is the reverse of the usual one, and say which they were."""
    twins = np.full(places.shape[:2], -1)
    misfit = np.zeros((*twins.shape, twins.shape[1]))
    for one, other in zip(
        *np.nonzero(np.isfinite(np.triu(apart, 1)) & (np.triu(apart, 1) > 0)), strict=True
    ):
        offsets = places[:, one, 0] - places[:, other, 0]
        usual = np.nanmedian(offsets, axis=0)
        as_given, turned = (np.linalg.norm(own - usual, axis=1) for own in (offsets, -offsets))
        # Only organs that keep well apart can be seen to have changed places.
        if np.nanmedian(as_given) < apart[one, other] / 3:
            misfit[:, one, other] = np.where(turned < as_given / 3, as_given, 0)
    for row in np.flatnonzero(misfit.any(axis=(1, 2))):
        while misfit[row].any():
            pair = list(np.unravel_index(misfit[row].argmax(), apart.shape))
            twins[row, pair], places[row, pair] = pair[::-1], places[row, pair[::-1]]
            misfit[row, pair] = misfit[row][:, pair] = 0
    return twins


def _lower_median(values: Floats) -> Floats:
    """Along the last axis, of the values that aren't NaN."""
    middle = (np.isfinite(values).sum(axis=-1, keepdims=True) - 1) // 2
    return np.take_along_axis(np.sort(values, axis=-1), middle, axis=-1)[..., 0]

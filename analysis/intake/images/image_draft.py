"""The images of an import: which mask goes with which, and the features that they give."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.features import SLICE_NOTE, FeatureSet, Slice, Slices
from analysis.data.masks import Mask
from analysis.data.names import find_name, words
from analysis.data.progress import Progress
from analysis.data.roles import END_DIASTOLE, END_SYSTOLE, VENTRICULAR
from analysis.data.study import Exclusion
from analysis.errors import InputError, counted, listing
from analysis.intake.assembly import Found, is_copy, phase_order, structures_of
from analysis.intake.images.finding import ImageReading, images_of
from analysis.intake.images.slicing import (
    SIMULATED_READINGS,
    Sitting,
    measure,
    placement,
    with_pixels,
)
from analysis.intake.pairing import Names
from analysis.intake.parallel import WORTH_WORKERS_S, Runner
from analysis.intake.pieces import Piece, split_into_pieces, with_ed_and_es
from analysis.intake.repeats import reading_numbers, without_reader
from analysis.intake.roster import Roster, namings_of
from analysis.intake.spec import ImportSpec, SliceRule
from analysis.intake.tables import Sheet
from analysis.methods.texture.extraction import FEATURE_NAMES, feature_sets

FEATURE_COUNT = len(FEATURE_NAMES)
_SECONDS_A_MASK, _VOXELS_A_SECOND, _UNEQUAL_PIXELS = 0.006, 5e7, 1.1


@dataclass(frozen=True)
class Extracted:
    sets: tuple[FeatureSet, ...]
    slices: Slices | None
    excluded: list[Exclusion]
    notes: list[str]


class ImageDraft(Roster):
    noun = "mask"

    def __init__(
        self,
        found: ImageReading,
        sheets: Sequence[Sheet],
        labels: dict[int, str],
        spec: ImportSpec,
        beside_shapes: bool,
    ) -> None:
        super().__init__(sheets, spec)
        self.found, self.labels, self._beside_shapes = found, labels, beside_shapes
        self._extracted: Extracted | None = None

    @cached_property
    def namings(self) -> list[Names]:
        return namings_of(self.found.masks, self.spec, by_readers=True)

    @cached_property
    def structures(self) -> dict[str, Found]:
        entries, spec = self.found.masks.entries, self.spec
        masks = {key: entry.shape for key, entry in entries.items() if key in self.accepted}
        pieces = list(split_into_pieces(masks, self.names, spec, self.labels))
        if self._beside_shapes:
            # A correction may be meant for a structure that only the shapes have.
            known = [words(piece.name.structure) for piece in pieces]
            rename = {old: new for old, new in spec.rename.items() if words(old) in known}
            known += map(words, rename.values())
            roles = {name: role for name, role in spec.roles.items() if words(name) in known}
            spec = replace(spec, rename=rename, roles=roles)
        return structures_of(pieces, spec)

    @cached_property
    def _guide(self) -> str:
        """The region that shows how far the left ventricle reaches."""
        by_role = {found.role: name for name, found in self.structures.items()}
        return next((by_role[role] for role in VENTRICULAR if role in by_role), "")

    @cached_property
    def pieces(self) -> list[Piece]:
        """In a series of frames, the one with the smallest left ventricle is called ES."""
        pieces = [piece for found in self.structures.values() for piece in found.pieces]
        pieces = with_ed_and_es(pieces, self._guide)
        frames: dict[str, dict[str, float]] = defaultdict(dict)
        for piece in pieces:
            if piece.name.structure == self._guide and isinstance(piece.content, Mask):
                frames[piece.name.subject][piece.name.phase] = piece.content.volume_ml
        smallest = {
            (subject, min(own, key=own.__getitem__))
            for subject, own in frames.items()
            if len(own) > 2
            and all(phase.lower().startswith("fr") or phase.isdecimal() for phase in own)
        }
        return [
            replace(p, name=p.name._replace(phase=END_SYSTOLE)) if p.name[::2] in smallest else p
            for p in pieces
        ]

    @cached_property
    def phases(self) -> list[str]:
        return sorted({piece.name.phase for piece in self.pieces}, key=phase_order)

    @cached_property
    def phase(self) -> str:
        if self.spec.phase:
            return find_name(self.spec.phase, filter(None, self.phases), "phase")
        counts = Counter(piece.name.phase for piece in self.pieces)
        usual = [phase for phase in self.phases if counts[phase] >= max(counts.values()) / 2]
        return END_SYSTOLE if END_SYSTOLE in usual else next(iter(usual), "")

    @property
    def _at_phase(self) -> str:
        return f" at {self.phase}" if self.phase else ""

    @cached_property
    def is_heart(self) -> bool:
        return bool(self._guide or {END_DIASTOLE, END_SYSTOLE} & set(self.phases))

    @property
    def rule(self) -> SliceRule:
        return self.spec.slice or ("middle" if self.is_heart else "largest")

    @cached_property
    def _plan(self) -> tuple[list[Sitting], list[Exclusion]]:
        found, entries = self.found, self.found.masks.entries
        images = images_of(entries, self.pairing.names, [*found.images, *found.problems])
        excluded = [
            Exclusion(self.names[f].subject, why) for f, why in found.masks.problems.items()
        ]
        placed: dict[tuple[str, str, str], list[tuple[Piece, str]]] = defaultdict(list)
        for piece in (piece for piece in self.pieces if piece.name.phase == self.phase):
            try:
                image = self._image_of(piece, images[piece.file])
            except InputError as problem:
                excluded.append(Exclusion(piece.name.subject, str(problem)))
            else:
                placed[*piece.name[:2], without_reader(piece.file)[1]].append((piece, image))
        for key, ((first, _), *copies) in list(placed.items()):
            if not all(is_copy(first.content, copy.content) for copy, _ in copies):
                files = listing(piece.file for piece, _ in placed.pop(key))
                why = f"{files} differ but are named as one mask. End a repeat's name in _reader2."
                excluded.append(Exclusion(key[0], why))
        numbers = reading_numbers([k[:2] for k in placed], [k[2] for k in placed])
        sittings: dict[tuple[str, str, int], Sitting] = {}
        for ((piece, image), *_), reading in zip(placed.values(), numbers, strict=True):
            subject, frame = piece.name.subject, entries[piece.file].frame or 0
            new = Sitting(subject, image, found.images[image], frame, {}, self._guide)
            if isinstance(mask := piece.content, Mask):
                sitting = sittings.setdefault((subject, image, frame), new)
                sitting.masks[piece.name.structure, reading] = mask
        settled = {key[0] for key in sittings} | {out.subject for out in excluded}
        excluded += [
            Exclusion(
                name.subject, f"It has no mask{self._at_phase}, or an empty one, so no texture."
            )
            for name in self.accepted.values()
            if name.subject not in settled
        ]
        return list(sittings.values()), list(dict.fromkeys(excluded))

    def _image_of(self, piece: Piece, candidates: list[str]) -> str:
        """The one image that a mask fits."""
        frame, fitting = self.found.masks.entries[piece.file].frame, []
        problem = f"{piece.file} has no image of the same name. Add it, or correct the names."
        for name in candidates:
            image = self.found.images.get(name)
            if image is None or not isinstance(piece.content, Mask):
                problem = self.found.problems[name]
            elif image.shape[3] > 1 if frame is None else image.shape[3] <= frame:
                problem = f"{piece.file} and {name} differ in their frames. Save the one frame."
            else:
                try:
                    placement(piece.content, image)
                    fitting.append(name)
                except InputError as misfit:
                    problem = f"{piece.file} {misfit}, {name}. Export it on that image's grid."
        if len(fitting) > 1:
            problem = f"{piece.file} fits {listing(fitting, 3)}. Keep one image for each mask."
        if len(fitting) != 1:
            raise InputError(problem)
        return fitting[0]

    @property
    def sittings(self) -> list[Sitting]:
        if not self._plan[0] and (self.spec.extract or not self._beside_shapes):
            reasons = [out.reason for out in (*self.excluded, *self.join.refused)]
            raise InputError(f"No image can be used. {reasons[0]}")
        return self._plan[0]

    @property
    def excluded(self) -> list[Exclusion]:
        return self._plan[1]

    @cached_property
    def is_simulated(self) -> bool:
        """Whether perturbed masks must stand in for a second reader."""
        return all(reading == 1 for own in self.sittings for _, reading in own.masks)

    @cached_property
    def readings(self) -> dict[tuple[str, int], int]:
        """The number of subjects with a mask, by region and reading."""
        counts = Counter(key for own in self.sittings for key in own.masks)
        repeats = SIMULATED_READINGS if self.is_simulated else ()
        return counts | Counter(
            {(r, n): count for (r, _), count in counts.items() for n in repeats}
        )

    @cached_property
    def notes(self) -> list[str]:
        if not self.sittings:
            return ["No image fits its mask, so no texture is taken."]
        which = "mid-ventricular" if self._guide and self.rule == "middle" else self.rule
        notes = [f"{SLICE_NOTE}the {which} slice{self._at_phase}."]
        if self.is_simulated:
            notes.append(
                "There is no second reader's mask, so readings 2 and 3 are simulated by moving "
                "each outline about half a pixel."
            )
        return notes

    def extract(self, progress: Progress) -> Extracted:
        """The slow step. It reads the images once, so they needn't outlast the first call."""
        self._extracted = self._extracted or self._extract(progress)
        return self._extracted

    def _extract(self, progress: Progress) -> Extracted:
        voxels = sum(int(np.prod(own.image.shape)) for own in self.sittings)
        seconds = _SECONDS_A_MASK * sum(self.readings.values()) + voxels / _VOXELS_A_SECOND
        calls = [(own, self.rule, self.is_simulated) for own in self.sittings]
        runner = Runner(progress, parallel=seconds > WORTH_WORKERS_S)
        values: dict[tuple[str, str, int], Floats] = {}
        slices: dict[tuple[str, str], Slice] = {}
        excluded = []
        results = runner.map("Measuring texture", measure, calls, 5, with_pixels)
        for sitting, found in zip(self.sittings, results, strict=True):
            values |= {(sitting.subject, *key): own for key, own in found.values.items()}
            slices |= {(sitting.subject, region): own for region, own in found.slices.items()}
            excluded += [Exclusion(sitting.subject, why) for why in found.problems]
        if not slices:
            if excluded and (self.spec.extract or not self._beside_shapes):
                raise InputError(f"No image can be used. {excluded[0].reason}")
            return Extracted((), None, excluded, [])
        notes = []
        sizes = [float(np.sqrt(np.prod(own.spacing))) for own in slices.values()]
        if max(sizes) > _UNEQUAL_PIXELS * min(sizes):
            notes.append(
                f"Pixels measure {min(sizes):.2g} to {max(sizes):.2g} mm and are not resampled. "
                "Texture depends on their size, so check that it doesn't differ by group."
            )
        if thin := [key for key in slices if np.isnan(values[*key, 1]).any()]:
            notes.append(
                "Some features are missing for "
                f"{counted(len(thin), 'small, thin or flat region')}: "
                f"{listing((f'{region} of {subject}' for subject, region in thin), 3)}."
            )
        return Extracted(
            feature_sets(values, self.is_simulated), Slices.of(slices), excluded, notes
        )

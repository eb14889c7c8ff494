"""The shapes of an import, from the files' contents to sets in correspondence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.data.masks import LabelMap
from analysis.data.names import find_name, natural_order
from analysis.data.progress import Progress
from analysis.data.shapes import Mesh
from analysis.data.study import Exclusion, Study
from analysis.errors import InputError, counted, listing
from analysis.intake.assembly import Assembly, assemble, phase_order
from analysis.intake.completion import complete
from analysis.intake.formats import Shape
from analysis.intake.handedness import handedness_notes
from analysis.intake.hearts import end_phases, without_impossible
from analysis.intake.labels import PRESET_TITLES
from analysis.intake.pairing import Names
from analysis.intake.parallel import WORTH_WORKERS_S, Runner
from analysis.intake.pieces import Piece, split_into_pieces
from analysis.intake.reading import Reading
from analysis.intake.roster import Roster, namings_of
from analysis.intake.short_axis import heart_preset
from analysis.intake.spec import ImportSpec
from analysis.intake.tables import Sheet

_SECONDS_A_PIECE = 0.07
_MAPS_TRIED = 5


def _in_space(shape: Shape, space: str) -> Shape:
    if isinstance(shape, LabelMap) or shape.space in ("", space):
        return shape
    return replace(shape, vertices=shape.vertices * np.array([-1, -1, 1], "f4"), space=space)


class ShapeDraft(Roster):
    noun = "shape"

    def __init__(
        self, reading: Reading, sheets: Sequence[Sheet], labels: dict[int, str], spec: ImportSpec
    ) -> None:
        """`labels` are the label names that came with the files."""
        super().__init__(sheets, spec)
        self.reading, self.labels = reading, labels

    @cached_property
    def namings(self) -> list[Names]:
        return namings_of(self.reading, self.spec)

    @property
    def subjects(self) -> set[str]:
        pending = {piece.name.subject for piece in self.assembly.pending}
        return pending.union(*(shapes.ids for shapes in self.assembly.sets))

    @cached_property
    def pieces(self) -> list[Piece]:
        shapes = {k: e.shape for k, e in self.reading.entries.items() if k in self.accepted}
        if not shapes:
            reasons = [*self.reading.problems.values(), *(e.reason for e in self.join.refused)]
            raise InputError(f"No shape can be used. {reasons[0]}")
        shapes = {key: _in_space(shape, self._space) for key, shape in shapes.items()}
        return list(split_into_pieces(shapes, self.names, self.spec, self.labels))

    @cached_property
    def _space(self) -> str:
        """Label maps are read into RAS, so the meshes that come with them go there too."""
        entries = self.reading.entries.values()
        return "RAS" if any(isinstance(entry.shape, LabelMap) for entry in entries) else "LPS"

    @cached_property
    def assembly(self) -> Assembly:
        for subject in self.spec.keep:
            find_name(
                subject, dict.fromkeys(name.subject for name in self.names.values()), "subject"
            )
        return assemble(self.pieces, self.spec)

    @property
    def labelled_meshes(self) -> bool:
        return any(
            getattr(e.shape, "face_labels", None) is not None for e in self.reading.entries.values()
        )

    @property
    def is_split(self) -> bool:
        entries = self.reading.entries
        return self.labelled_meshes and any(
            isinstance(p.content, Mesh)
            and p.content.face_labels is None
            and getattr(entries[p.file].shape, "face_labels", None) is not None
            for p in self.pieces
        )

    @cached_property
    def excluded(self) -> list[Exclusion]:
        """Who and what is left out, as far as is known before any registration."""
        joined, with_pieces = self.join, {piece.file for piece in self.pieces}
        settled = {e.subject for e in joined.refused} | {
            piece.name.subject for piece in self.pieces
        }
        empty = {
            self.names[key].subject: key for key in self.reading.entries if key not in with_pieces
        }
        return [
            *(Exclusion(self.names[p].subject, why) for p, why in self.reading.problems.items()),
            *(
                Exclusion(s, f"{key} is an empty mask.")
                for s, key in empty.items()
                if s not in settled
            ),
            *(Exclusion(out.subject, out.detail) for out in self.assembly.left_out),
        ]

    @cached_property
    def notes(self) -> list[str]:
        notes = []
        if images := self.reading.images:
            notes.append(
                f"Passed over {counted(len(images), 'image')} beside the shapes: "
                f"{listing(images, 2)}."
            )
        if self.labelled_meshes and not self.is_split and self.spec.split_parts is None:
            notes.append(
                "The meshes have labelled regions and were kept whole. "
                "Split the parts if each is a structure."
            )
        structures = self.assembly.structures.items()
        numbered = sorted(
            (label, name) for name, found in structures if (label := found.pieces[0].label)
        )
        if len({label for label, _ in numbered}) > 1:
            notes.append(
                f"Labels: {listing((f'{label} is {name}' for label, name in numbered), 12)}."
            )
        return [*notes, *self._space_notes(), *self._suggestions(), *self.assembly.notes]

    def _space_notes(self) -> list[str]:
        spaces = [
            entry.shape.space
            for entry in self.reading.entries.values()
            if isinstance(entry.shape, Mesh) and entry.shape.faces.size
        ]
        if not (turned := sum(space not in ("", self._space) for space in spaces)):
            return []
        note = f"Turned {counted(turned, 'file')} to {self._space}, by the SPACE tag in each."
        if untagged := spaces.count(""):
            note += f" Those without a tag ({untagged:,}) are taken to be in {self._space} already."
        return [note]

    def _suggestions(self) -> list[str]:
        if set(self.assembly.structures) != {"label_1", "label_2", "label_3"}:
            return []
        shapes = (entry.shape for entry in self.reading.entries.values())
        maps = islice((shape for shape in shapes if isinstance(shape, LabelMap)), _MAPS_TRIED)
        presets = Counter(heart_preset(own.masks) for own in maps)
        return [
            f"Labels 1, 2 and 3 look like a heart's, with 2 around the LV's cavity. For clinical "
            f"measurements, set the label names to {PRESET_TITLES[preset]}, "
            f"which is the preset {preset}."
            for preset, count in presets.items()
            if preset and count > presets.total() / 2
        ]

    def finish(self, progress: Progress, checkpoints: Path | None) -> Study:
        """Mesh and register what needs it. The study's table is left empty."""
        assembly, notes = self.assembly, []
        parallel = len(assembly.pending) * _SECONDS_A_PIECE > WORTH_WORKERS_S
        done = complete(assembly, self.spec, Runner(progress, checkpoints, parallel))
        sets, left_out, inspections = done.sets, done.left_out, done.inspections
        if assembly.pending:
            sets, impossible = without_impossible(sets, self.spec.keep)
            left_out, inspections = left_out + impossible, inspections + impossible
        if not sets:
            cause = left_out[0].detail if left_out else done.notes[0]
            raise InputError(f"No shape can be analysed. {cause}")
        if ends := end_phases(sets):
            notes.append("ED and ES are each subject's frames of largest and smallest LV volume.")
        sets = sorted(
            [*ends, *sets], key=lambda s: (phase_order(s.phase), natural_order(s.structure))
        )
        latest = {own.place: own for own in (*assembly.left_out, *inspections)}
        study = Study(
            pd.DataFrame(),
            tuple(sets),
            tuple(Exclusion(out.subject, out.detail) for out in left_out),
            (),
            tuple(latest.values()),
            done.originals,
            masks=done.masks,
        )
        if self.spec.handedness:
            study = study.with_handedness(self.spec.handedness)
        notes += handedness_notes(study)
        for name, subjects in study.missing.items():
            notes.append(
                f"{name} is missing in {counted(len(subjects), 'subject')}: {listing(subjects)}."
            )
        if poor := [i for i in done.inspections if i.status == "poor fit" and i.fit_mm]:
            worst = sorted(poor, key=lambda inspection: -(inspection.fit_mm or 0))
            notes.append(
                f"Poor fits, worst first: {listing(dict.fromkeys(i.subject for i in worst))}."
            )
        labels = {own.pieces[0].label: name for name, own in assembly.structures.items()}
        named = {
            label: name
            for label, name in labels.items()
            if label and len(labels) == len(assembly.structures)
        }
        return replace(study, notes=(*notes, *done.notes), labels=self.spec.labels | named)

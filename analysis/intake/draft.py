"""An import, step by step. The dashboard shows each step for correction; the command takes all."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from analysis.data.body_size import with_body_size
from analysis.data.columns import COLUMN_TYPES, column_type, typed_table
from analysis.data.names import find_name, natural_order, tidy
from analysis.data.progress import Progress, unreported
from analysis.data.study import Exclusion, Study
from analysis.errors import InputError, counted, listing
from analysis.intake.assembly import Assembly, assemble, phase_order
from analysis.intake.completion import complete
from analysis.intake.hearts import end_phases, without_impossible
from analysis.intake.join import Join, join
from analysis.intake.labels import label_names, names_among
from analysis.intake.landmark_tables import without_coordinates
from analysis.intake.naming import UNNAMED, FileName, candidate_names, names_by_pattern
from analysis.intake.pairing import Pairing, best_pairing
from analysis.intake.parallel import WORTH_WORKERS_S, Runner
from analysis.intake.path_words import phase_name
from analysis.intake.pieces import Piece, split_into_pieces
from analysis.intake.reading import Entry, Reading, read_all
from analysis.intake.sources import SourceFile, list_files
from analysis.intake.spec import ImportSpec
from analysis.intake.tables import Sheet, read_sheets, sheets_among

Location = str | PathLike[str]
_SECONDS_A_PIECE = 0.07


class Draft:
    """Each step is computed when first asked for, and can raise an InputError."""

    def __init__(
        self, reading: Reading, sheets: Sequence[Sheet], labels: dict[int, str], spec: ImportSpec
    ) -> None:
        """`labels` are the label names that came with the files."""
        self.reading, self.labels, self.spec = reading, labels, spec
        self.all_sheets = [kept for sheet in sheets if (kept := without_coordinates(sheet))]

    @cached_property
    def sheets(self) -> list[Sheet]:
        """The tables that could hold the subjects."""
        sheets = list(self.all_sheets)
        if self.spec.table:
            file = find_name(self.spec.table, dict.fromkeys(s.file for s in sheets), "table")
            sheets = [sheet for sheet in sheets if sheet.file == file]
        if self.spec.sheet:
            name = find_name(self.spec.sheet, [s.name for s in sheets if s.name], "sheet")
            sheets = [sheet for sheet in sheets if sheet.name == name]
        return sheets

    @cached_property
    def namings(self) -> list[dict[str, FileName]]:
        """The ways to name each shape, and each file that gave none."""
        pattern, entries = self.spec.pattern, self.reading.entries
        files = [
            *dict.fromkeys(e.file for e in entries.values() if not e.subject),
            *self.reading.problems,
        ]
        readings = (
            [names_by_pattern(files, pattern)]
            if pattern
            else candidate_names(files)
            if files
            else [[]]
        )
        lists = {entry.file for entry in entries.values() if entry.subject}
        corrected = {
            key: FileName(tidy(subject), tidy(structure) or UNNAMED, phase_name(tidy(phase)))
            for key, (subject, structure, phase) in self.spec.names.items()
            if (key in entries or key in self.reading.problems) and tidy(subject)
        }

        def named(entry: Entry, of_file: dict[str, FileName]) -> FileName:
            if entry.subject:
                return FileName(
                    entry.subject, Path(entry.file).stem if len(lists) > 1 else UNNAMED, ""
                )
            name = of_file[entry.file]
            return name if entry.frame is None else name._replace(phase=f"frame{entry.frame:02d}")

        namings = []
        for names in dict.fromkeys(map(tuple, readings)):
            of_file = dict(zip(files, names, strict=True))
            of_entries = {key: named(entry, of_file) for key, entry in entries.items()}
            namings.append(
                of_entries | {file: of_file[file] for file in self.reading.problems} | corrected
            )
        return namings

    @cached_property
    def pairing(self) -> Pairing:
        return best_pairing(self.namings, self.sheets, self.spec)

    @cached_property
    def join(self) -> Join:
        pairing = self.pairing
        subject_of = {path: name.subject for path, name in pairing.names.items()}
        if pairing.sheet is None:
            same = {subject: subject for subject in subject_of.values()}
            return Join(pd.DataFrame(), same, tuple(same), (), (), ())
        return join(pairing.sheet.cells, pairing.id_column, subject_of)

    @cached_property
    def names(self) -> dict[str, FileName]:
        final = self.join.final_ids
        return {
            p: name._replace(subject=final[name.subject]) for p, name in self.pairing.names.items()
        }

    @cached_property
    def table(self) -> tuple[pd.DataFrame, list[str]]:
        types = {
            name: find_name(kind, COLUMN_TYPES, "column type")
            for name, kind in self.spec.types.items()
        }
        typed, notes = typed_table(self.join.cells, types)
        typed, size_notes = with_body_size(typed)
        return typed, [*notes, *size_notes]

    @cached_property
    def pieces(self) -> list[Piece]:
        refused = {exclusion.subject for exclusion in self.join.refused}
        shapes = {
            k: e.shape
            for k, e in self.reading.entries.items()
            if self.names[k].subject not in refused
        }
        if not shapes:
            reasons = [*self.reading.problems.values(), *(e.reason for e in self.join.refused)]
            raise InputError(f"No shape can be used. {reasons[0]}")
        return list(split_into_pieces(shapes, self.names, self.spec, self.labels))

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
            p.content is not entries[p.file].shape for p in self.pieces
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
            *joined.refused,
            *(
                Exclusion(row, "It has a row in the table, but no shape.")
                for row in joined.row_only
            ),
        ]

    @cached_property
    def notes(self) -> list[str]:
        joined, sheet, notes = self.join, self.pairing.sheet, []
        if sheet is None:
            notes.append("There is no subject table, so shapes can be measured but not compared.")
        elif joined.shape_only:
            who = counted(len(joined.shape_only), "subject")
            notes.append(
                f"The table has no row for {who}, who can be measured but not compared: "
                f"{listing(joined.shape_only, 20)}."
            )
        if sheet and len(self.sheets) > 1:
            notes.append(f"Of several tables, {sheet.title} was used.")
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
        return [*notes, *joined.notes, *self.table[1], *self.assembly.notes]

    def finish(self, progress: Progress = unreported, checkpoints: Path | None = None) -> Study:
        """Mesh and register what needs it. With `checkpoints`, a second try resumes the first."""
        assembly, excluded, notes = self.assembly, list(self.excluded), list(self.notes)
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
        # Shapes that were lost matter more than rows that never had one.
        excluded = [*(Exclusion(out.subject, out.detail) for out in left_out), *excluded]
        latest = {own.place: own for own in (*assembly.left_out, *inspections)}
        study = Study(
            self.table[0],
            tuple(sets),
            tuple(dict.fromkeys(excluded)),
            (),
            tuple(latest.values()),
            done.originals,
            masks=done.masks,
        )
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

    def summary(self, study: Study) -> dict[str, Any]:
        """What was imported, as plain data, as the command's --json gives it."""
        return {
            "subjects": list(study.subjects),
            "structures": [*study.structures, *study.measured_only],
            "phases": list(study.phases),
            "roles": {shapes.structure: shapes.role for shapes in study.shapes},
            "unit": self.assembly.unit,
            "columns": {name: column_type(study.table[name]) for name in study.table.columns},
            "join": {
                "id_column": self.pairing.id_column or None,
                "matched": len(self.join.cells),
                "shape_only": list(self.join.shape_only),
                "row_only": list(self.join.row_only),
            },
            "missing": study.missing,
            "excluded": [dict(vars(exclusion)) for exclusion in study.excluded],
            "notes": list(study.notes),
        }


def read_draft(
    sources: Iterable[Location],
    table: Location | None,
    spec: ImportSpec,
    progress: Progress = unreported,
) -> Draft:
    """Read files where they lie. They are never changed."""
    paths = list(map(Path, sources))
    with TemporaryDirectory(prefix="cohortshape-") as scratch:
        files = list_files(paths, Path(scratch))
        # Tables come first, so that a bad one is reported before the wait.
        if table is None:
            sheets = sheets_among(files)
        else:
            sheets = read_sheets(SourceFile(Path(table).name, Path(table)))
            spec = replace(spec, table=Path(table).name)
        labels = {} if spec.labels else names_among([file.path for file in files], paths)
        return Draft(read_all(files, progress), sheets, labels, spec)


def read_study(
    sources: Location | Iterable[Location],
    table: Location | None = None,
    spec: ImportSpec | None = None,
    *,
    labels: Location | Mapping[int, str] | None = None,
) -> Study:
    """Read a cohort from a folder, a ZIP or files of meshes, label maps or landmarks.

    Without `table`, one that lies among the shapes is used. `labels` is a preset, a JSON file or
    a mapping of number to name. See the study's `excluded` and `notes` for what was left out or
    assumed.
    """
    paths = [sources] if isinstance(sources, str | PathLike) else sources
    spec = spec or ImportSpec()
    if labels is not None:
        spec = replace(
            spec, labels=dict(labels) if isinstance(labels, Mapping) else label_names(Path(labels))
        )
    return read_draft(paths, table, spec).finish()

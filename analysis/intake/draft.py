"""An import, step by step. The dashboard shows each step for correction; the command takes all."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from analysis.data.body_size import with_body_size
from analysis.data.columns import COLUMN_TYPES, column_type, typed_table
from analysis.data.names import find_name, tidy
from analysis.data.progress import Progress, unreported
from analysis.data.study import Exclusion, Study
from analysis.errors import InputError, counted, listing
from analysis.intake.assembly import Assembly, assemble
from analysis.intake.join import Join, id_columns, join, match_count
from analysis.intake.naming import UNNAMED, FileName, candidate_names, names_by_pattern
from analysis.intake.path_words import phase_name
from analysis.intake.reading import Reading, mesh_files, read_meshes
from analysis.intake.sources import SourceFile, list_files
from analysis.intake.spec import ImportSpec
from analysis.intake.tables import Sheet, read_sheets, sheets_among

Location = str | PathLike[str]


@dataclass(frozen=True)
class Pairing:
    """The reading of the paths and the table column that agree best."""

    names: dict[str, FileName]
    sheet: Sheet | None
    id_column: str
    matches: int


class Draft:
    """Each step is computed when first asked for, and can raise an InputError."""

    def __init__(self, reading: Reading, sheets: Sequence[Sheet], spec: ImportSpec) -> None:
        self.reading, self.all_sheets, self.spec = reading, sheets, spec
        self.paths = [*reading.meshes, *reading.problems]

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
        pattern = self.spec.pattern
        readings = (
            [names_by_pattern(self.paths, pattern)] if pattern else candidate_names(self.paths)
        )
        corrected = {
            path: FileName(tidy(subject), tidy(structure) or UNNAMED, phase_name(tidy(phase)))
            for path, (subject, structure, phase) in self.spec.names.items()
            if path in self.paths and tidy(subject)
        }
        distinct = dict.fromkeys(map(tuple, readings))
        return [dict(zip(self.paths, names, strict=True)) | corrected for names in distinct]

    @cached_property
    def pairing(self) -> Pairing:
        best = Pairing(self.namings[0], None, "", 0)
        # Of tables that match equally, the widest is most likely the subjects' own.
        for sheet in sorted(self.sheets, key=lambda sheet: -sheet.cells.shape[1]):
            for column in self._id_columns(sheet):
                for names in self.namings:
                    subject_of = {path: name.subject for path, name in names.items()}
                    matches = match_count(sheet.cells, column, subject_of)
                    # A less likely reading must match clearly more, not one stray row more.
                    if matches > best.matches * (1 if names is best.names else 1.2):
                        best = Pairing(names, sheet, column, matches)
                    if matches == len(names):
                        return best
        tables = [s for s in self.sheets if self.spec.table or not s.may_be_prose]
        if tables and not best.matches:
            column = next(iter(self._id_columns(tables[0])), tables[0].cells.columns[0])
            subjects = dict.fromkeys(name.subject for name in best.names.values())
            raise InputError(
                f"No id in {tables[0].title} matches a mesh. Its column {column} holds "
                f"{listing(filter(None, tables[0].cells[column]), 3) or 'nothing'}, "
                f"but the files name {listing(subjects, 3)}. "
                "Choose the column of ids, or correct the names."
            )
        return best

    def _id_columns(self, sheet: Sheet) -> list[str]:
        if len(self.sheets) > 1:
            with suppress(InputError):
                return id_columns(sheet.cells, self.spec.id_column)
            return []
        return id_columns(sheet.cells, self.spec.id_column)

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
    def assembly(self) -> Assembly:
        refused = {exclusion.subject for exclusion in self.join.refused}
        meshes = {
            p: m for p, m in self.reading.meshes.items() if self.names[p].subject not in refused
        }
        if not meshes:
            reasons = [*self.reading.problems.values(), *(e.reason for e in self.join.refused)]
            raise InputError(f"No mesh can be used. {reasons[0]}")
        return assemble(meshes, self.names, self.spec)

    @cached_property
    def study(self) -> Study:
        joined, sheet = self.join, self.pairing.sheet
        (table, table_notes), assembly = self.table, self.assembly
        excluded = (
            *(Exclusion(self.names[p].subject, why) for p, why in self.reading.problems.items()),
            *assembly.excluded,
            *joined.refused,
            *(Exclusion(row, "It has a row in the table, but no mesh.") for row in joined.row_only),
        )
        notes = []
        if sheet is None:
            notes.append("There is no subject table, so shapes can be measured but not compared.")
        elif joined.shape_only:
            notes.append(
                f"The table has no row for {counted(len(joined.shape_only), 'subject')}, "
                "who can be "
                f"measured but not compared: {listing(joined.shape_only, 20)}."
            )
        if sheet and len(self.sheets) > 1:
            notes.append(f"Of several tables, {sheet.title} was used.")
        notes += [*joined.notes, *table_notes, *assembly.notes]
        return Study(table, assembly.sets, excluded, tuple(notes))

    def to_dict(self) -> dict[str, Any]:
        """What was imported, as plain data, as the command's --json gives it."""
        study = self.study
        return {
            "subjects": list(study.subjects),
            "structures": list(study.structures),
            "phases": list(study.phases),
            "roles": {shapes.structure: shapes.role for shapes in study.shapes},
            "unit": self.assembly.unit,
            "columns": {name: column_type(study.table[name]) for name in study.table.columns},
            "join": {
                "matched": len(self.join.cells),
                "shape_only": list(self.join.shape_only),
                "row_only": list(self.join.row_only),
            },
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
    with TemporaryDirectory(prefix="cohortshape-") as scratch:
        files = list_files(map(Path, sources), Path(scratch))
        meshes = mesh_files(files)
        # Tables come first, so that a bad one is reported before the wait.
        if table is None:
            sheets = sheets_among(files)
        else:
            sheets = read_sheets(SourceFile(Path(table).name, Path(table)))
            spec = replace(spec, table=Path(table).name)
        return Draft(read_meshes(meshes, progress), sheets, spec)


def read_study(
    sources: Location | Iterable[Location],
    table: Location | None = None,
    spec: ImportSpec | None = None,
) -> Study:
    """Read a cohort from a folder, a ZIP or files of meshes in correspondence.

    Without `table`, one that lies among the meshes is used. See the study's `excluded` and `notes`
    for what was left out or assumed.
    """
    paths = [sources] if isinstance(sources, str | PathLike) else sources
    return read_draft(paths, table, spec or ImportSpec()).study

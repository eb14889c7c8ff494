"""Who is who: the subjects that a cohort's files name, and their rows in the table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from analysis.data.names import find_name, tidy
from analysis.intake.join import Join, join
from analysis.intake.naming import UNNAMED, FileName, candidate_names, names_by_pattern
from analysis.intake.pairing import Names, Pairing, best_pairing
from analysis.intake.path_words import phase_name
from analysis.intake.reading import Entry, Reading
from analysis.intake.repeats import without_reader
from analysis.intake.spec import ImportSpec
from analysis.intake.tables import Sheet


class Roster(ABC):
    """Each step is computed when first asked for, and can raise an InputError."""

    noun: str

    def __init__(self, sheets: Sequence[Sheet], spec: ImportSpec) -> None:
        self.all_sheets, self.spec = sheets, spec

    @cached_property
    @abstractmethod
    def namings(self) -> list[Names]:
        """The ways to name what the files hold, likeliest first."""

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
    def pairing(self) -> Pairing:
        return best_pairing(self.namings, self.sheets, self.spec, self.noun)

    @cached_property
    def join(self) -> Join:
        pairing = self.pairing
        subject_of = {path: name.subject for path, name in pairing.names.items()}
        if pairing.sheet is None:
            same = {subject: subject for subject in subject_of.values()}
            return Join(pd.DataFrame(), same, {}, tuple(same), (), (), ())
        return join(pairing.sheet.cells, pairing.id_column, subject_of)

    @cached_property
    def names(self) -> dict[str, FileName]:
        final = self.join.final_ids
        return {
            p: name._replace(subject=final[name.subject]) for p, name in self.pairing.names.items()
        }

    @cached_property
    def accepted(self) -> Names:
        """The names, less those of subjects whose rows can't be trusted."""
        refused = {exclusion.subject for exclusion in self.join.refused}
        return {key: name for key, name in self.names.items() if name.subject not in refused}


def namings_of(reading: Reading, spec: ImportSpec, by_readers: bool = False) -> list[Names]:
    """The ways to name each shape, and each file that gave none.

    With `by_readers`, words such as reader2 are no part of any name.
    """
    entries = reading.entries
    files = [*dict.fromkeys(e.file for e in entries.values() if not e.subject), *reading.problems]
    path_of = {file: without_reader(file)[0] if by_readers else file for file in files}
    paths = list(dict.fromkeys(path_of.values()))
    if spec.pattern:
        readings = [names_by_pattern(paths, spec.pattern)]
    else:
        readings = candidate_names(paths) if paths else [[]]
    lists = {entry.file for entry in entries.values() if entry.subject}
    corrected = {
        key: FileName(tidy(subject), tidy(structure) or UNNAMED, phase_name(tidy(phase)))
        for key, (subject, structure, phase) in spec.names.items()
        if (key in entries or key in reading.problems) and tidy(subject)
    }

    def named(entry: Entry, of_file: dict[str, FileName]) -> FileName:
        if entry.subject:
            return FileName(entry.subject, Path(entry.file).stem if len(lists) > 1 else UNNAMED, "")
        name = of_file[entry.file]
        return name if entry.frame is None else name._replace(phase=f"frame{entry.frame:02d}")

    namings = []
    for names in dict.fromkeys(map(tuple, readings)):
        of_path = dict(zip(paths, names, strict=True))
        of_file = {file: of_path[path] for file, path in path_of.items()}
        of_entries = {key: named(entry, of_file) for key, entry in entries.items()}
        namings.append(of_entries | {file: of_file[file] for file in reading.problems} | corrected)
    return namings

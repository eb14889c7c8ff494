"""Choosing the table, its column of ids and the reading of the paths that agree best."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from analysis.errors import InputError, listing
from analysis.intake.join import id_columns, is_row_counter, match_count, match_ids
from analysis.intake.naming import FileName
from analysis.intake.spec import ImportSpec
from analysis.intake.tables import Sheet

Names = dict[str, FileName]


@dataclass(frozen=True)
class Pairing:
    names: Names
    sheet: Sheet | None = None
    id_column: str = ""
    matches: int = 0

    @property
    def subjects(self) -> dict[str, str]:
        return {path: name.subject for path, name in self.names.items()}


def best_pairing(
    namings: list[Names], sheets: Sequence[Sheet], spec: ImportSpec, noun: str
) -> Pairing:
    best = Pairing(namings[0])
    # Of tables that match equally, the widest is most likely the subjects' own.
    for sheet in sorted(sheets, key=lambda sheet: -sheet.cells.shape[1]):
        columns = _id_columns(sheet, spec, is_alone=len(sheets) == 1)
        for names in namings:
            if best.matches < len(names):
                found = _best_column(Pairing(names, sheet), sheet, columns)
                # A less likely reading must match clearly more, not one stray row more.
                if found.matches > best.matches * (1 if names is best.names else 1.2):
                    best = found
    tables = [sheet for sheet in sheets if spec.table or not sheet.may_be_prose]
    if tables and not best.matches:
        cells = tables[0].cells
        column = next(iter(_id_columns(tables[0], spec, is_alone=False)), cells.columns[0])
        raise InputError(
            f"No id in {tables[0].title} matches a {noun}. Its column {column} holds "
            f"{listing(filter(None, cells[column]), 3) or 'nothing'}, but the files name "
            f"{listing(dict.fromkeys(best.subjects.values()), 3)}. "
            "Choose the column of ids, or correct the names."
        )
    return best


def _id_columns(sheet: Sheet, spec: ImportSpec, is_alone: bool) -> list[str]:
    # Among several tables, one without the chosen column just isn't the one.
    with suppress(*[] if is_alone else [InputError]):
        return id_columns(sheet.cells, spec.id_column)
    return []


def _best_column(pairing: Pairing, sheet: Sheet, columns: list[str]) -> Pairing:
    cells, subjects = sheet.cells, pairing.subjects
    counts = {column: match_count(cells, column, subjects) for column in columns}
    rivals = [column for column, count in counts.items() if count > 0.8 * max(counts.values())]
    rivals = [column for column in rivals if not is_row_counter(cells[column])] or rivals
    if not rivals:
        return pairing
    best = max(rivals, key=counts.__getitem__)

    def rows(column: str) -> Iterator[str | None]:
        return map(match_ids(cells[column].tolist(), subjects)[0].get, cells[column])

    for other in (column for column in rivals if column != best):
        if any(a and b and a != b for a, b in zip(rows(best), rows(other), strict=True)):
            raise InputError(
                f"Both {best} and {other} in {sheet.title} match the files' names, but give them "
                "different rows. Choose the column of ids."
            )
    return Pairing(pairing.names, sheet, best, counts[best])

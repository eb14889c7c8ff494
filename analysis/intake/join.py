"""Matching a table's rows to subjects by id: never by position, and never by substring."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from analysis.data.columns import is_missing
from analysis.data.names import find_name, folded, words
from analysis.data.numbers import is_number
from analysis.data.study import Exclusion
from analysis.errors import listing
from analysis.intake.path_words import PROCESSING_WORD, without_suffix

_ID_WORD = re.compile(
    r"\w*id|subj(ect)?s?|patients?|participants?|case|file(name)?|name|code|mrn|specimen|sample|mesh|proband"
)
_COUNTER_NAME = re.compile(r"|n|no|nr|num|number|row|index|column 1|(record|row) ?(id|no|number)")


@dataclass(frozen=True)
class Join:
    """
    Attributes
    ----------
    cells
        The matched rows, indexed by each subject's final id.
    final_ids
        A subject's name in the paths -> its id in the study.
    lines
        A final id -> the number of its row in the file.
    refused
        Subjects whose rows contradict each other or could be another subject's.
    """

    cells: pd.DataFrame
    final_ids: dict[str, str]
    lines: dict[str, int]
    shape_only: tuple[str, ...]
    row_only: tuple[str, ...]
    refused: tuple[Exclusion, ...]
    notes: tuple[str, ...]


def id_columns(cells: pd.DataFrame, chosen: str | None) -> list[str]:
    """The columns that could name the subjects, those with an id's name first."""
    if chosen:
        return [find_name(chosen, cells.columns, "column")]

    named = [name for name in cells.columns if _is_named_as_id(cells[name])]
    distinct = [name for name in cells.columns if cells[name].nunique() > len(cells) / 2]
    return list(dict.fromkeys([*named, *distinct]))


def is_row_counter(column: pd.Series) -> bool:
    """Whether a column only numbers the rows, which matches numbered files by position."""
    counts = column.tolist() in ([str(n + start) for n in range(len(column))] for start in (0, 1))
    return counts and bool(_COUNTER_NAME.fullmatch(" ".join(words(str(column.name)))))


def match_count(cells: pd.DataFrame, id_column: str, subject_of_file: Mapping[str, str]) -> int:
    """How well a column fits one reading of the paths: about the number of files with a row."""
    ids = cells[id_column].tolist()
    matched, ambiguous = match_ids(ids, subject_of_file)
    found = {*matched.values(), *(subject for fits in ambiguous.values() for subject in fits)}
    count = sum(subject in found for subject in subject_of_file.values())
    if len(matched) > len(found):
        # Different rows for one subject suggest that the paths were read wrongly.
        rows = cells.assign(**{id_column: cells[id_column].map(matched)}).dropna()
        count = count * len(found) // max(len(found), len(rows.drop_duplicates()))
    # Ages or scores can match a few numbered files by chance, but not nearly all of them.
    by_chance = not _is_named_as_id(cells[id_column]) and count < 0.8 * len(subject_of_file)
    return 0 if by_chance and all(map(is_number, matched)) else count


def _is_named_as_id(column: pd.Series) -> bool:
    named = [word for word in words(str(column.name)) if word not in ("no", "nr", "number")]
    last_word = "".join(named[-1:])
    return bool(_ID_WORD.fullmatch(last_word)) and column.nunique() > min(2, len(column) - 1)


def match_ids(
    ids: Iterable[str], subject_of_file: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each table id's subject, and the ids that fit several subjects or share one with another id.

    Exact spellings are matched first. Looser ones apply only to what is still unmatched.
    """
    by_file: dict[str, set[str]] = defaultdict(set)
    for path, subject in subject_of_file.items():
        by_file[folded(_stem(path))].add(subject)
    rest = [i for i in dict.fromkeys(ids) if i]
    subjects = set(subject_of_file.values())
    matched = {i: i for i in rest if i in subjects}
    matched |= {
        i: min(by_file[k]) for i in rest if len(by_file.get(k := folded(_stem(i)), ())) == 1
    }
    ambiguous: dict[str, list[str]] = {}
    for of_id, of_subject in _looser_keys(rest, subjects):
        rest = [i for i in rest if i not in matched and i not in ambiguous]
        claims, owners = (
            _grouped(rest, of_id),
            _grouped(subjects - set(matched.values()), of_subject),
        )
        for key in claims.keys() & owners.keys():
            if len(claims[key]) == len(owners[key]) == 1:
                matched[claims[key][0]] = owners[key][0]
            else:
                ambiguous |= dict.fromkeys(claims[key], sorted(owners[key]))
    return matched, ambiguous


def join(cells: pd.DataFrame, id_column: str, subject_of_file: Mapping[str, str]) -> Join:
    ids = cells[id_column]
    matched, ambiguous = match_ids(ids, subject_of_file)
    values = cells.drop(columns=id_column)
    notes = []
    if blank := list(ids.index[ids.map(is_missing) & ~ids.isin(matched)]):
        notes.append(f"Rows without an id in {id_column} were passed over: {listing(blank)}.")
    refused = {
        subject: f"The table's id {i} could mean {' or '.join(subjects)}, or is written in several "
        "ways. Write each id as in the file names."
        for i, subjects in ambiguous.items()
        for subject in subjects
    }
    lines_of: dict[str, list[int]] = defaultdict(list)
    for line, written in zip(ids.index, ids.tolist(), strict=True):
        if written in matched:
            lines_of[matched[written]].append(line)
    repeated = [subject for subject, lines in lines_of.items() if len(lines) > 1]
    for subject in repeated:
        if len(values.loc[lines_of[subject]].drop_duplicates()) > 1:
            refused[subject] = (
                f"Rows {listing(lines_of.pop(subject))} of the table have this id, "
                "with different values. Keep one."
            )
    if agreeing := [subject for subject in repeated if subject in lines_of]:
        notes.append(f"Identical rows were counted once for {listing(agreeing)}.")

    written_as = ids.to_dict()
    final = {
        subject: _final_id(subject, written_as[lines[0]]) for subject, lines in lines_of.items()
    }
    subjects = list(dict.fromkeys(subject_of_file.values()))
    final = {subject: final.get(subject, subject) for subject in subjects}
    if len(set(final.values())) < len(final):
        final = {subject: subject for subject in subjects}
    rows = values.loc[[lines[0] for lines in lines_of.values()]]
    return Join(
        cells=rows.set_axis([final[subject] for subject in lines_of]),
        final_ids=final,
        lines={final[subject]: lines[0] for subject, lines in lines_of.items()},
        shape_only=tuple(s for s in subjects if s not in lines_of and s not in refused),
        row_only=tuple(
            i for i in ids.drop(blank).unique() if i not in matched and i not in ambiguous
        ),
        refused=tuple(Exclusion(*item) for item in refused.items()),
        notes=tuple(notes),
    )


def _final_id(subject: str, written: str) -> str:
    """The table's id, to join results on, but in the files' case and with the zeros Excel drops."""
    written = _stem(written)
    if written.casefold() == subject.casefold():
        return subject
    if written.isdecimal() and len(digits := re.findall(r"\d+", subject)) == 1:
        return digits[0]
    return written if _runs(written) == _runs(subject) or subject.isdecimal() else subject


def _stem(name: str) -> str:
    stem = without_suffix(name)
    return name if stem == name else re.split(r"[/\\]", stem)[-1]


@lru_cache(maxsize=2**16)
def _runs(name: str) -> tuple[str, ...]:
    """Letters and numbers apart, so that "S_01" and "s1" are equal."""
    kept = [
        w for w in re.findall(r"[^\W_]+", folded(_stem(name))) if not PROCESSING_WORD.fullmatch(w)
    ]
    runs = re.findall(r"\d+|[^\d ]+", " ".join(kept))
    return tuple(run.lstrip("0") or "0" for run in runs)


_Key = Callable[[str], object]


def _looser_keys(ids: Sequence[str], subjects: set[str]) -> list[tuple[_Key, _Key]]:
    keys: list[tuple[_Key, _Key]] = [(folded, folded), (_runs, _runs)]
    # A prefix that all of one side's ids share, as in sub-007, tells nobody apart.
    for side, names in enumerate((ids, subjects)):
        prefixes = {runs[:-1] for name in names if (runs := _runs(name)) and runs[-1].isdecimal()}
        if len(prefixes) == 1:
            prefix = prefixes.pop()

            def prefixed(name: str, prefix: tuple[str, ...] = prefix) -> tuple[str, ...]:
                return (*prefix, *_runs(name))

            keys.append((prefixed, _runs) if side else (_runs, prefixed))
    return keys


def _grouped(names: Iterable[str], key: _Key) -> dict[object, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups

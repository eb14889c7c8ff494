"""Telling repeat readings apart by their names, and putting them in order."""

import re
from collections import defaultdict
from collections.abc import Sequence

from analysis.data.names import folded, natural_order

READER_WORD = "read(er|ing)|rater|observer|obs|annotator|expert|rep(eat|licate|etition)?"
_READER = re.compile(
    rf"[ _.-]?(?<![A-Za-z])(?i:{READER_WORD})(?P<who>[ _-]?(\d+|[A-Z])|[_-][a-z])(?![^\W_])"
)
_DATE = r"(19|20)\d\d-?[01]\d-?[0-3]\d([_T -]?\d{4,6})?"
_REPEATED_ID = re.compile(
    rf"(?i)(?P<subject>.+?)[ _.-](?P<reading>{_DATE}|(re-?)?test|({READER_WORD}|scan)[ _-]?\d+)"
)
_LATER = re.compile(r"re-?(test|scan|peat|read)\w*|second\w*|third\w*")
_MOST_SCANS, _USUAL_SHARE = 6, 0.8


def without_reader(path: str) -> tuple[str, str]:
    """The path s1_gt_reader2.nii as s1_gt.nii and "2". Most paths name no reader."""
    found = list(_READER.finditer(path))
    reader = " ".join(dict.fromkeys(folded(own["who"]).lstrip(" _-0") or "0" for own in found))
    return "/".join(filter(None, _READER.sub("", path).split("/"))), reader


def subjects_and_scans(ids: Sequence[str]) -> list[tuple[str, str]] | None:
    """Ids such as patient_date_time taken apart, if that shows subjects who were read again."""
    found = [_REPEATED_ID.fullmatch(written) for written in ids]
    parts = [(own["subject"], own["reading"]) for own in found if own]
    subjects, scans = len({subject for subject, _ in parts}), len(set(parts))
    if len(parts) < _USUAL_SHARE * len(ids) or not 1 < subjects < scans <= _MOST_SCANS * subjects:
        return None
    # One stray id or footnote must not turn everyone else's repeats into subjects.
    pairs = zip(found, ids, strict=True)
    return [(own["subject"], own["reading"]) if own else (written, "") for own, written in pairs]


def reading_numbers(owners: Sequence[object], labels: Sequence[str]) -> list[int]:
    """Number each owner's readings from 1. A reader who recurs keeps one number throughout."""

    def in_order(names: set[str]) -> list[str]:
        return sorted(names, key=lambda n: (bool(_LATER.fullmatch(folded(n))), natural_order(n)))

    held = defaultdict(set)
    for owner, label in zip(owners, labels, strict=True):
        held[owner].add(label)
    # Dates, unlike readers, are more than any one subject has.
    most = max(map(len, held.values()), default=0)
    everyones = in_order(set(labels)) if len(set(labels)) <= most else None
    numbers = {}
    for owner, own in held.items():
        first, *later = order = in_order(own)
        # Whoever lacks the main reading would be lost to the analysis, so their next stands in.
        numbers[owner] = {first: 1} | {n: (everyones or order).index(n) + 1 for n in later}
    return [numbers[owner][label] for owner, label in zip(owners, labels, strict=True)]


def without_repeats(paths: Sequence[str]) -> list[str]:
    """Of paths that differ only in their reader, the main reader's."""
    split = [without_reader(path) for path in paths]
    numbers = reading_numbers([own for own, _ in split], [reader for _, reader in split])
    return [path for path, number in zip(paths, numbers, strict=True) if number == 1]

"""Working out each file's subject, structure and phase from its path.

Words of anatomy and of phases are recognised. What remains names the subject, unless part of it
recurs across subjects: then that part is a structure or, if it is a number, a frame.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from analysis.errors import InputError, listing
from analysis.intake.path_words import (
    NEARLY_ALL,
    ParsedPath,
    Word,
    enclosing_name,
    parse_paths,
    phase_name,
    without_suffix,
)

UNNAMED = "shape"
_SUBJECT_PREFIX = re.compile(r"(?i)(patient|pat|pt|p|subject|subj|sub|s|case|id)\W?_?\d")
_GROUP_WORD = re.compile(r"(?i)controls?|ctrl|ctl|hc|healthy|normal|patients?|cases?")
_COUNTED_ORGAN = re.compile(r"(?i)(^|_)(ribs?|vertebrae?|dis[ck]|tooth|segment|lobe)(_|$)")
_MOST_ID_WORDS = 5


class FileName(NamedTuple):
    subject: str
    structure: str
    phase: str


class _Likelihood(IntEnum):
    """What the words beside a would-be id look like, likeliest first."""

    FACTOR = auto()
    COMMON_ENDING = auto()
    NOTHING = auto()
    REMARKS = auto()
    REST_OF_THE_ID = auto()


Words = tuple[Word, ...]


def names_by_pattern(paths: Sequence[str], pattern: str) -> list[FileName]:
    fields = re.findall(r"\{(\w*)\}", pattern)
    if "subject" not in fields or set(fields) - set(FileName._fields):
        raise InputError(
            f"The pattern '{pattern}' must hold {{subject}}, and may hold {{structure}} and "
            "{phase}, as in {subject}/{structure}_{phase}."
        )
    expression = ""
    for piece in re.split(r"(\{\w+\}|\*)", without_suffix(pattern)):
        name = piece[1:-1]
        if piece == "*" or name not in fields:
            expression += "[^/]*?" if piece == "*" else re.escape(piece)
        elif f"<{name}>" in expression:
            expression += f"(?P={name})"
        else:
            # Structures are the names that tend to hold separators, so they take what is spare.
            expression += f"(?P<{name}>[^/]+{'' if name == 'structure' else '?'})"
    matches = [re.search(f"(?:^|/){expression}$", without_suffix(path)) for path in paths]
    if misfits := [path for path, match in zip(paths, matches, strict=True) if not match]:
        raise InputError(f"The pattern '{pattern}' doesn't fit {listing(misfits, 3)}. Change it.")
    found = [match.groupdict() for match in matches if match]
    return [
        FileName(f["subject"], f.get("structure", UNNAMED), phase_name(f.get("phase", "")))
        for f in found
    ]


def candidate_names(paths: Sequence[str]) -> list[list[FileName]]:
    """The ways to read the paths, likeliest first. A table's ids can then choose among them."""
    parsed, fallback = parse_paths(paths), enclosing_name(paths[0])
    anything_unknown = any(path.unknown for path in parsed)
    readings = [
        _read(parsed, ids, fallback)
        for ids in dict.fromkeys(_possible_ids(parsed))
        if not anything_unknown or sum(map(bool, ids)) >= NEARLY_ALL * len(paths)
    ]
    readings = readings or [_read(parsed, tuple(path.unknown for path in parsed), fallback)]
    return [names for _, names in sorted(readings, key=lambda reading: reading[0])]


def _possible_ids(paths: list[ParsedPath]) -> Iterator[tuple[Words, ...]]:
    """Each way to pick the subject's words: the file's name, an end of it, a folder's, or all."""

    def at(depth: int) -> tuple[Words, ...]:
        return tuple(tuple(w for w in path.unknown if w.depth == depth) for path in paths)

    yield (in_file := at(0))
    for count in range(1, _MOST_ID_WORDS + 1):
        yield tuple(own[:count] for own in in_file)
        yield tuple(own[-count:] for own in in_file)
    yield from map(at, sorted({word.depth for path in paths for word in path.unknown}))
    yield tuple(path.unknown for path in paths)


def _read(
    paths: list[ParsedPath], ids: tuple[Words, ...], fallback: str
) -> tuple[_Likelihood, list[FileName]]:
    subjects = [_joined(own) or fallback for own in ids]
    beside = [
        tuple(word for word in path.unknown if all(word.text != part.text for part in own))
        for path, own in zip(paths, ids, strict=True)
    ]
    if _is_a_file_an_organ(paths, ids, beside):
        structures = ("_".join(path.in_file).lower() or UNNAMED for path in paths)
        named = zip(subjects, structures, (path.phase for path in paths), strict=True)
        return _Likelihood.FACTOR, list(map(FileName._make, named))
    extras = [tuple(dict.fromkeys(word.text for word in left)) for left in beside]
    known = [(subject, p.anatomy, p.phase) for subject, p in zip(subjects, paths, strict=True)]
    shapes = len(set(zip(known, extras, strict=True)))
    if shapes > 1.1 * len(set(known)):
        # As in patient1_LV_000, where the structure stands between the subject and the frame.
        pairs = zip(beside, ids, strict=True)
        set_apart = all(a[-1].position > b[-1].position + 1 for a, b in pairs if a and b)
        is_factor = _is_factor(set(subjects), set(extras), shapes, set_apart)
        # In HCM_01_endo the structure is known already, and what leads the id is a group.
        leads = any(
            path.anatomy
            and left
            and own
            and (-left[0].depth, left[0].position) < (-own[0].depth, own[0].position)
            for path, left, own in zip(paths, beside, ids, strict=True)
        )
        is_factor &= not leads
        likelihood = _Likelihood.FACTOR if is_factor else _Likelihood.REST_OF_THE_ID
    else:
        likelihood, ending = _ending(ids, beside)
        extras = [() if path.anatomy else ending for path in paths]
    names = []
    for (subject, anatomy, phase), extra in zip(known, extras, strict=True):
        frame = extra[-1] if extra and extra[-1].isdecimal() and not phase else ""
        structure = "_".join([*anatomy, *(text.lower() for text in extra if text != frame)])
        names.append(FileName(subject, structure or UNNAMED, phase or frame))
    return likelihood, names


def _is_a_file_an_organ(
    paths: list[ParsedPath], ids: tuple[Words, ...], beside: list[Words]
) -> bool:
    """Whether folders are subjects, and whole names such as rib_left_1 are their structures."""
    in_folders = all(own and all(word.depth for word in own) for own in ids)
    subjects, stems = set(map(_joined, ids)), {path.in_file for path in paths}
    recur = 1 < len(stems) < len(paths) and (
        all(map(_has_digit, subjects)) or len(subjects) > len(stems)
    )
    only_in_files = not any(word.depth for left in beside for word in left)
    names = ["_".join(stem) for stem in stems]
    not_frames = any(not _has_digit(name) or _COUNTED_ORGAN.search(name) for name in names)
    return in_folders and recur and only_in_files and not_frames


def _is_factor(
    subjects: set[str], kinds: set[tuple[str, ...]], shapes: int, set_apart: bool
) -> bool:
    """Whether words that recur across subjects are structures or frames, not part of the ids."""
    texts = {text for kind in kinds for text in kind}
    if any(map(_GROUP_WORD.fullmatch, texts)) or shapes < 0.5 * len(subjects) * len(kinds):
        return False
    numbered, outnumber = all(map(_has_digit, subjects)), len(subjects) > len(kinds)
    if not any(map(_has_digit, texts)):
        return numbered or outnumber
    # site1_001 is a subject, but patient1_001 is a frame.
    frames = all(map(str.isdecimal, texts)) and (outnumber or (set_apart and len(subjects) == 1))
    return numbered and (frames or all(map(_SUBJECT_PREFIX.match, subjects)))


def _ending(ids: tuple[Words, ...], beside: list[Words]) -> tuple[_Likelihood, tuple[str, ...]]:
    """The words after the id in every file's name, as in s01_molar, which name a structure."""
    in_file = [tuple(word for word in left if not word.depth) for left in beside]
    endings = {tuple(word.text for word in left) for left in in_file}
    if endings == {()}:
        return _Likelihood.NOTHING, ()
    pairs = zip(in_file, ids, strict=True)
    follow = all(
        own[-1].depth or left[0].position > own[-1].position for left, own in pairs if left and own
    )
    if len(endings) == 1 and follow and not _has_digit("".join(ending := endings.pop())):
        return _Likelihood.COMMON_ENDING, ending
    return _Likelihood.REMARKS, ()


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _joined(own: Words) -> str:
    return "".join((word.separator or "_") * (i > 0) + word.text for i, word in enumerate(own))

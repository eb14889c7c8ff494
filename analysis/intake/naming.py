"""Working out each file's subject, structure and phase from its path.

Words of anatomy and of phases are recognised. What remains names the subject, unless part of it
recurs across subjects: then that part is a structure or, if it is a number, a frame.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from analysis.data.names import words
from analysis.data.roles import END_DIASTOLE, END_SYSTOLE, role_from_name
from analysis.errors import InputError, listing

UNNAMED = "shape"
PROCESSING_WORDS = frozenset(
    "aligned registered reg mesh meshes surf surface surfaces model models smooth smoothed "
    "groomed world final fitted corresponded remeshed clean seg segmentation data spharm procalign "
    "ellalign vtk vtp ply obj off".split()
)
_ORGANS = frozenset(
    "left right ventricle liver spleen pancreas kidney lung bladder prostate aorta stomach "
    "gallbladder brain brainstem hippocampus amygdala caudate putamen thalamus condyle mandible "
    "maxilla femur tibia patella pelvis scapula humerus talus calcaneus skull parotid".split()
)
_PHASE = re.compile(r"(?i)ed|es|(frame|fr|phase|time|tp|visit|ses|session)\d+|pre|post|baseline|followup")
_SUBJECT_PREFIX = re.compile(r"(?i)(patient|pat|pt|p|subject|subj|sub|s|case|id)\W?_?\d")
_GROUP_WORD = re.compile(r"(?i)controls?|ctrl|ctl|hc|healthy|normal|patients?|cases?")
# A word has its meaning only where nearly all paths have one like it: "ES" can also be Spain.
_NEARLY_ALL = 0.8


class FileName(NamedTuple):
    subject: str
    structure: str
    phase: str


class _Word(NamedTuple):
    """`depth` is 0 in the file's own name, 1 in its folder's, and so on."""

    text: str
    before: str
    depth: int
    index: int


@dataclass(frozen=True)
class _Path:
    anatomy: tuple[str, ...]
    phase: str
    rest: tuple[_Word, ...]


_Cut = Callable[[tuple[_Word, ...]], tuple[_Word, ...]]


def names_by_pattern(paths: Sequence[str], pattern: str) -> list[FileName]:
    fields = re.findall(r"\{(\w*)\}", pattern)
    if "subject" not in fields or set(fields) - set(FileName._fields):
        raise InputError(
            f"The pattern '{pattern}' must hold {{subject}}, and may hold {{structure}} and "
            "{phase}, as in {subject}/{structure}_{phase}."
        )
    expression = ""
    for piece in re.split(r"(\{\w+\}|\*)", re.sub(r"\.(?i:vtk|vtp|ply|obj|off)$", "", pattern)):
        name = piece[1:-1]
        if piece == "*" or name not in fields:
            expression += "[^/]*?" if piece == "*" else re.escape(piece)
        elif f"<{name}>" in expression:
            expression += f"(?P={name})"
        else:
            # Structures are the names that tend to hold separators, so they take what is spare.
            expression += f"(?P<{name}>[^/]+{'' if name == 'structure' else '?'})"
    matches = [re.search(f"(?:^|/){expression}$", _without_suffix(path)) for path in paths]
    if misfits := [path for path, match in zip(paths, matches, strict=True) if not match]:
        raise InputError(f"The pattern '{pattern}' doesn't fit {listing(misfits, 3)}. Change it.")
    found = [match.groupdict() for match in matches if match]
    return [
        FileName(f["subject"], f.get("structure", UNNAMED), phase_name(f.get("phase", "")))
        for f in found
    ]


def candidate_names(paths: Sequence[str]) -> list[list[FileName]]:
    """The ways to read the paths, likeliest first. A table's ids can then choose among them."""
    parsed = _parse(paths)
    folder = next((part for part in paths[0].split("/")[-2::-1] if _tokens(part)), "subject")
    ranked = [reading for cut in _cuts(parsed) if (reading := _read(parsed, cut, folder))]
    ranked.sort(key=lambda reading: -reading[0])
    return [names for _, names in ranked]


def phase_name(text: str) -> str:
    return text.upper() if text.upper() in (END_DIASTOLE, END_SYSTOLE) else text


def _without_suffix(path: str) -> str:
    return path.rpartition(".")[0]


@lru_cache(maxsize=4096)
def _tokens(name: str) -> tuple[tuple[str, str], ...]:
    """A name's words, each with the separator before it."""
    name = re.sub(r"(?i)(end[ _-]?)?diastol(e|ic)", END_DIASTOLE, name)
    name = re.sub(r"(?i)(end[ _-]?)?systol(e|ic)", END_SYSTOLE, name)
    name = re.sub(r"(?i)(?<![a-z])(frame|phase|time|visit|ses|session)[ _-](?=\d)", r"\1", name)
    name = re.sub(r"(?<=[a-z\d])(E[DS])$", r"_\1", name)
    found = re.findall(r"([\s_.()-]*)([^\s_.()-]+)", name)
    return tuple((text, before) for before, text in found if text.lower() not in PROCESSING_WORDS)


@lru_cache(maxsize=4096)
def _is_anatomy(text: str) -> bool:
    return text.isalpha() and (set(words(text)) <= _ORGANS or role_from_name(text) != "other")


def _parse(paths: Sequence[str]) -> list[_Path]:
    parts = [_without_suffix(path).split("/") for path in paths]
    shared = 0
    while all(len(p) > shared + 1 and p[shared] == parts[0][shared] for p in parts):
        shared += 1
    split = [
        [
            _Word(text, before, len(p) - level - 1, index)
            for level in range(shared, len(p))
            for index, (text, before) in enumerate(_tokens(p[level]))
        ]
        for p in parts
    ]

    def common(holds: Callable[[_Word], object]) -> bool:
        return sum(any(map(holds, path)) for path in split) >= _NEARLY_ALL * len(split)

    phased = common(lambda word: _PHASE.fullmatch(word.text))
    depths = {word.depth for path in split for word in path}
    anatomical = {d for d in depths if common(lambda w, d=d: w.depth == d and _is_anatomy(w.text))}  # type: ignore[misc]
    # With one structure, its name may be only in the folder that holds everything.
    folder = [text for part in parts[0][:shared][-1:] for text, _ in _tokens(part)]
    of_folder = tuple(w for text in folder for w in words(text)) if all(map(_is_anatomy, folder)) else ()
    parsed = []
    for path in split:
        phases = [w for w in path if phased and _PHASE.fullmatch(w.text)]
        anatomy = [w for w in path if w.depth in anatomical and _is_anatomy(w.text)]
        rest = tuple(word for word in path if word not in phases and word not in anatomy)
        structure = tuple(dict.fromkeys(w for word in anatomy for w in words(word.text)))
        phase = "_".join(dict.fromkeys(phase_name(word.text) for word in phases))
        parsed.append(_Path(structure or of_folder, phase, rest))
    return parsed


def _cuts(paths: list[_Path]) -> Iterator[_Cut]:
    """Each way to pick the subject's words from a path's unrecognised ones."""

    def in_file(rest: tuple[_Word, ...]) -> tuple[_Word, ...]:
        return tuple(word for word in rest if word.depth == 0)

    yield in_file
    for count in range(1, min(max(len(in_file(path.rest)) for path in paths), 6)):
        yield lambda rest, count=count: in_file(rest)[:count]  # type: ignore[misc]
        yield lambda rest, count=count: in_file(rest)[-count:]  # type: ignore[misc]
    for depth in sorted({word.depth for path in paths for word in path.rest} - {0}):
        yield lambda rest, depth=depth: tuple(w for w in rest if w.depth == depth)  # type: ignore[misc]
    yield lambda rest: rest


def _read(paths: list[_Path], cut: _Cut, folder: str) -> tuple[int, list[FileName]] | None:
    """The names under one cut, and how plausible they are."""
    own = [cut(path.rest) for path in paths]
    if any(path.rest for path in paths) and sum(map(bool, own)) < _NEARLY_ALL * len(paths):
        return None
    subjects = [_joined(chosen) or folder for chosen in own]
    spare = [
        tuple(w for w in path.rest if w.text not in {word.text for word in chosen})
        for path, chosen in zip(paths, own, strict=True)
    ]
    extras = [tuple(dict.fromkeys(word.text for word in left)) for left in spare]
    plain = list(zip(subjects, [p.anatomy for p in paths], [p.phase for p in paths], strict=True))
    kinds = set(extras)
    told_apart = len(set(zip(plain, extras, strict=True)))
    recurs = told_apart > 1.1 * len(set(plain))
    in_file = {tuple(word.text for word in left if not word.depth) for left in spare}
    if recurs:
        trailing = all(left[-1].index > c[-1].index + 1 for left, c in zip(spare, own, strict=True) if left and c)
        plausibility = 3 if _is_factor(subjects, kinds, told_apart, trailing) else -1
    else:
        # Words that every file's name ends in, as in s01_molar, aren't part of the id.
        is_head = all(c[:1] == tuple(w for w in p.rest if not w.depth)[:1] for c, p in zip(own, paths, strict=True))
        ending = len(in_file) == 1 and is_head and not _has_digit("".join(next(iter(in_file))))
        plausibility = 0 if not ending else 2 if in_file != {()} else 1
        named = plausibility == 2 and not paths[0].anatomy
        extras = [next(iter(in_file)) if named else ()] * len(paths)
    names = []
    for (subject, anatomy, phase), extra in zip(plain, extras, strict=True):
        frame = extra[-1] if extra and extra[-1].isdecimal() and not phase else ""
        structure = "_".join([*anatomy, *(text.lower() for text in extra if text != frame)])
        names.append(FileName(subject, structure or UNNAMED, phase or frame))
    return plausibility, names


def _is_factor(subjects: list[str], kinds: set[tuple[str, ...]], files: int, trailing: bool) -> bool:
    """Whether words that recur across subjects are structures or frames, not part of the ids."""
    people = set(subjects)
    texts = {text for kind in kinds for text in kind}
    if any(map(_GROUP_WORD.fullmatch, texts)) or files < 0.5 * len(people) * len(kinds):
        return False
    numbered = all(map(_has_digit, people))
    if any(map(_has_digit, texts)):
        named_as_subjects = all(map(_SUBJECT_PREFIX.match, people))
        return numbered and (named_as_subjects or (trailing and len(people) == 1) or (len(people) > len(kinds) and all(t.isdecimal() for t in texts)))
    return numbered or len(people) > len(kinds)


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _joined(chosen: tuple[_Word, ...]) -> str:
    return "".join((word.before or "_") * (i > 0) + word.text for i, word in enumerate(chosen))

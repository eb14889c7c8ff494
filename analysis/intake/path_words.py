"""Splitting paths into words, and recognising those that name anatomy or a phase."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from analysis.data.names import words
from analysis.data.roles import END_DIASTOLE, END_SYSTOLE, role_from_name
from analysis.intake.formats import SUFFIX

PROCESSING_WORD = re.compile(
    r"(?i)aligned|registered|reg|mesh(es)?|surf(aces?)?|models?|smooth(ed)?|groomed|world|final"
    r"|fitted|corresponded|remeshed|clean|seg(mentations?)?|data|spharm|procalign|ellalign"
    r"|(image|label|mask)s?(tr|ts|maps?)?|gt|sa|vtk|vtp|ply|obj|off|stl"
)
_ORGAN = re.compile(
    r"left|right|inner|outer|wall|septum|ventricle|liver|spleen|pancreas|kidney|lung|bladder|prostate|aorta|stomach"
    r"|gallbladder|brain|brainstem|hippocampus|amygdala|caudate|putamen|thalamus|condyle|mandible"
    r"|maxilla|femur|tibia|patella|pelvis|scapula|humerus|talus|calcaneus|skull|parotid"
)
_NUMBERED = "frame|fr|phase|time|tp|visit|ses|session"
_PHASE = re.compile(rf"(?i)ed|es|({_NUMBERED})\d+|pre|post|baseline|followup")
# A word has its meaning only where nearly all paths have one like it: "ES" can also be Spain.
NEARLY_ALL = 0.8


class Word(NamedTuple):
    """`depth` is 0 in the file's own name, 1 in its folder's, and so on."""

    text: str
    separator: str
    depth: int
    position: int


@dataclass(frozen=True)
class ParsedPath:
    anatomy: tuple[str, ...]
    phase: str
    unknown: tuple[Word, ...]
    in_file: tuple[str, ...]
    """The words of the file's own name, but for the phase."""


def parse_paths(paths: Sequence[str]) -> list[ParsedPath]:
    parts = [without_suffix(path).split("/") for path in paths]
    shared = 0
    while all(len(own) > shared + 1 and own[shared] == parts[0][shared] for own in parts):
        shared += 1
    split = [
        [
            Word(text, separator, depth, position)
            for depth, name in reversed(list(enumerate(reversed(own[shared:]))))
            for position, (text, separator) in enumerate(_split(name))
        ]
        for own in parts
    ]
    enough = NEARLY_ALL * len(paths)
    phased = sum(any(_is_phase(word.text) for word in path) for path in split) >= enough
    anatomy_at = Counter(
        d for path in split for d in {w.depth for w in path if _is_anatomy(w.text)}
    )
    # A lone structure may be named only by the folder that holds everything.
    folder = [text for name in parts[0][:shared][-1:] for text, _ in _split(name)]
    of_folder = _structure_words(*folder) if all(map(_is_anatomy, folder)) else ()
    # A visit that all files share, as in ses-1, would only hide ED and ES.
    phase_words = Counter(text for path in split for text in {word.text for word in path})
    shared_visits = {text for text, count in phase_words.items() if count == len(paths)} - {
        "ED",
        "ES",
    }
    parsed = []
    for path in split:
        phases = [word for word in path if phased and _is_phase(word.text)]
        telling = [word for word in phases if word.text not in shared_visits] or phases
        anatomy = [w for w in path if anatomy_at[w.depth] >= enough and _is_anatomy(w.text)]
        parsed.append(
            ParsedPath(
                _structure_words(*(word.text for word in anatomy)) or of_folder,
                "_".join(dict.fromkeys(phase_name(word.text) for word in telling)),
                tuple(word for word in path if word not in phases and word not in anatomy),
                tuple(word.text for word in path if not word.depth and word not in phases),
            )
        )
    return parsed


def enclosing_name(path: str) -> str:
    """The nearest folder with a name of its own, which names a subject whom no file names."""
    return next((name for name in path.split("/")[-2::-1] if _split(name)), "subject")


def phase_name(text: str) -> str:
    return text.upper() if text.upper() in (END_DIASTOLE, END_SYSTOLE) else text


def without_suffix(path: str) -> str:
    return SUFFIX.sub("", path)


@lru_cache(maxsize=4096)
def _split(name: str) -> tuple[tuple[str, str], ...]:
    """A name's words, each with the separator before it."""
    name = re.sub(
        r"(?i)(end[ _-]?)?diastol(e|ic)|(?<![a-z])(dia|diast|edv)(?![a-z])", END_DIASTOLE, name
    )
    name = re.sub(
        r"(?i)(end[ _-]?)?systol(e|ic)|(?<![a-z])(sys|syst|esv)(?![a-z])", END_SYSTOLE, name
    )
    name = re.sub(rf"(?i)(?<![a-z])({_NUMBERED})[ _-](?=\d)", r"\1", name)
    name = re.sub(r"(?<=[a-z\d])(E[DS])$", r"_\1", name)
    found = re.findall(r"([\s_.()-]*)([^\s_.()-]+)", name)
    return tuple((text, before) for before, text in found if not PROCESSING_WORD.fullmatch(text))


@lru_cache(maxsize=4096)
def _is_phase(text: str) -> bool:
    return bool(_PHASE.fullmatch(text))


@lru_cache(maxsize=4096)
def _is_anatomy(text: str) -> bool:
    if not text.isalpha():
        return False
    return all(map(_ORGAN.fullmatch, words(text))) or role_from_name(text) != "other"


@lru_cache(maxsize=4096)
def _structure_words(*texts: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word for text in texts for word in words(text)))

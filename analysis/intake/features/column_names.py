"""What a column's name says about it, in the tables of radiomics tools and of people."""

import re
from functools import lru_cache

from analysis.data.names import words
from analysis.intake.repeats import READER_WORD

_RADIOMIC = re.compile(
    r"\b(first ?order|shape( ?[23] ?d)?|gl[a-z]{1,2}m|ngtdm|ngldm|morph|stat|ivh|ih|cm|rlm|szm|dzm"
    r"|ngt|ngl|histogram|co ?occurrence|run ?length|gradient|autoregressive|wavelet|geometry) \w"
)
# PyRadiomics' two spellings, MIRP's settings, and what only counts the rows or the scans.
_DIAGNOSTIC = re.compile(
    r"(.* )?(diagnostics?|general info) .*|img data .*|id (subject|cohort)"
    r"|image (file|directory|study|series|modality|pet|mask|settings|voxel|noise|rotation"
    r"|translation)( .*)?"
    r"|unnamed \d+|column 1|index|row|no|nr|(series|slice|label channel)( number| no| id)?"
)
_NUMBERED = "( ?(id|no|nr|num|number|code|name))?"
# Likeliest first: beside a column of patients, a plain ID often numbers the rows or the lesions.
_IDS = [
    re.compile(pattern)
    for pattern in (
        rf"(id )?(subj(ect)?|patient|pat|pt|participant|proband)s?{_NUMBERED}|pid|mrn",
        rf"(case|sample|record){_NUMBERED}|id|name",
        rf"(study|scan|exam){_NUMBERED}|(?!.*(mask|roi|lesion|settings|noise|series))\w+ id",
        r"(image|img|file)( ?(file|path|name))*|mask( ?(file|path|name))*",
    )
]
_REGION = re.compile(
    r"(\w+ )*(region|roi|voi|\w*structure|mask|organ|segment(ation)?|lesion|tissue|label|phase"
    rf"|sequence|modality){_NUMBERED}"
)
_READING = re.compile(rf"({READER_WORD}|read|scan|session|extraction|(test )?retest){_NUMBERED}")
_PERSONAL = re.compile(
    r"(\w+ )?(target|outcome|label|class|group|status|event|diagnosis|response|grade|stage|survival"
    r"|recurrence|death|age|sex|gender|bmi|bsa|height|weight|hypertension|diabetes|smok(er|ing)"
    r"|site|cent(er|re)(?! of)|scanner|vendor|(lv|rv)?ef|os|pfs|dfs|follow ?up)( \w+){0,2}|y|time"
)


@lru_cache(maxsize=2**16)
def _spelled(name: str) -> str:
    return " ".join(words(name))


def is_radiomic(name: str) -> bool:
    return bool(_RADIOMIC.search(_spelled(name))) and not is_diagnostic(name)


def is_diagnostic(name: str) -> bool:
    return bool(_DIAGNOSTIC.fullmatch(_spelled(name)))


def id_rank(name: str) -> int | None:
    """Lower for a likelier column of subjects; None if the name suggests none."""
    ranks = (rank for rank, pattern in enumerate(_IDS) if pattern.fullmatch(_spelled(name)))
    return None if is_radiomic(name) else next(ranks, None)


def names_a_region(name: str) -> bool:
    return bool(_REGION.fullmatch(_spelled(name)))


def names_a_reading(name: str) -> bool:
    return bool(_READING.fullmatch(_spelled(name)))


def is_personal(name: str) -> bool:
    """Whether it sounds like an outcome or a demographic."""
    return bool(_PERSONAL.fullmatch(_spelled(name))) and not is_radiomic(name)

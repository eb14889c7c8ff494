"""Which family a feature belongs to, from the names that the common programs give."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from analysis.data.names import find_name, words

GEOMETRY, OTHER = "Geometry", "Other"
TEXTURE = "Texture"
"""Stands for every family but geometry."""
# For each family: the words that name it outright, and a pattern for other programs' short forms.
_FAMILIES = {
    "Histogram": (
        "histogram|firstorder|first order",
        r"\b(stat|ih|ivh|loc|histo?|hf|conventional|discretized|intensity)\b"
        r"|^(mean|median|variance|std|sd|skewness|kurtosis|min|max|minimum|maximum)$|^perc \d",
    ),
    "Co-occurrence": ("cooccurrence|co occurrence|glcm", r"\b(cm|haralick)\b(?!$)|^s \d+ \d"),
    "Run length": ("runlength|run length|glrlm", r"\brlm\b|^(horzl|vertl|\d+dgr) "),
    "Size zone": ("glszm|glzlm|size zone", r"\bszm\b"),
    "Distance zone": ("gldzm", r"\bdzm\b"),
    "Grey-tone difference": ("ngtdm", r"\bngt\b"),
    "Dependence": ("gldm|ngldm", r"\bngl\b"),
    "Gradient": ("", r"\bgradient\b|^gr "),
    "Autoregressive": ("autoregressive", r"^(teta\d|sigma)$"),
    "Wavelet": ("", r"\bwavelet\b|^wav en"),
    "Local binary pattern": ("", r"\blbp\d*\b"),
    GEOMETRY: (
        "geometry|shape|shape2d|morph|morphological",
        r"^(geo|sf) |\b(volume|area|diameter|perimeter|axis|thickness|length mm|cent(er|re) of mass"
        r"|compactness\d?|a?sphericity|circularity|elongation|flatness|eccentricity|solidity)\b",
    ),
}
FAMILIES = (*_FAMILIES, OTHER)


@lru_cache(maxsize=2**15)
def family_of(name: str) -> str:
    """A filtered image's feature, such as wavelet-LH_glcm_Idm, goes by what is measured in it."""
    text = " ".join(words(name))
    outright = [
        (match.start(), family)
        for family, (names, _) in _FAMILIES.items()
        if names and (match := re.search(rf"\b({names})\b", text))
    ]
    if outright:
        return min(outright)[1]
    if name.startswith(("gradient_", "wavelet_")):
        return name.partition("_")[0].capitalize()
    return next((own for own, (_, short) in _FAMILIES.items() if re.search(short, text)), OTHER)


def family_sizes(names: Iterable[str]) -> dict[str, int]:
    sizes = Counter(map(family_of, names))
    return {family: sizes[family] for family in FAMILIES if family in sizes}


def named_families(wanted: Sequence[str]) -> list[str]:
    """Those that a user named, as they are or as the features' names begin."""
    choices = (TEXTURE, *FAMILIES)
    joined = {"".join(words(own)): own for own in choices}
    return [joined.get("".join(words(own))) or find_name(own, choices, "family") for own in wanted]


def is_among(name: str, families: Sequence[str]) -> bool:
    family = family_of(name)
    return family in families or (TEXTURE in families and family != GEOMETRY)

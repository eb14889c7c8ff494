"""Which family a feature belongs to, from the names that the common programs give."""

import re

from analysis.data.names import words

OTHER = "Other"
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
    "Geometry": ("geometry|shape|shape2d|morph|morphological", r"^geo |\b(volume|area)\b"),
}
FAMILIES = (*_FAMILIES, OTHER)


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

"""What a surface is in a heart, which decides how it is aligned and measured."""

import re
from typing import Literal, get_args

from analysis.data.names import words

Role = Literal[
    "lv_endo", "lv_epi", "lv_myocardium", "rv", "biventricular_epi", "heart", "lesion", "other"
]
ROLES: tuple[Role, ...] = get_args(Role)

ROLE_LABELS: dict[Role, str] = {
    "lv_endo": "LV endocardium",
    "lv_epi": "LV epicardium",
    "lv_myocardium": "LV myocardium",
    "rv": "RV",
    "biventricular_epi": "Biventricular epicardium",
    "heart": "Another part of the heart",
    "lesion": "Lesion: measured only",
    "other": "Not a heart",
}

VENTRICULAR: tuple[Role, ...] = ("lv_endo", "lv_epi", "lv_myocardium", "rv", "biventricular_epi")
END_DIASTOLE, END_SYSTOLE = "ED", "ES"

_LESION = re.compile(r"(tumou?r|lesion|cyst|nodule|scar|polyp)s?|metastas[ei]s|gtv\w?")
_LAYERS = {
    spelling: stem
    for stem in ("endo", "epi", "myo")
    for spelling in (stem, f"{stem}card", f"{stem}cardium", f"{stem}cardial")
}
_OTHER_HEART_WORDS = {"la", "ra", "atrium", "atria", "freewall"}
_PARTIAL_WORDS = {
    "valve",
    "mitral",
    "tricuspid",
    "aortic",
    "outflow",
    "ot",
    "free",
    "septum",
    "septal",
}
_AFTER_A_SIDE = {*_LAYERS, *_PARTIAL_WORDS, "cavity", "bp", "bloodpool", "wall", "inner", "outer"}


def role_from_name(name: str) -> Role | None:
    """Infer a role; None for an epicardium whose name doesn't say what it encloses."""
    parts = set(words(name))
    for side in ("lv", "rv"):
        fused = {part[2:] for part in parts if part.startswith(side)} & _AFTER_A_SIDE
        parts |= {side, *fused} if fused else set()
    if parts & {"lv", "rv"}:
        parts |= {"endo"} if "inner" in parts else {"epi"} if "outer" in parts else set()
    layer = next((_LAYERS[part] for part in sorted(parts) if part in _LAYERS), "")
    left = "lv" in parts or {"left", "ventricle"} <= parts
    right = "rv" in parts or {"right", "ventricle"} <= parts
    if any(map(_LESION.fullmatch, parts)):
        return "lesion"
    if parts & {"lateral", "brain", "lat"}:
        return "other"
    if parts & _OTHER_HEART_WORDS or (parts & _PARTIAL_WORDS and (left or right)):
        return "heart"
    if layer == "epi":
        if parts & {"biv", "biventricular"} or (left and right):
            return "biventricular_epi"
        return "lv_epi" if left else "heart" if right else None
    if layer == "myo" or ("wall" in parts and (left or right)):
        return "heart" if right else "lv_myocardium"
    if left and right:
        return "heart"
    if right:
        return "rv"
    if left or layer:
        return "lv_endo"
    return "heart" if "heart" in parts else "other"

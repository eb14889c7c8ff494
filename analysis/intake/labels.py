"""The names of numbered labels: presets for public data sets and tools, and JSON files."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from analysis.errors import InputError, listing
from analysis.intake.sources import check_inside

NAME_FILES = ("dataset.json", "labels.json")
_LEFT_RIGHT = ("left", "right")


def _numbered(*groups: str | Iterable[str]) -> dict[int, str]:
    names = [
        name for group in groups for name in (group.split() if isinstance(group, str) else group)
    ]
    return dict(enumerate(names, 1))


def _paired(names: str, sides: tuple[str, str] = _LEFT_RIGHT) -> list[str]:
    return [f"{name}_{side}" for name in names.split() for side in sides]


# TotalSegmentator's two versions number the same runs of structures differently.
_ABDOMEN = "spleen kidney_right kidney_left gallbladder liver stomach"
_ADRENALS = _paired("adrenal_gland", ("right", "left"))
_LOBES = [f"lung_{lobe}_lobe_left" for lobe in ("upper", "lower")]
_LOBES += [f"lung_{lobe}_lobe_right" for lobe in ("upper", "middle", "lower")]
_SPINE = [
    f"vertebrae_{part}{n}"
    for part, top in (("L", 5), ("T", 12), ("C", 7))
    for n in range(top, 0, -1)
]
_RIBS = [f"rib_{side}_{number}" for side in _LEFT_RIGHT for number in range(1, 13)]
_VEINS = "inferior_vena_cava portal_vein_and_splenic_vein"
_ILIAC = _paired("iliac_artery iliac_vena")
_BOWEL = "small_bowel duodenum colon"
_BONES = _paired("humerus scapula clavicula femur hip")
_MUSCLES = _paired("gluteus_maximus gluteus_medius gluteus_minimus autochthon iliopsoas")
_CHAMBERS = [f"heart_{part}_{side}" for side in _LEFT_RIGHT for part in ("atrium", "ventricle")]

PRESETS = {
    "acdc": _numbered("rv lv_myocardium lv_endo"),
    "mnms": _numbered("lv_endo lv_myocardium rv"),
    "kits": _numbered("kidney tumour cyst"),
    "abdomenct-1k": _numbered("liver kidney spleen pancreas"),
    "ct-org": _numbered("liver bladder lung kidney bone brain"),
    "totalsegmentator-v1": _numbered(
        _ABDOMEN, "aorta", _VEINS, "pancreas", _ADRENALS, _LOBES, _SPINE,
        "esophagus trachea heart_myocardium", _CHAMBERS, "pulmonary_artery brain", _ILIAC, _BOWEL,
        _RIBS, _BONES, "sacrum face", _MUSCLES, "urinary_bladder",
    ),
    "totalsegmentator-v2": _numbered(
        _ABDOMEN, "pancreas", _ADRENALS, _LOBES, "esophagus trachea thyroid_gland", _BOWEL,
        "urinary_bladder prostate", _paired("kidney_cyst"), "sacrum vertebrae_S1", _SPINE,
        "heart aorta pulmonary_vein brachiocephalic_trunk",
        _paired("subclavian_artery common_carotid_artery", ("right", "left")),
        _paired("brachiocephalic_vein"), "atrial_appendage_left superior_vena_cava", _VEINS, _ILIAC,
        _BONES, "spinal_cord", _MUSCLES, "brain skull", _RIBS, "sternum costal_cartilages",
    ),
}  # fmt: skip
PRESET_TITLES = {
    "acdc": "ACDC heart (RV, myocardium, LV)",
    "mnms": "M&Ms heart (LV, myocardium, RV)",
    "kits": "KiTS (kidney, tumour, cyst)",
    "abdomenct-1k": "AbdomenCT-1K (liver, kidney, spleen, pancreas)",
    "ct-org": "CT-ORG (liver, bladder, lung and more)",
    "totalsegmentator-v1": "TotalSegmentator, version 1",
    "totalsegmentator-v2": "TotalSegmentator, version 2",
}


def label_names(preset_or_file: str | Path) -> dict[int, str]:
    key = str(preset_or_file).lower().replace("&", "n").replace("_", "-")
    if key in PRESETS:
        return PRESETS[key]
    path = Path(preset_or_file)
    if not path.is_file():
        raise InputError(f"'{path}' is no file, and none of the presets {listing(PRESETS, 10)}.")
    try:
        content = json.loads(path.read_bytes())
        pairs = content.get("labels", content).items()
        # nnU-Net's second version maps names to numbers, and gives a region as a list of them.
        numbered = [(a, b) if str(a).isdecimal() else (b, a) for a, b in pairs]
        return {int(n): str(name) for n, name in numbered if not isinstance(n, list) and int(n)}
    except (ValueError, AttributeError, TypeError) as problem:
        raise InputError(
            f'{path.name} must be JSON of number and name: {{"1": "liver", "2": "spleen"}}.'
        ) from problem


def names_among(
    files: list[Path], sources: list[Path], within: tuple[Path, ...] | None = None
) -> dict[int, str]:
    """The names in a dataset.json or labels.json among the files, or beside their folder."""
    beside = [
        folder.absolute().parent / name
        for folder in sources
        if folder.is_dir()
        for name in NAME_FILES
    ]
    for path in [*(file for file in files if file.name in NAME_FILES), *beside]:
        # Other tools use these names for other things.
        with suppress(InputError):
            if within is not None:
                check_inside(path, path.name, within)
            return label_names(path)
    return {}

"""How many faults, planted in real masks, reach the worklist: python -m benchmarks.faults FOLDER

FOLDER holds labels/*.nii.gz and labels.json, with one pair of organs named Left… and Right….
Each round gives a fault to one organ in 40 % of the subjects, and imports the cohort afresh.
"""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import nibabel
import numpy as np

import cohortshape as cs
from analysis.demo.faults import bulged, leaked, truncated
from benchmarks.timing import report

FAULTS = {
    "A leak that adds 100 %": lambda mask, mm, rng: leaked(mask, mm, 1.0, rng),
    "A leak that adds 50 %": lambda mask, mm, rng: leaked(mask, mm, 0.5, rng),
    "A half missing": lambda mask, mm, rng: truncated(mask, mm, 1 / 2, rng),
    "A third missing": lambda mask, mm, rng: truncated(mask, mm, 1 / 3, rng),
    "A bulge of radius 15 mm": lambda mask, mm, rng: bulged(mask, mm, 15, rng),
    "A bulge of radius 10 mm": lambda mask, mm, rng: bulged(mask, mm, 10, rng),
    "Swapped sides": None,
}


def plant(source, folder, seed):
    """Write the cohort with faults, and return the fault of each (subject, organ) that has one."""
    rng, planted = np.random.default_rng(seed), {}
    names = {int(k): v for k, v in json.loads((source / "labels.json").read_bytes()).items()}
    sides = [number for number, name in names.items() if name.startswith(("Left", "Right"))]
    for file in sorted((source / "labels").iterdir()):
        image, subject = nibabel.load(file), file.name.partition(".")[0]
        labels = np.asarray(image.dataobj).astype(np.uint8)
        present = np.unique(labels)[1:]
        kind = rng.choice(list(FAULTS)) if rng.random() < 0.4 and len(present) else None
        if kind == "Swapped sides" and set(sides) <= set(present):
            labels = np.select([labels == side for side in sides], np.uint8(sides[::-1]), labels)
            planted |= {(subject, names[side]): kind for side in sides}
        elif kind and FAULTS[kind]:
            organ = rng.choice(present)
            faulty = FAULTS[kind](labels == organ, np.array(image.header.get_zooms()), rng)
            labels[labels == organ] = 0
            labels[faulty & (labels == 0)] = organ
            planted[subject, names[organ]] = kind
        nibabel.save(nibabel.Nifti1Image(labels.astype(np.uint8), image.affine), folder / file.name)
    return planted, names


def detections(study, planted):
    """Whether each organ was flagged, by its fault. Those cut by the scan are set aside anyway."""
    flagged = {(own["subject"], own["structure"]) for own in cs.outliers(study).flagged}
    found = defaultdict(list)
    in_study = {(subject, s.structure) for s in study.shapes for subject in s.ids}
    for own in study.inspections:
        if (organ := own.place[:2]) in in_study or own.status != "cut off":
            found[planted.get(organ, "Untouched")].append(organ in flagged)
    return found


if __name__ == "__main__":
    found = defaultdict(list)
    for seed in range(200, 204):
        with tempfile.TemporaryDirectory() as folder:
            planted, names = plant(Path(sys.argv[1]), Path(folder), seed)
            for kind, own in detections(cs.read_study(folder, labels=names), planted).items():
                found[kind] += own
    clean = cs.read_study(Path(sys.argv[1]) / "labels", labels=names)
    found["Untouched, with nothing planted"] = detections(clean, {})["Untouched"]
    for kind in [*FAULTS, "Untouched", "Untouched, with nothing planted"]:
        target = {"at_most": 5} if kind.startswith("Untouched") else {"at_least": 90}
        report(f"{kind}: flagged of {len(found[kind])}", 100 * np.mean(found[kind]), "%", **target)

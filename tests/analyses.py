"""One small, awkwardly named study that every analysis can run on, and a spec for each."""

from dataclasses import replace

import numpy as np

import cohortshape as cs
from analysis.data.features import FeatureSet, Slice, Slices
from tests.cohorts import FACES, blobs

COLUMN, FORMULA = "<script>x</script>", "=1+1"
_GROUPS = {"outcome": "group", "confounders": ("age", COLUMN)}
SPECS = {
    **dict.fromkeys(
        ("modes", "balance", "side_by_side", "confounders", "models", "embedding", "index"),
        cs.ModeSpec(**_GROUPS, folds=3, seed=4),
    ),
    "stress": cs.StressSpec(**_GROUPS, repeats=5, keep=0.6),
    "compare": cs.CompareSpec(**_GROUPS, folds=3),
    "patient": cs.PatientSpec(**_GROUPS, subject=FORMULA, folds=3),
    "outliers": cs.OutlierSpec(colour=COLUMN),
    "radiomics": cs.RadiomicsSpec(
        **_GROUPS, approaches=("original", "dafit"), classifiers=("ridge",), permutations=19
    ),
    "repeatability": cs.RepeatabilitySpec(),
    "slices": cs.SliceSpec(FORMULA),
}


def awkward_study():
    rng = np.random.default_rng(0)
    vertices, table = blobs(30)
    ids = (FORMULA, *(f"person{number:02d}" for number in range(1, 30)))
    table = table.assign(subject=ids, unused=rng.random(30), **{COLUMN: rng.random(30)})
    table.loc[5, "age"] = np.nan
    vertices[0] *= 1.5
    study = cs.Study.from_arrays({"liver": vertices, "spleen": vertices[::-1] + 90}, FACES, table)
    values, names = rng.standard_normal((30, 6)), (*"abcde", FORMULA)
    readings = [
        FeatureSet("<b>r</b>", n, ids, names, values + 0.1 * rng.standard_normal((30, 6)))
        for n in (1, 2)
    ]
    image = Slice(rng.random((9, 9)), np.pad(np.ones((5, 5), bool), 2), (1, 1))
    study = replace(
        study, features=tuple(readings), slices=Slices.of({(FORMULA, "<b>r</b>"): image})
    )
    return study.excluding("person07", "Person07 moved, unlike person08")

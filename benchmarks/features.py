"""What is timed through every door: a row a feature, and the cohorts that they run on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from tempfile import TemporaryDirectory

import cohortshape as cs
from benchmarks.cohorts import CONFOUNDERS, write_demos, write_label_maps, write_ventricles


@dataclass(frozen=True)
class Cohort:
    """`write(folder, subjects)` makes its files. `subjects` is the papers' number."""

    write: Callable
    subjects: int
    labels: str | None = None


COHORTS = {
    "meshes": Cohort(lambda folder, subjects: write_ventricles(folder, subjects, 4446), 166),
    "label maps": Cohort(write_label_maps, 50, "acdc"),
    "abdomens": Cohort(partial(write_demos, cs.simulate_abdomens), 50),
    "images": Cohort(partial(write_demos, cs.simulate_radiomics), 82),
}

PANELS, PICTURE = (
    "#panels .card",
    ".results.has-picture:not(.awaiting-picture, .awaiting-evidence, .partial)",
)
ADJUSTED = {"outcome": "group", "confounders": CONFOUNDERS}


@dataclass(frozen=True)
class Feature:
    """Each cohort is imported first, through the same door, and that is timed too.

    `api` takes the study and `spec(**settings)`. The settings are also the command's options and
    the page's parameters. The page is done when it shows `ready`. A door that is None is skipped.
    """

    name: str
    api: Callable | None
    command: str | None
    page: str | None
    ready: str = PANELS
    spec: type | None = cs.ModeSpec
    settings: dict = field(default_factory=lambda: ADJUSTED)
    cohort: str = "meshes"


def _report(study, spec):
    with TemporaryDirectory() as folder:
        cs.write_report(cs.run(study, spec), folder)


# Another seed than the page's first, which an import leads to.
RESEEDED = {"seed": 1}
NO_SPEC = {"spec": None, "settings": {}}
FEATURES = [
    Feature("First mode", cs.run, "modes", "explore", PICTURE),
    Feature("IMCA", cs.run, "modes", "explore", PICTURE, settings=ADJUSTED | {"reducer": "imca"}),
    Feature("Certainty", cs.certainty, "modes --certainty", None),
    Feature(
        "Measurements",
        cs.measure,
        "measure",
        "cohort",
        "#subjects .ag-cell-value:not(:empty)",
        **NO_SPEC,
    ),
    Feature("Quality", cs.quality, "quality", "cohort", "#model .js-plotly-plot", **NO_SPEC),
    Feature("Balance", cs.balance, "lab balance", "lab?view=balance"),
    Feature("Side by side", cs.side_by_side, "lab side_by_side", "lab?view=side_by_side"),
    Feature("Confounders", cs.confounder_patterns, "lab confounders", "lab?view=confounders"),
    Feature("Model grid", cs.model_choice, "lab models", "lab?view=models"),
    Feature("Embedding", cs.embedding, "lab embedding", "lab?view=embedding"),
    Feature("Stress test", cs.stress, "stress", "lab?view=stress", spec=cs.StressSpec),
    Feature("Index", cs.index_distribution, "lab index", "compare?view=index"),
    Feature("Comparison", cs.compare, "compare", "compare?view=compare", spec=cs.CompareSpec),
    Feature(
        "Patient",
        cs.patient,
        "patient",
        "patient",
        spec=cs.PatientSpec,
        settings=ADJUSTED | {"subject": "sim000001"},
    ),
    Feature("Report", _report, "modes --out {folder}", None),
    Feature("First mode", cs.run, "modes", "explore", PICTURE, cohort="label maps"),
    Feature(
        "Outliers",
        cs.outliers,
        "outliers",
        "outliers",
        spec=cs.OutlierSpec,
        settings=RESEEDED,
        cohort="abdomens",
    ),
    Feature(
        "Repeatability",
        cs.repeatability,
        "repeatability",
        "radiomics?view=repeatability",
        spec=cs.RepeatabilitySpec,
        settings={},
        cohort="images",
    ),
    Feature(
        "Quick grid",
        cs.radiomics,
        "radiomics",
        "radiomics",
        f".results:not(.partial) {PANELS}",
        cs.RadiomicsSpec,
        {"outcome": "group"} | RESEEDED,
        "images",
    ),
]

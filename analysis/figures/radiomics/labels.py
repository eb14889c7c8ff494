"""The names and colours of the grid's parts."""

from collections.abc import Iterable, Mapping

from analysis.data.families import GEOMETRY, OTHER
from analysis.errors import counted, listing
from analysis.figures.theme import SERIES
from analysis.workflows.radiomics.result import Cell

APPROACHES = {
    "original": "Original",
    "icc2": "ICC2",
    "icc3": "ICC3",
    "dafit": "DAFIT",
    "dafit_icc2": "DAFIT + ICC2",
    "dafit_icc3": "DAFIT + ICC3",
}
_TREATMENTS = {
    "original": "Original uses the first reading as it is.",
    "icc2": "ICC2 keeps the features that agree (ICC ≥ 0.75) between two readings.",
    "icc3": "ICC3 keeps those that agree between every two of three readings.",
    "dafit": "DAFIT trains on copies of the subjects, with noise as large as between readings.",
}
SELECTORS = {"full": "Full", "lincomb": "Lincomb", "corr": "Corr", "pca": "PCA"}
CLASSIFIERS = {
    "linear": "Linear",
    "logistic": "Logistic",
    "ridge": "Ridge",
    "elastic_net": "Elastic net",
    "lasso": "Lasso",
    "neural_net": "Neural net",
    "mlp": "MLP",
    "svm_poly": "Polynomial SVM",
    "svm_rbf": "Radial SVM",
    "random_forest": "Random forest",
    "boosting": "Boosting",
}
APPROACH_COLOURS = dict(zip(APPROACHES, (SERIES[-1], *SERIES), strict=False))
_ON = {
    "full": "all features",
    "lincomb": "independent features",
    "corr": "uncorrelated features",
    "pca": "principal components",
}


def region_names(regions: Iterable[str]) -> str:
    return " + ".join(regions) or "Features"


def explained(approaches: Iterable[str]) -> str:
    parts = {part for approach in approaches for part in approach.split("_")}
    return " ".join(words for part, words in _TREATMENTS.items() if part in parts)


def features_in_words(families: Mapping[str, int]) -> str:
    """Such as "576 features (texture and geometry)"."""
    kinds = [name.lower() for name in families if name not in (GEOMETRY, OTHER)]
    kinds = ["texture"] if len(kinds) > 3 else kinds
    if GEOMETRY in families:
        kinds.append("geometry")
    if kinds and OTHER in families:
        kinds.append(f"{families[OTHER]:,} of unknown family")
    return counted(sum(families.values()), "feature") + (f" ({listing(kinds)})" if kinds else "")


def model_name(cell: Cell) -> str:
    name = CLASSIFIERS[cell.classifier]
    return f"{name if name.isupper() else name[0].lower() + name[1:]} on {_ON[cell.selector]}"


def shortened(name: str, most: int) -> str:
    """Long names differ at their ends, so the middle goes."""
    return name if len(name) <= most else f"{name[: most // 3]}…{name[most // 3 + 1 - most :]}"

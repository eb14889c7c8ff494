"""The names and colours of the grid's parts."""

from collections.abc import Iterable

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


def model_name(cell: Cell) -> str:
    name = CLASSIFIERS[cell.classifier]
    return f"{name if name.isupper() else name[0].lower() + name[1:]} on {_ON[cell.selector]}"


def shortened(name: str, most: int) -> str:
    """Long names differ at their ends, so the middle goes."""
    return name if len(name) <= most else f"{name[: most // 3]}…{name[most // 3 + 1 - most :]}"

"""What the radiomics grid is made of. It imports nothing heavy, so that `--help` stays quick."""

from typing import Literal

Approach = Literal["original", "icc2", "icc3", "dafit", "dafit_icc2", "dafit_icc3"]
Selector = Literal["full", "lincomb", "corr", "pca"]
Classifier = Literal[
    "linear",
    "logistic",
    "ridge",
    "elastic_net",
    "lasso",
    "neural_net",
    "mlp",
    "svm_poly",
    "svm_rbf",
    "random_forest",
    "boosting",
]
IccKind = Literal["agreement", "consistency"]
GRADES = {"poor": float("-inf"), "fair": 0.4, "good": 0.6, "excellent": 0.75}
"""Where each of Cicchetti's grades of an ICC begins."""

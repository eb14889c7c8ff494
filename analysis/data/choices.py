"""How a mode is fitted, and a result exported. It imports nothing heavy, for `--help`."""

from dataclasses import dataclass
from typing import Literal

Reducer = Literal["pca", "pls", "pca_pls", "lda", "imca"]
REDUCER_LABELS = {"pca": "PCA", "pls": "PLS", "pca_pls": "PCA + PLS", "lda": "LDA", "imca": "IMCA"}
REDUCER_HELP = {
    "pca": "Keeps the largest variations in shape.",
    "pls": "Keeps what varies most with the outcome.",
    "pca_pls": "PCA drops noise, then PLS follows the outcome.",
    "lda": "One index, for groups that vary alike.",
    "imca": "One index, for groups of any distribution.",
}
Divergence = Literal["bhattacharyya", "kl"]
Adjustment = Literal["none", "covariate", "deflation", "both"]
ExportFormat = Literal["csv", "xlsx", "svg", "png", "vtp", "ply", "stl", "montage", "mp4", "gif"]
DeflationFit = Literal["within", "controls", "pooled"]


@dataclass(frozen=True)
class Recipe:
    """Every choice that one fit needs."""

    reducer: Reducer
    pca_components: int
    pls_components: int
    adjustment: Adjustment
    deflation_fit: DeflationFit
    deflation_components: int | None
    divergence: Divergence

"""The settings of a search for outliers. It imports nothing heavy."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

from analysis.errors import InputError
from analysis.workflows.spec import Spec

EmbeddingName = Literal["mcia", "pca", "tsne"]
MOST_AXES = 10


@dataclass(frozen=True)
class OutlierSpec(Spec):
    """Which organs to survey, and how to draw them.

    Parameters
    ----------
    structures
        Defaults to all.
    phases
        Defaults to ED and ES, or else the first phase.
    confounders
        Columns whose effect is removed from descriptors, shapes and volumes.
    embedding
        The space that is drawn. A study of one structure has no MCIA, and gets PCA instead.
    x_axis
        The axis of MCIA or PCA that runs across.
    y_axis
        The axis that runs up.
    colour
        A column of the table to colour subjects by.
    preprocessing
        How MCIA treats a standardised table: as it is (ade4), or shifted and weighted (omicade4).
    alpha
        The nominal share of sound organs to flag, over all checks.
    resolutions
        Also count shared regions with meshes of 500 and 2,000 vertices.
    seed
        Draws the landmarks of the geodesics, and seeds t-SNE.
    """

    structures: tuple[str, ...] = ()
    phases: tuple[str, ...] = ()
    confounders: tuple[str, ...] = ()
    embedding: EmbeddingName = "mcia"
    x_axis: int = 1
    y_axis: int = 2
    colour: str | None = None
    preprocessing: Literal["ade4", "omicade4"] = "ade4"
    alpha: float = 0.01
    resolutions: bool = False
    seed: int = 0

    LIMITS: ClassVar = Spec.LIMITS | {"x_axis": (1, MOST_AXES), "y_axis": (1, MOST_AXES)}

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.alpha <= 0.5:
            raise InputError(f"alpha is {self.alpha}. Give a share up to 0.5, such as 0.01.")
        if self.x_axis == self.y_axis and self.embedding != "tsne":
            raise InputError(f"Both axes are number {self.x_axis}. Choose two different ones.")

    def for_computing(self) -> Self:
        return replace(self, embedding="mcia", x_axis=1, y_axis=2, colour=None)

"""What is expected of a control with given confounders, and how far someone is from it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from analysis.data.arrays import Floats
from analysis.methods.statistics.pca import square_root


@dataclass(frozen=True)
class Norm:
    """A least-squares prediction of each column, for one new subject.

    Attributes
    ----------
    residuals : (at most n_controls, k)
        Scaled so that the root of their sum of squares is the new subject's expected error.
    """

    expected: Floats
    residuals: Floats
    freedom: int

    @classmethod
    def of(cls, values: Floats, confounders: Floats, own: Floats) -> "Norm":
        design, row = np.column_stack([np.ones(len(values)), confounders]), np.append(1, own)
        inverse = np.linalg.pinv(design, rtol=1e-9)
        freedom = max(1, len(values) - round(float(np.einsum("ij,ji", inverse, design))))
        scale = np.sqrt((1 + np.square(row @ inverse).sum()) / freedom)
        return cls(row @ inverse @ values, (values - design @ (inverse @ values)) * scale, freedom)

    def through(self, linear_map: Floats) -> "Norm":
        """The norm of `values @ linear_map`."""
        residuals = square_root(self.residuals) @ linear_map
        return Norm(self.expected @ linear_map, residuals, self.freedom)

    @property
    def error(self) -> Floats:
        return np.sqrt(np.square(self.residuals).sum(axis=0)) + 1e-12

    def z(self, values: Floats) -> Floats:
        """On the normal scale, so that 1.96 is the edge of the range however few the controls."""
        t = (values - self.expected) / self.error
        return -np.sign(t) * ndtri(np.maximum(stdtr(self.freedom, -np.abs(t)), 1e-300))

    def range(self) -> tuple[Floats, Floats]:
        margin = stdtrit(self.freedom, 0.975) * self.error
        return self.expected - margin, self.expected + margin

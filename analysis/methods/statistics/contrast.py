"""Case minus control at equal confounders: its size, its interval and its test."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from analysis.data.arrays import Flags, Floats

_FLIPS_AT_ONCE = 500


@dataclass(frozen=True)
class Contrast:
    """The outcome with the confounders regressed out.

    Attributes
    ----------
    nuisance : (n, 1 + n_terms)
        An orthonormal basis of the intercept and the confounders.
    residual : (n,)
    """

    nuisance: Floats
    residual: Floats

    @classmethod
    def of(cls, is_case: Flags, confounders: Floats) -> "Contrast":
        design = np.column_stack([np.ones(len(is_case)), confounders])
        left, values, _ = np.linalg.svd(design, full_matrices=False)
        nuisance = left[:, values > 1e-9 * values[0]]
        return cls(nuisance, _without(nuisance, is_case.astype(float)))

    def difference(self, values: Floats) -> Floats:
        """The outcome's least-squares coefficient for each column of values (n, k)."""
        return self.residual @ values / (self.residual @ self.residual)

    def margin(self, values: Floats) -> Floats:
        """Half the width of the 95 % interval of `difference`.

        HC2 errors with Bell and McCaffrey's degrees of freedom, which stay valid when a small
        group is the noisy one.
        """
        length = np.linalg.norm(self.residual)
        basis = np.column_stack([self.nuisance, self.residual / length])
        room = _room(basis)
        share = (self.residual / length**2) ** 2 / room
        error = np.sqrt(share @ _without(basis, values) ** 2)
        trace_of_square = share**2 @ (2 * room - 1) + (((basis.T * share) @ basis) ** 2).sum()
        return error * stdtrit((share @ room) ** 2 / trace_of_square, 0.975)

    def global_p_value(self, shapes: Floats, flips: int, rng: np.random.Generator) -> float:
        """Test for any difference in shapes (n, n_coords), by studentised sign flips."""
        residuals = _without(self.nuisance, shapes)
        total = self.residual @ residuals
        # The statistic's denominator is the same for every flip, so numerators decide.
        terms = residuals * (self.residual / np.sqrt(_room(self.nuisance)))[:, None]
        terms = (terms / (np.linalg.norm(total) or 1e-12)).astype(np.float32)
        as_large = 0
        for start in range(0, flips, _FLIPS_AT_ONCE):
            shape = (min(_FLIPS_AT_ONCE, flips - start), len(terms))
            sums = _random_signs(shape, rng) @ terms
            as_large += int((np.einsum("ij,ij->i", sums, sums) >= bool(total.any())).sum())
        return (1 + as_large) / (1 + flips)


def _without(basis: Floats, values: Floats) -> Floats:
    return values - basis @ (basis.T @ values)


def _room(basis: Floats) -> Floats:
    # One less the leverage. It is 0 for the only subject of a category, who then weighs nothing.
    return np.maximum(1 - (basis**2).sum(axis=1), 1e-10)


def _random_signs(shape: tuple[int, int], rng: np.random.Generator) -> Floats:
    count = shape[0] * shape[1]
    bits = np.unpackbits(np.frombuffer(rng.bytes(count // 8 + 1), np.uint8), count=count)
    return (bits.view(np.int8) * 2 - 1).astype(np.float32).reshape(shape)

"""Case minus control, or the change per unit, at equal confounders; with intervals and tests."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from analysis.data.arrays import Floats, Outcome
from analysis.methods.statistics.pca import square_root

_FLIPS_AT_ONCE = 250
ALL_FLIPPED_UP_TO, HEAVIEST_FLIPPED = 5000, 1000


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
    def of(cls, outcome: Outcome, confounders: Floats) -> "Contrast":
        design = np.column_stack([np.ones(len(outcome)), confounders])
        left, values, _ = np.linalg.svd(design, full_matrices=False)
        nuisance = left[:, values > 1e-9 * values[0]]
        return cls(nuisance, _without(nuisance, outcome.astype(float)))

    def difference(self, values: Floats) -> Floats:
        """The outcome's least-squares coefficient for each column of values (n, k)."""
        return self.residual @ values / (self.residual @ self.residual)

    def margin(self, values: Floats) -> Floats:
        """Half the width of the 95 % interval of `difference`.

        HC2 errors with Bell and McCaffrey's degrees of freedom, which stay valid when a small
        group is the noisy one.
        """
        error, freedom = self._error(values)
        return error * stdtrit(freedom, 0.975)

    def p_values(self, values: Floats) -> Floats:
        error, freedom = self._error(values)
        return 2 * stdtr(freedom, -np.abs(self.difference(values)) / (error + 1e-300))

    def _error(self, values: Floats) -> tuple[Floats, float]:
        length = np.linalg.norm(self.residual)
        basis = np.column_stack([self.nuisance, self.residual / length])
        room = _room(basis)
        share = (self.residual / length**2) ** 2 / room
        error = np.sqrt(share @ _without(basis, values) ** 2)
        trace_of_square = share**2 @ (2 * room - 1) + (((basis.T * share) @ basis) ** 2).sum()
        return error, float((share @ room) ** 2 / trace_of_square)

    def global_p_value(self, shapes: Floats, flips: int, rng: np.random.Generator) -> float:
        """Test for any difference in shapes (n, n_coords), by studentised sign flips."""
        total, terms = self._terms(shapes)
        # The statistic's denominator is the same for every flip, so numerators decide.
        terms = (terms / (np.linalg.norm(total) or 1e-12)).astype(np.float32)
        lengths = (np.einsum("ij,ij->i", sums, sums) for sums in _flipped_sums(terms, flips, rng))
        return (1 + sum(int((own >= bool(total.any())).sum()) for own in lengths)) / (1 + flips)

    def vertex_p_values(
        self, shapes: Floats, axes: Floats, flips: int, rng: np.random.Generator
    ) -> Floats:
        """The same test at each vertex, with family-wise control by the largest statistic.

        `axes` (n_coords, 3 * n_vertices) lead from the shapes' coordinates to the vertices'.
        """
        total, terms = self._terms(shapes)
        by_axis = np.ascontiguousarray(
            axes.reshape(len(axes), -1, 3).transpose(2, 0, 1), np.float32
        )

        def squares(rows: Floats) -> Floats:
            x, y, z = (np.square(rows.astype(np.float32) @ own) for own in by_axis)
            return x + y + z

        spread = squares(square_root(terms)).sum(axis=0)
        spread = np.maximum(spread, 1e-12 * spread.max() + 1e-30)
        largest = [
            (squares(sums) / spread).max(axis=1) for sums in _flipped_sums(terms, flips, rng)
        ]
        smaller = np.searchsorted(np.sort(np.concatenate(largest)), squares(total) / spread)
        return (1 + flips - smaller) / (1 + flips)

    def _terms(self, shapes: Floats) -> tuple[Floats, Floats]:
        """The observed sum, and each subject's studentised part in it."""
        residuals = _without(self.nuisance, shapes)
        weights = self.residual / np.sqrt(_room(self.nuisance))
        return self.residual @ residuals, residuals * weights[:, None]


def _flipped_sums(terms: Floats, flips: int, rng: np.random.Generator) -> Iterator[Floats]:
    """In a large cohort, the many light terms' sum is drawn as the normal that it tends to."""
    root = terms[:0]
    if len(terms) > ALL_FLIPPED_UP_TO:
        order = np.argsort(-np.einsum("ij,ij->i", terms, terms))
        terms, root = terms[order[:HEAVIEST_FLIPPED]], square_root(terms[order[HEAVIEST_FLIPPED:]])
    for start in range(0, flips, _FLIPS_AT_ONCE):
        count = min(_FLIPS_AT_ONCE, flips - start)
        sums = _random_signs((count, len(terms)), rng) @ terms
        yield (
            sums + rng.standard_normal((count, len(root)), np.float32) @ root if root.size else sums
        )


def _without(basis: Floats, values: Floats) -> Floats:
    return values - basis @ (basis.T @ values)


def _room(basis: Floats) -> Floats:
    # One less the leverage. It is 0 for the only subject of a category, who then weighs nothing.
    return np.maximum(1 - (basis**2).sum(axis=1), 1e-10)


def _random_signs(shape: tuple[int, int], rng: np.random.Generator) -> Floats:
    count = shape[0] * shape[1]
    bits = np.unpackbits(np.frombuffer(rng.bytes(count // 8 + 1), np.uint8), count=count)
    return (bits.view(np.int8) * 2 - 1).astype(np.float32).reshape(shape)

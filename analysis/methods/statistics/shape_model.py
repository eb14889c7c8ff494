"""How good a point distribution model is: Davies's compactness, generalisation and specificity."""

from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.stacks import slices
from analysis.methods.statistics.pca import principal_components

_MOST_MODES, _FOLDS, _SAMPLES = 30, 10, 500


@dataclass(frozen=True)
class ModelQuality:
    """One value for each number of modes, from 1. Distances are root mean squares over vertices.

    Attributes
    ----------
    compactness
        The share of variance that the modes hold.
    generalisation_mm
        How far a shape is from its reconstruction by a model that never saw it.
    specificity_mm
        How far a random shape of the model is from the nearest real one.
    """

    compactness: Floats
    generalisation_mm: Floats
    specificity_mm: Floats


def model_quality(shapes: Floats, vertices: int, rng: np.random.Generator) -> ModelQuality:
    """Judge the model of aligned shapes (n, n_coords), in any orthonormal coordinates."""
    centred = shapes - shapes.mean(axis=0)
    folds = rng.permutation(len(shapes)) % _FOLDS
    count = max(1, min(_MOST_MODES, len(shapes) - np.bincount(folds).max() - 1))
    axes, variances = principal_components(centred, count)
    count, squares = len(axes), (centred**2).sum(axis=1)

    unexplained = np.empty((len(shapes), count))
    for fold in np.unique(folds):
        rest = shapes[folds != fold]
        rest -= (middle := rest.mean(axis=0))
        held_out = shapes[folds == fold] - middle
        scores = held_out @ principal_components(rest, count)[0].T
        explained = np.cumsum(np.pad(scores**2, ((0, 0), (0, count - scores.shape[1]))), axis=1)
        unexplained[folds == fold] = (held_out**2).sum(axis=1, keepdims=True) - explained

    drawn, real = rng.standard_normal((_SAMPLES, count)) * np.sqrt(variances), axes @ centred.T
    nearest = np.empty((_SAMPLES, count))
    for rows in slices(_SAMPLES, len(shapes)):
        apart = squares
        for mode, (own, others) in enumerate(zip(drawn[rows].T[..., None], real, strict=True)):
            apart = apart + own * (own - 2 * others)
            nearest[rows, mode] = apart.min(axis=1)
    distances = (np.sqrt(d.clip(0) / vertices).mean(axis=0) for d in (unexplained, nearest))
    return ModelQuality(np.cumsum(variances) * (len(shapes) - 1) / squares.sum(), *distances)

"""All seven families of a region, and a cohort's values as feature sets."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from analysis.data.arrays import Flags, Floats, Ints
from analysis.data.features import FeatureSet, Slice
from analysis.data.names import natural_order
from analysis.methods.texture import intensity, matrices, outline

GREY_LEVELS, _DEVIATIONS = 64, 3
# Pixels kept around a region: room for a perturbed outline, and some anatomy to look at.
_MARGIN = 12

FAMILIES = {
    "histogram": intensity.HISTOGRAM,
    "cooccurrence": tuple(
        f"{name}_d{distance}_{angle}"
        for distance in matrices.DISTANCES
        for angle in matrices.DIRECTIONS
        for name in matrices.COOCCURRENCE
    ),
    "runlength": tuple(
        f"{name}_{angle}" for angle in matrices.DIRECTIONS for name in matrices.RUN_LENGTH
    ),
    "gradient": intensity.GRADIENT,
    "autoregressive": intensity.AUTOREGRESSIVE,
    "wavelet": tuple(f"{band}_s{scale}" for scale in intensity.SCALES for band in intensity.BANDS),
    "geometry": outline.GEOMETRY,
}
FEATURE_NAMES = tuple(f"{family}_{name}" for family, names in FAMILIES.items() for name in names)


def texture_features(region: Slice) -> Floats:
    """The values of FEATURE_NAMES, with NaN for what this region doesn't define."""
    values = np.full(len(FEATURE_NAMES), np.nan)
    if not region.mask.any():
        return values
    region = cropped(region, 0)
    sizes = outline.geometry(region.mask, region.spacing)
    values[-len(sizes) :] = sizes
    mask = region.mask & np.isfinite(region.image)
    if mask.any() and region.image[mask].min() < region.image[mask].max():
        levels = grey_levels(region.image, mask)
        image = levels.astype(float)
        families = (
            intensity.histogram(image, mask),
            matrices.cooccurrence(levels),
            matrices.run_length(levels),
            intensity.gradient(image, mask),
            intensity.autoregressive(image, mask),
            intensity.wavelet(image, mask),
        )
        values[: -len(sizes)] = np.concatenate(families, axis=None)
    return values


def grey_levels(image: Floats, mask: Flags) -> Ints:
    """The region's mean +- 3 SD in levels 1 to 64, with what lies beyond clipped; 0 outside."""
    values = image[mask].astype(float)
    share = 0.5 + (values - values.mean()) / (2 * _DEVIATIONS * values.std())
    levels = np.zeros(mask.shape, np.intp)
    # A pixel at the very mean is on the edge of a level, where rounding must not decide.
    levels[mask] = np.floor(share * GREY_LEVELS + 1e-9).clip(0, GREY_LEVELS - 1) + 1
    return levels


def cropped(region: Slice, margin: int = _MARGIN) -> Slice:
    """The part of a slice around its mask, which must not be empty."""
    used = (np.flatnonzero(region.mask.any(axis=axis)) for axis in (1, 0))
    box = tuple(slice(max(own[0] - margin, 0), own[-1] + margin + 1) for own in used)
    return Slice(region.image[box].astype(float), region.mask[box].copy(), region.spacing)


def feature_sets(
    values: Mapping[tuple[str, str, int], Floats], simulated_repeats: bool = False
) -> tuple[FeatureSet, ...]:
    """Gather values that are keyed by subject, region and reading."""
    rows: dict[tuple[str, int], dict[str, Floats]] = defaultdict(dict)
    for subject, region, reading in sorted(values, key=lambda key: natural_order(key[0])):
        rows[region, reading][subject] = values[subject, region, reading]
    return tuple(
        FeatureSet(
            region,
            reading,
            tuple(rows[region, reading]),
            FEATURE_NAMES,
            np.stack(list(rows[region, reading].values())),
            simulated_repeats and reading > 1,
        )
        for region, reading in sorted(rows, key=lambda key: (natural_order(key[0]), key[1]))
    )

"""Texture features against peers' values, a consensus phantom and planted patterns."""

import json
from collections import Counter

import nibabel
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.ndimage import gaussian_filter
from skimage.feature import graycomatrix, graycoprops

from analysis.data.features import Slice
from analysis.methods.texture import intensity, matrices, outline
from analysis.methods.texture.extraction import FEATURE_NAMES, grey_levels, texture_features

RADIUS = np.hypot(*(np.indices((48, 48)) - 23.5))
RING = (RADIUS > 12) & (RADIUS < 20)
NOISE = np.random.default_rng(0).standard_normal(RING.shape)


def features(image, mask, spacing=(1.0, 1.0)):
    return pd.Series(texture_features(Slice(image, mask, spacing)), FEATURE_NAMES)


def averaged(slices):
    """The features of nearest neighbours, averaged over directions and slices."""
    pairs = np.mean([matrices.cooccurrence(own)[0] for own in slices], axis=(0, 1))
    runs = np.mean([matrices.run_length(own) for own in slices], axis=(0, 1))
    return [*pairs, *runs]


def test_the_families_have_the_papers_sizes():
    sizes = Counter(name.split("_")[0] for name in set(FEATURE_NAMES))
    assert sizes == {
        "histogram": 9, "cooccurrence": 220, "runlength": 20, "gradient": 5,
        "autoregressive": 5, "wavelet": 16, "geometry": 13,
    }  # fmt: skip


@pytest.mark.parametrize("binning", ["bin_width_25", "bin_count_32"])
def test_shared_features_equal_pyradiomics(shared, binning):
    folder = shared / "reference" / "radiomics"
    image, mask = (pd.read_csv(folder / f"{name}.csv").to_numpy() for name in ("image", "mask"))
    mask, peer = mask > 0, json.loads((folder / "pyradiomics.json").read_text())[binning]
    low, high = image[mask].min(), image[mask].max()
    by_count = np.minimum((image - low) * 32 // (high - low), 31)
    levels = mask * (1 + (by_count if binning == "bin_count_32" else image // 25 - low // 25))
    names = (
        "glcm_JointEnergy glcm_Contrast glcm_Correlation glcm_SumSquares glcm_Idm glcm_SumAverage "
        "glcm_ClusterTendency glcm_SumEntropy glcm_JointEntropy glcm_DifferenceVariance "
        "glcm_DifferenceEntropy glrlm_ShortRunEmphasis glrlm_LongRunEmphasis "
        "glrlm_GrayLevelNonUniformity glrlm_RunLengthNonUniformity glrlm_RunPercentage "
        "firstorder_Mean firstorder_Variance firstorder_Skewness firstorder_Kurtosis "
        "firstorder_10Percentile firstorder_Median firstorder_90Percentile shape2D_PixelSurface "
        "shape2D_MeshSurface shape2D_Perimeter shape2D_PerimeterSurfaceRatio shape2D_Sphericity "
        "shape2D_MaximumDiameter shape2D_MajorAxisLength shape2D_MinorAxisLength shape2D_Elongation"
    )
    histogram = intensity.histogram(image, mask)[[0, 1, 2, 3, 5, 6, 7]] + (0, 0, 0, 3, 0, 0, 0)
    # Given a 2-D image and force2D, the peer looks along the rows alone.
    pairs, runs = matrices.cooccurrence(levels)[0, 0], matrices.run_length(levels)[0]
    ours = [*pairs, *runs, *histogram, *outline.geometry(mask, (1, 1))[:9]]
    assert ours == pytest.approx([peer[f"original_{name}"] for name in names.split()], abs=1e-6)


def test_the_ibsi_phantom_gives_the_consensus_values(shared):
    folder = shared / "data" / "ibsi"
    image, mask = (nibabel.load(folder / f"{n}.nii.gz").get_fdata() for n in ("phantom", "mask"))
    consensus = pd.read_csv(folder / "reference_values.csv", sep=";", index_col="tag").iloc[:, 0]
    tags = (
        "cm_energy cm_contrast cm_corr cm_joint_var cm_inv_diff_mom cm_sum_avg cm_sum_var "
        "cm_sum_entr cm_joint_entr cm_diff_var cm_diff_entr rlm_sre rlm_lre rlm_glnu rlm_rlnu "
        "rlm_r_perc"
    )
    wanted = [f"{tag}_2D_avg" for tag in tags.split()]
    wanted += [f"stat_{tag}" for tag in ("mean", "var", "skew", "kurt", "p10", "median", "p90")]
    ours = averaged(np.moveaxis((image * mask).astype(int), 2, 0))
    ours += list(intensity.histogram(image, mask > 0)[[0, 1, 2, 3, 5, 6, 7]])
    assert [float(f"{value:.3g}") for value in ours] == consensus[wanted].tolist()


def test_every_distance_and_direction_equals_scikit_image():
    image = gaussian_filter(NOISE, (1, 2))
    levels, ours = grey_levels(image, RING), features(image, RING)
    for distance in matrices.DISTANCES:
        for angle in matrices.DIRECTIONS:
            # Its angles turn the other way, and its distances are Euclidean.
            length = distance * (np.sqrt(2) if angle % 90 else 1)
            matrix = graycomatrix(levels, [length], [-np.radians(angle)], 65, symmetric=True)
            for name, theirs in (("contrast",) * 2, ("correlation",) * 2, ("energy", "ASM")):
                expected = graycoprops(matrix[1:, 1:], theirs)[0, 0]
                assert ours[f"cooccurrence_{name}_d{distance}_{angle}"] == pytest.approx(expected)


def test_brightness_contrast_and_the_surroundings_change_nothing():
    other = np.where(RING, 500 + 40 * NOISE, np.nan)
    assert features(other, RING).tolist() == pytest.approx(features(NOISE, RING).tolist())


def test_stripes_show_in_their_own_direction():
    stripes = np.indices((16, 16))[1] % 2.0
    found = features(stripes, np.ones((16, 16), bool))
    assert found[["runlength_long_runs_0", "runlength_long_runs_90"]].tolist() == [1, 256]
    # One SD either side of the mean is levels 22 and 43.
    assert found.filter(regex="wavelet_.._s1").tolist() == pytest.approx([0, 10.5**2, 0, 0])
    assert found["gradient_nonzero"] == 0


def test_a_ramp_has_its_slope_and_twice_the_contrast_at_each_scale():
    ramp, everything = 3.0 * np.indices((200, 200))[0], np.ones((200, 200), bool)
    assert intensity.gradient(ramp, RING.repeat(5, 0).repeat(5, 1)[:200, :200])[0] == 6
    amplitudes = np.sqrt(intensity.wavelet(ramp, everything)[:, 2])
    assert amplitudes == pytest.approx([1.5, 3, 6, 12], rel=0.03)


def test_planted_autoregressive_weights_are_recovered():
    weights, image = (0.5, -0.2, 0.3, 0.1), np.random.default_rng(1).standard_normal((150, 150))
    for row in range(1, 150):
        for column in range(1, 149):
            before = image[row, column - 1], *image[row - 1, column - 1 : column + 2]
            image[row, column] += np.dot(weights, before)
    found = intensity.autoregressive(image, np.ones(image.shape, bool))
    assert found == pytest.approx([*weights, 1 / image.std()], abs=0.02)


def test_a_rings_geometry_is_in_millimetres():
    radius = np.hypot(*(np.indices((200, 100)) * [[[0.25]], [[0.5]]] - 25))
    found = features(radius, (radius > 12) & (radius < 20), (0.25, 0.5)).filter(like="geometry_")
    names = ["area_mm2", "diameter_mm", "elongation", "solidity", "greatest_thickness_mm"]
    assert found[[f"geometry_{name}" for name in names]].tolist() == pytest.approx(
        [np.pi * (400 - 144), 40, 1, 1 - 144 / 400, 8], rel=0.03
    )


def test_what_a_region_does_not_define_is_nan():
    line = np.zeros(RING.shape, bool)
    line[5, 3:30] = True
    thin, flat = features(NOISE, line), features(np.ones(RING.shape), RING)
    assert thin.filter(regex="^(gradient|autoregressive|wavelet)|^cooc.*_90$").isna().all()
    assert thin.filter(regex="^(histogram|runlength|geometry)|^cooc.*_0$").notna().all()
    assert list(flat.dropna().index) == list(flat.filter(like="geometry_").index)
    assert features(NOISE, RING).notna().all()


@given(st.data(), st.tuples(st.integers(1, 7), st.integers(1, 7)))
def test_no_tiny_region_gives_an_infinity_or_a_warning(data, shape):
    image = data.draw(arrays(float, shape, elements=st.sampled_from([0, 1, 7, np.nan, np.inf])))
    mask = data.draw(arrays(bool, shape))
    found = features(image, mask)
    assert not np.isinf(found).any()
    assert found.fillna(0)["geometry_area_mm2"] == mask.sum()
    assert outline.perturbed(mask, np.random.default_rng(0)).any() or not mask.any()


def test_a_perturbed_mask_is_seeded_close_and_unbiased():
    masks = [outline.perturbed(RING, np.random.default_rng(seed)) for seed in (0, *range(60))]
    assert np.array_equal(masks[0], masks[1])
    dice = [2 * (own & RING).sum() / (own.sum() + RING.sum()) for own in masks]
    assert 0.85 < min(dice) <= max(dice) < 1
    assert np.mean([own.sum() for own in masks]) == pytest.approx(RING.sum(), rel=0.02)

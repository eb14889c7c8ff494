"""Texture extraction against PyRadiomics: python -m benchmarks.texture PEER_PYTHON

PyRadiomics 3.0.1 needs NumPy 1, so it runs in the Python of another environment.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from analysis.data.features import Slice
from analysis.demo.radiomics import REGIONS, simulate_radiomics
from analysis.methods.texture import intensity, matrices, outline
from analysis.methods.texture.extraction import cropped, grey_levels, texture_features
from benchmarks.timing import report

SUBJECTS, ROUNDS, SPACING = 20, 5, (1.25, 1.0)
# In the order of this project's values.
SHARED = {
    "glcm": "JointEnergy Contrast Correlation SumSquares Idm SumAverage ClusterTendency SumEntropy "
    "JointEntropy DifferenceVariance DifferenceEntropy",
    "glrlm": "ShortRunEmphasis LongRunEmphasis GrayLevelNonUniformity RunLengthNonUniformity "
    "RunPercentage",
    "firstorder": "Mean Variance Skewness Kurtosis 10Percentile Median 90Percentile",
    "shape2D": "PixelSurface MeshSurface Perimeter PerimeterSurfaceRatio Sphericity "
    "MaximumDiameter MajorAxisLength MinorAxisLength Elongation",
}
# It is given the grey levels ready made, and asked only for the features that both have.
PEER = """
import json, sys, time
import numpy as np, radiomics, SimpleITK as itk
from radiomics.featureextractor import RadiomicsFeatureExtractor
radiomics.setVerbosity(50)
wanted, spacing, distances = json.loads(sys.argv[2])
extractor = RadiomicsFeatureExtractor(force2D=True, binWidth=1, additionalInfo=False)
extractor.settings["distances"] = distances
extractor.disableAllFeatures()
extractor.enableFeaturesByName(**{family: names.split() for family, names in wanted.items()})
def image(pixels):
    made = itk.GetImageFromArray(pixels[None].astype(np.int16))
    made.SetSpacing([*spacing[::-1], 1])
    return made
pairs = [(image(levels), image(levels > 0)) for levels in np.load(sys.argv[1]).values()]
extractor.execute(*pairs[0])
start = time.process_time()
found = [extractor.execute(*pair) for pair in pairs]
seconds = time.process_time() - start
keys = [f"original_{family}_{name}" for family, names in wanted.items() for name in names.split()]
print(json.dumps([seconds, [[float(own[key]) for key in keys] for own in found]]))
"""


def shared_families(region, distances):
    region = cropped(region, 0)
    levels = grey_levels(region.image, region.mask)
    return [
        *matrices.cooccurrence(levels, distances).mean(axis=(0, 1)),
        *matrices.run_length(levels).mean(axis=0),
        *intensity.histogram(levels, region.mask)[[0, 1, 2, 3, 5, 6, 7]] + (0, 0, 0, 3, 0, 0, 0),
        *outline.geometry(region.mask, region.spacing)[:9],
    ]


def timed(work, regions, *arguments):
    start = time.process_time()
    values = [work(region, *arguments) for region in regions]
    return time.process_time() - start, values


def peer(python, file, distances):
    settings = json.dumps([SHARED, SPACING, distances])
    return json.loads(subprocess.check_output([python, "-c", PEER, file, settings]))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    demo = simulate_radiomics()
    regions = [
        Slice(image, demo.outlines[subject, 1] == label, SPACING)
        for subject, image in list(demo.images.items())[:SUBJECTS]
        for label in REGIONS
    ]
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "levels.npz")
        np.savez(file, *(grey_levels(own.image, own.mask) for own in regions))
        for distances in ((1,), matrices.DISTANCES):
            rounds = [
                (timed(shared_families, regions, distances), peer(sys.argv[1], file, distances))
                for _ in range(ROUNDS)
            ]
            ours, theirs = np.median([[own[0] for own in pair] for pair in rounds], axis=0)
            print(f"The four shared families, with co-occurrence at distances {distances}")
            report("  A region", 1000 * ours / len(regions), "ms")
            report("  A region, PyRadiomics", 1000 * theirs / len(regions), "ms")
            report("  Times as fast", theirs / ours, "", at_least=2)
            if len(distances) == 1:
                # Further out, the peer averages over more directions than four.
                errors = np.subtract(rounds[0][0][1], rounds[0][1][1])
                # It also counts the levels from the lowest one present, which moves their sums.
                errors[:, 5] -= [2 * (own[own > 0].min() - 1) for own in np.load(file).values()]
                error = np.abs(errors).max()
                report("  Largest difference in any of 32 features", error, "", at_most=1e-6)
    everything = np.median([timed(texture_features, regions)[0] for _ in range(ROUNDS)])
    report("All seven families of a region", 1000 * everything / len(regions), "ms")

"""IMCA, a large cohort and one patient: python -m benchmarks.indices"""

import itertools
import statistics
import tempfile
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from playwright.sync_api import sync_playwright

import cohortshape as cs
from analysis.methods.geometry.procrustes import generalised_procrustes
from analysis.methods.statistics import imca
from benchmarks.doors import COMMAND
from benchmarks.explore import SEED, scikit_learn_pipeline
from benchmarks.targets import TIME_TOGGLE
from benchmarks.timing import peer_seconds, report, seconds
from tests.null_cohorts import noise_comparison
from tests.serving import find_chromium, serving, settled

SPEC = cs.ModeSpec("group", confounders=("age", "bsa", "sex"))
NOISE_SEEDS = range(10_000, 10_200)


def pairwise_divergence(z, is_case, kind):
    """The Bhattacharyya distance and its gradient from a kernel between every two subjects."""
    apart, densities, slopes = z[:, None] - z, [], []
    for own in (is_case, ~is_case):
        width = 1.144 * z[own].std(ddof=1) * own.sum() ** -0.2
        kernel = np.exp(-((apart[:, own] / width) ** 2) / 2) / (width * own.sum())
        densities.append(kernel.sum(axis=1) + 1e-30)
        slopes.append(-kernel * apart[:, own] / width**2)
    share = densities[0] / (densities[0] + densities[1])
    terms = np.sqrt(share * (1 - share)) + 1e-30
    by_share = -(1 - 2 * share) / (2 * terms * terms.sum())
    gradient = np.zeros_like(z)
    for own, slope, sign, other in zip(
        (is_case, ~is_case), slopes, (1, -1), densities[::-1], strict=True
    ):
        weights = sign * by_share * other / (densities[0] + densities[1]) ** 2
        gradient += weights * slope.sum(axis=1)
        gradient[own] -= weights @ slope
    return -np.log(terms.mean()), gradient


def imca_alone():
    rng, is_case = np.random.default_rng(SEED), np.arange(2291) < 300
    scores = rng.standard_normal((2291, 92)) * np.where(is_case, 1.3, 1)[:, None]
    scores[is_case] += 2 / np.arange(1, 93)
    scores = (scores - scores.mean(axis=0)) / scores.std(axis=0)
    ours = seconds(lambda: imca.imca_directions(scores, is_case, "bhattacharyya"))
    with patch.object(imca, "divergence", pairwise_divergence):
        peer = peer_seconds(lambda: imca.imca_directions(scores, is_case, "bhattacharyya"), 1)
    report("IMCA at 2,291 x 92", ours, "s", at_most=0.1)
    report("  speed-up over a pairwise kernel", peer / ours, "x", at_least=50)


def large_cohort(cohort):
    study = cohort.study()
    aligned = generalised_procrustes(np.concatenate([s.vertices for s in study.shapes], axis=1))
    confounders = study.table[["age", "bsa"]].assign(sex=study.table["sex"].cat.codes).to_numpy()
    inputs = (
        aligned.reshape(len(aligned), -1),
        confounders,
        (study.table["group"] == "infarct").to_numpy(),
    )
    peer = peer_seconds(lambda: scikit_learn_pipeline(*inputs), 1)
    fresh = iter([cohort.study() for _ in range(3)])
    ours = seconds(lambda: cs.run(next(fresh), SPEC), 3)
    report("2,291 x 10,092: first run, with alignment and 10 folds", ours, "s")
    report("  scikit-learn, on shapes already aligned", peer, "s")
    report("  speed-up", peer / ours, "x", at_least=5)
    cs.run(study, SPEC)
    seeds = itertools.count(1)
    for reducer in ("pca_pls", "lda", "imca"):
        later = seconds(lambda r=reducer: cs.run(study, replace(SPEC, reducer=r, seed=next(seeds))))
        report(f"  a later run, {reducer}", 1000 * later, "ms", at_most=300)
    spec = cs.CompareSpec("group", confounders=SPEC.confounders)
    report("  the comparison of models", seconds(lambda: cs.compare(study, spec), 1), "s")
    others = cs.simulate_infarcts(SEED + 1)
    first = {key: own[:1] for key, own in others.vertices.items()}
    newcomer = cs.Study.from_arrays(first, others.faces, others.table[:1])
    asked = cs.PatientSpec("group", confounders=SPEC.confounders)
    report("  a new patient", seconds(lambda: cs.patient(study, asked, newcomer)), "s", at_most=1)
    return study


def toggles(study):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        cs.Workspace(folder).save(study, "large")
        with serving([*COMMAND, "serve"], folder) as address:
            page = playwright.chromium.launch(executable_path=find_chromium(playwright)).new_page()
            page.goto(f"{address}explore?study=large&outcome=group&confounders=age&confounders=sex")
            times = []
            for text in ("Deflation", "None", "Both", "LDA", "PLS", "IMCA", "PCA"):
                settled(page)
                times.append(page.evaluate(TIME_TOGGLE, text)[0])
    report("  the server's answer to a toggle", statistics.median(times), "ms", at_most=300)


if __name__ == "__main__":
    imca_alone()
    toggles(large_cohort(cs.simulate_infarcts(SEED)))
    found = list(map(noise_comparison, NOISE_SEEDS))
    for name in ("LDA", "IMCA"):
        areas = [own.table.loc[name, "held_out_auc"] for own in found]
        report(f"{len(found)} noise cohorts of 166: mean held-out AUC, {name}", np.mean(areas), "")
    rejected = 100 * np.mean([own.shape_adds <= 0.05 for own in found])
    report("  the added-value test rejects", rejected, "%", at_most=7)

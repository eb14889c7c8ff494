"""The mode analysis through the API, the command and the page: python -m benchmarks.explore"""

import itertools
import statistics
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

import cohortshape as cs
from analysis.methods.geometry.procrustes import generalised_procrustes
from benchmarks.doors import COMMAND
from benchmarks.targets import TIME_TOGGLE
from benchmarks.timing import peer_seconds, report, seconds
from tests.serving import find_chromium, serving, settled

# Not the demo's own seed, on which the code was developed.
SEED = 2027
SPEC = cs.ModeSpec("group", confounders=("age", "bsa", "sex"))


def scikit_learn_pipeline(shapes, confounders, is_case):
    everyone = np.arange(len(shapes))
    for train, test in [(everyone, everyone), *StratifiedKFold(10).split(shapes, is_case)]:
        pca = PCA(20, random_state=0)
        scores = pca.fit_transform(shapes[train])
        pls = PLSRegression(3, scale=False).fit(scores, is_case[train])
        features = np.column_stack([pls.transform(scores), confounders[train]])
        model = LogisticRegression().fit(features, is_case[train])
        model.predict_proba(
            np.column_stack([pls.transform(pca.transform(shapes[test])), confounders[test]])
        )


def peer_inputs(study):
    aligned = generalised_procrustes(np.concatenate([s.vertices for s in study.shapes], axis=1))
    confounders = study.table[["age", "bsa"]].assign(sex=study.table["sex"].cat.codes)
    confounders = ((confounders - confounders.mean()) / confounders.std()).to_numpy()
    is_case = (study.table["group"] == "athlete").to_numpy()
    return aligned.reshape(len(aligned), -1), confounders, is_case


def through_the_api(simulated):
    study = simulated.study()
    inputs = peer_inputs(study)
    peer = peer_seconds(lambda: scikit_learn_pipeline(*inputs))
    fresh = iter([simulated.study() for _ in range(5)])
    report(
        "API: first run, with alignment", 1000 * seconds(lambda: cs.run(next(fresh), SPEC)), "ms"
    )
    seeds = itertools.count()
    ours = seconds(lambda: cs.run(study, replace(SPEC, seed=next(seeds))), 31)
    report("API: a later run (fit, 10 folds, curves and the global test)", 1000 * ours, "ms")
    report("scikit-learn: fit and 10 folds, on aligned shapes", 1000 * peer, "ms")
    report("  speed-up", peer / ours, "x", at_least=20)


def through_the_command(folder):
    def timed(*arguments):
        command = [*COMMAND, *map(str, arguments), "--workspace", folder / "workspace"]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True), 1)

    report("Command: --help", timed("--help"), "s")
    report("Command: demo", timed("demo", "athletes", folder / "demo", "--seed", SEED), "s")
    report("Command: import", timed("import", folder / "demo", "--name", "hearts"), "s")
    report("Command: first modes", timed("modes", "hearts", "--outcome", "group"), "s")


def through_the_page(folder):
    with (
        serving([*COMMAND, "serve"], folder / "workspace") as address,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(f"{address}explore?study=hearts&confounders=age&confounders=bsa&confounders=sex")
        settled(page)
        times = []
        # No combination comes twice, so none is answered from the cache.
        for text in [
            "None",
            "Deflation",
            "Both",
            "PLS",
            "Deflation",
            "None",
            "Covariate",
            "PCA",
            "None",
            "Deflation",
            "Both",
        ]:
            page.wait_for_timeout(500)
            times.append(page.evaluate(TIME_TOGGLE, text))
            settled(page)
        answered, redrawn, shown = map(statistics.median, zip(*times, strict=True))
        report("Page: a toggle answered by the server", answered, "ms", at_most=50)
        report(
            "Page: a toggle, from the click until both views are redrawn",
            redrawn,
            "ms",
            at_most=250,
        )
        report("Page: the same, until the frame is shown, with its curves", shown, "ms")
        requests = []
        page.on("request", requests.append)
        for position in range(-3, 4):
            page.get_by_label("Position along the deformations").fill(str(position))
            page.wait_for_timeout(100)
        report("Page: requests in seven slider steps", len(requests), "", at_most=0)


if __name__ == "__main__":
    through_the_api(cs.simulate_athletes(SEED))
    with tempfile.TemporaryDirectory() as scratch:
        through_the_command(Path(scratch))
        through_the_page(Path(scratch))

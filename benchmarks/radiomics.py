"""The radiomics grid: its speed, its behaviour on noise, and its AUC on public tables.

python -m benchmarks.radiomics [speed] [noise] [wide_noise] [error_rates] [tables]
"""

import sys
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
from joblib import parallel_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from analysis.methods.radiomics import classifiers
from analysis.methods.radiomics.filters import independent, uncorrelated
from analysis.workflows.radiomics.grid import prepare_radiomics, radiomics
from analysis.workflows.radiomics.spec import RadiomicsSpec
from benchmarks.timing import report, seconds
from tests.feature_cohorts import feature_study, table_study

TABLES = Path(__file__).parents[2] / "shared" / "data" / "radmlbench"
BASELINES = {"WORC-Lipo": 0.87, "Granata2021": 0.67, "Ramella2018": 0.68}
CONFOUNDERS = ("age", "bmi", "bsa", "pressure")


class Selecting(TransformerMixin, BaseEstimator):
    """A selector as a pipeline's step. The peer gets our filters, since it has none."""

    def __init__(self, name):
        self.name = name

    def fit(self, values, outcome=None):
        filters = {"lincomb": independent, "corr": lambda own: uncorrelated(own, 0.5)}
        self.kept_ = filters[self.name](values) if self.name in filters else slice(None)
        self.pca_ = PCA(0.85).fit(values) if self.name == "pca" else None
        return self

    def transform(self, values):
        if self.pca_ is None:
            return values[:, self.kept_]
        return self.pca_.transform(values) / np.sqrt(self.pca_.explained_variance_.mean())


def peer_model(name, own, rows, columns):
    """scikit-learn's quickest estimator for one of our settings."""
    if name == "linear":
        return RidgeClassifier(1e-6)
    if name in ("logistic", "ridge"):
        return LogisticRegression(C=own["cost"] / columns)
    if name in ("lasso", "elastic_net"):
        share, solver = (1, "liblinear") if name == "lasso" else (0.5, "saga")
        return LogisticRegression(C=1 / (rows * own["penalty"]), l1_ratio=share, solver=solver)
    if name == "svm_poly":
        return SVC(C=own["cost"], kernel="poly", degree=own["degree"], gamma="auto", coef0=1)
    if name == "svm_rbf":
        return SVC(C=own["cost"], gamma=own["gamma"] / columns)
    if name == "random_forest":
        tried = classifiers.features_tried(own, columns)
        return RandomForestClassifier(classifiers.TREES, max_features=tried)
    if name == "boosting":
        return GradientBoostingClassifier(
            n_estimators=own["trees"], max_depth=own["depth"], **classifiers.BOOSTING
        )
    return MLPClassifier(
        own["layers"],
        "tanh",
        solver="lbfgs",
        alpha=own["decay"],
        max_iter=classifiers.NETWORK_STEPS,
    )


def nested_searches(plan):
    values, is_case, aucs = plan.readings.values[:, 0], plan.is_case, []
    folds = [(plan.folds[0] != fold, plan.folds[0] == fold) for fold in np.unique(plan.folds[0])]
    folds = [tuple(map(np.flatnonzero, own)) for own in folds]
    for selector, name in product(plan.grid.selectors, plan.grid.classifiers):
        steps = [("scale", StandardScaler()), ("select", Selecting(selector))]
        shape = Pipeline(steps).fit_transform(values[folds[0][0]]).shape
        models = [peer_model(name, own, *shape) for own in classifiers.CLASSIFIERS[name].settings]
        search = GridSearchCV(
            Pipeline([*steps, ("model", models[0])]),
            {"model": models},
            scoring="roc_auc",
            cv=StratifiedKFold(plan.spec.tuning_folds),
        )
        aucs.append(cross_val_score(search, values, is_case, cv=folds, scoring="roc_auc").mean())
    return aucs


def speed():
    study = feature_study(effect=1)
    quick = RadiomicsSpec("group", confounders=CONFOUNDERS)
    taken = seconds(lambda: radiomics(study, quick), 1)
    report("Quick preset at 82 x 696, with the workers' start", taken, "s", at_most=15)
    for preset in ("quick", "full"):
        spec = RadiomicsSpec(
            "group", preset=preset, approaches="original", region_sets="combined", repeats=1
        )
        with threadpool_limits(1), parallel_config("sequential"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            start = time.process_time()
            ours = radiomics(study, spec)
            middle = time.process_time()
            theirs = nested_searches(prepare_radiomics(study, spec))
            ratio = (time.process_time() - middle) / (middle - start)
        report(f"{len(theirs)} models ({preset}): processor time", middle - start, "s")
        report("  against nested scikit-learn searches", ratio, "x", at_least=3)
        gap = np.mean([cell.auc for cell in ours.cells]) - np.mean(theirs)
        report("  mean AUC, less theirs", gap, "")


def noise(seeds=40, **settings):
    found = [
        radiomics(feature_study(seed), RadiomicsSpec("group", seed=seed, **settings))
        for seed in range(seeds)
    ]
    means = np.mean([own.table["auc"].groupby("approach").mean() for own in found], axis=0)
    print(f"{seeds} cohorts of noise, {len(found[0].cells)} models each")
    for approach, mean in zip(sorted(found[0].spec.grid.approaches), means, strict=True):
        report(f"  {approach}: mean AUC {mean:.3f}, off 0.5 by", abs(mean - 0.5), "", at_most=0.04)
    corrected = [own.auc for own in found]
    report("  the best model's AUC", np.mean([own.best.auc for own in found]), "")
    report("  corrected for picking it", np.mean(corrected), "", at_most=0.55)
    report("  that mean's standard error", np.std(corrected, ddof=1) / np.sqrt(seeds), "")
    # The cohorts' chance signal moves both alike, so their difference is far more precise.
    excess = [own.auc - own.table["auc"].mean() for own in found]
    report("  corrected, less the mean of all models", np.mean(excess), "")
    covered = [own.auc_interval[0] <= 0.5 <= own.auc_interval[1] for own in found]
    report("  intervals that hold 0.5", 100 * np.mean(covered), "%")


def wide_noise():
    """Every selector, and the classifiers that are quick enough for many cohorts."""
    names = [own for own in classifiers.CLASSIFIERS if own not in ("neural_net", "mlp", "boosting")]
    noise(12, preset="full", classifiers=names, region_sets="combined", repeats=1)


def error_rates(seeds=400):
    """Rejections at 5 %. The classifiers play no part in these tests, so one is enough."""
    spec = RadiomicsSpec(
        "group",
        confounders=CONFOUNDERS,
        approaches=("original", "dafit_icc2"),
        classifiers="linear",
        permutations=199,
    )
    for title, truth in {
        "noise": {},
        "a proxy for the confounders": {"proxy": 1},
        "the proxy and an effect of 1.2 SD": {"proxy": 1, "effect": 1.2},
    }.items():
        found = [
            radiomics(feature_study(seed, features=30, **truth), spec) for seed in range(seeds)
        ]
        print(f"{seeds} cohorts whose features are {title}")
        for name, p_values in {
            "differ between the groups": [own.permutation.p_value for own in found],
            "add to the confounders": [own.adds_p_value for own in found],
            "add to age alone": [own.partitions[2].p_value for own in found],
        }.items():
            report(f"  said to {name}", 100 * np.mean(np.less_equal(p_values, 0.05)), "%")


def tables(seeds=10):
    for name, baseline in BASELINES.items():
        study = table_study(TABLES / f"{name}.csv.gz")
        aucs = [radiomics(study, RadiomicsSpec("Target", seed=seed)).auc for seed in range(seeds)]
        report(f"{name}: corrected AUC, default seed", aucs[0], "", at_least=baseline - 0.04)
        over = f"  mean of {seeds} seeds ({min(aucs):.3f} to {max(aucs):.3f})"
        report(over, np.mean(aucs), "", at_least=baseline - 0.04)


if __name__ == "__main__":
    for part in (speed, noise, wide_noise, error_rates, tables):
        if part.__name__ in (sys.argv[1:] or ["speed", "noise", "error_rates", "tables"]):
            part()

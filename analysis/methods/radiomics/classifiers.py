"""The eleven classifiers. Each fits several settings at once, and shares what they can share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from analysis.data.arrays import Flags, Floats
from analysis.data.grid_choices import Classifier
from analysis.methods.radiomics.forest import draw_bags, grow_forests
from analysis.methods.radiomics.paths import ridge_path, sparse_path
from analysis.methods.radiomics.preparation import Rows

Setting = dict[str, Any]
TREES = 150
NETWORK_STEPS = 100
BOOSTING = {"learning_rate": 0.1, "subsample": 0.5, "max_features": "sqrt"}


@dataclass(frozen=True)
class Fits:
    """Models in the order of their settings.

    Attributes
    ----------
    score
        From rows to scores (n_settings, n_rows) that are higher for cases.
    used : (n_settings, n_columns)
        The columns with any weight, for a classifier that leaves some out.
    out_of_bag : (n_settings, n_training_rows)
        Scores of the training rows by the parts of a model that never saw their subject.
    """

    score: Callable[[Floats], Floats]
    used: Flags | None = None
    out_of_bag: Floats | None = None


@dataclass(frozen=True)
class Learner:
    """`settings` run from the simplest model up. A `bagged` one is tuned without refits."""

    fit: Callable[[Rows, Sequence[Setting], int], Fits]
    settings: tuple[Setting, ...]
    bagged: bool = False


def _least_squares(rows: Rows, settings: Sequence[Setting], seed: int) -> Fits:
    share = rows.is_case.mean()
    weights = (rows.is_case - share) @ rows.scores / (rows.scores**2).sum(axis=0)
    return Fits(lambda values: (values @ rows.rotation @ weights + share)[None])


def _ridge(rows: Rows, settings: Sequence[Setting], seed: int) -> Fits:
    weights, intercepts = ridge_path(rows.scores, rows.is_case, [own["cost"] for own in settings])
    return Fits(lambda values: weights @ (values @ rows.rotation).T + intercepts[:, None])


def _sparse(l1_share: float, rows: Rows, settings: Sequence[Setting], seed: int) -> Fits:
    wanted = [own["penalty"] for own in settings]
    # A lone setting is reached along the same path as in tuning.
    steps = [penalty for penalty in _PENALTIES if penalty >= min(wanted)]
    path = sparse_path(rows.values, rows.is_case, steps, l1_share)
    weights, intercepts = (own[[steps.index(penalty) for penalty in wanted]] for own in path)
    return Fits(lambda values: weights @ values.T + intercepts[:, None], used=weights != 0)


def _svm(rows: Rows, settings: Sequence[Setting], seed: int) -> Fits:
    def kernel(own: Setting, products: Floats, distances: Floats) -> Floats:
        if "degree" in own:
            return (1 + products) ** own["degree"]
        return np.exp(-own["gamma"] * distances)

    machines = [
        SVC(C=own["cost"], kernel="precomputed").fit(kernel(own, *rows.geometry), rows.is_case)
        for own in settings
    ]

    def score(values: Floats) -> Floats:
        geometry = rows.geometry_of(values)
        return np.array(
            [
                kernel(own, *geometry)[:, svm.support_] @ svm.dual_coef_[0] + svm.intercept_
                for own, svm in zip(settings, machines, strict=True)
            ]
        )

    return Fits(score)


def _network(rows: Rows, settings: Sequence[Setting], seed: int) -> Fits:
    networks = [
        MLPClassifier(
            own["layers"],
            "tanh",
            solver="lbfgs",
            alpha=own["decay"],
            max_iter=NETWORK_STEPS,
            random_state=seed,
        ).fit(rows.scores, rows.is_case)
        for own in settings
    ]
    return Fits(
        lambda values: np.array(
            [own.predict_proba(values @ rows.rotation)[:, 1] for own in networks]
        )
    )


def features_tried(setting: Setting, columns: int) -> int:
    return int(np.clip(round(setting["tries"] * np.sqrt(columns)), 1, columns))


def _forest(rows: Rows, settings: Sequence[Setting], seed: int) -> Fits:
    rng = np.random.default_rng(seed)
    bags = draw_bags(rows.is_case, rows.subjects, TREES, rng)
    tries = [features_tried(own, rows.values.shape[1]) for own in settings]
    forests = grow_forests(rows.values, rows.is_case, bags, tries, rng)
    return Fits(
        lambda values: np.array([own.votes(values).mean(axis=0) for own in forests]),
        out_of_bag=np.array([own.out_of_bag(rows.values) for own in forests]),
    )


def _boosting(rows: Rows, settings: Sequence[Setting], seed: int) -> Fits:
    most = max(own["trees"] for own in settings)
    models = {
        depth: GradientBoostingClassifier(
            n_estimators=most, max_depth=depth, random_state=seed, **BOOSTING
        ).fit(rows.values, rows.is_case)
        for depth in {own["depth"] for own in settings}
    }

    def score(values: Floats) -> Floats:
        stages = {depth: [*own.staged_decision_function(values)] for depth, own in models.items()}
        return np.array([stages[own["depth"]][own["trees"] - 1].ravel() for own in settings])

    return Fits(score)


def _every(**choices: Sequence[Any]) -> tuple[Setting, ...]:
    return tuple(dict(zip(choices, own, strict=True)) for own in product(*choices.values()))


_PENALTIES = (0.16, 0.08, 0.04, 0.02, 0.01)
_COSTS = (0.25, 1, 4, 16)
CLASSIFIERS: dict[Classifier, Learner] = {
    "linear": Learner(_least_squares, _every()),
    # A penalty too slight to matter, except that it keeps separable groups' weights finite.
    "logistic": Learner(_ridge, _every(cost=[1e6])),
    "ridge": Learner(_ridge, _every(cost=[0.1, 1, 10, 100, 1000])),
    "elastic_net": Learner(partial(_sparse, 0.5), _every(penalty=_PENALTIES)),
    "lasso": Learner(partial(_sparse, 1.0), _every(penalty=_PENALTIES)),
    "neural_net": Learner(_network, _every(layers=[(5,)], decay=[0.5, 0.1, 0.02])),
    "mlp": Learner(_network, _every(layers=[(8,), (8, 8), (8, 8, 8)], decay=[0.1])),
    "svm_poly": Learner(_svm, _every(degree=[2, 3], cost=_COSTS)),
    "svm_rbf": Learner(_svm, _every(gamma=[0.25, 1], cost=_COSTS)),
    "random_forest": Learner(_forest, _every(tries=[0.5, 1, 2]), bagged=True),
    "boosting": Learner(_boosting, _every(depth=[1, 3], trees=[25, 50, 100])),
}

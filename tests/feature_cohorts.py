"""Simulated studies of features with a known truth, for tests and benchmarks."""

import numpy as np
import pandas as pd

from analysis.data.features import FeatureSet
from analysis.data.study import Study


def feature_study(seed=0, n=82, features=348, regions=("lv", "rv"), readings=3, effect=0, proxy=0):
    """Correlated features whose ICCs run from about 0.5 to 0.99; half the subjects are reread.

    `effect` shifts the cases' first three features of the first region, in SD. With `proxy`, the
    groups differ in four confounders, whose sum enters the features.
    """
    rng = np.random.default_rng([seed, 7])
    ids = tuple(f"s{number}" for number in range(n))
    is_case = rng.permutation(np.arange(n) < round(n * 42 / 82))
    confounders = rng.standard_normal((n, 4)) + 0.7 * bool(proxy) * is_case[:, None]
    table = pd.DataFrame(confounders, ids, ["age", "bmi", "bsa", "pressure"])
    table["group"] = pd.Categorical(np.where(is_case, "case", "control"))
    table["ef"] = rng.normal(55, 8, n).round()
    sets = []
    for region in regions:
        common = rng.standard_normal((n, 10)) @ rng.standard_normal((10, features)) / np.sqrt(10)
        truth = (common + rng.standard_normal((n, features))) / np.sqrt(2)
        truth[:, :3] += effect * is_case[:, None] * (region == regions[0])
        truth[:, : features // 3] += proxy * confounders.sum(axis=1, keepdims=True) / 2
        names = tuple(f"f{number}" for number in range(features))
        for reading in range(1, readings + 1):
            values = truth + np.linspace(0.1, 1, features) * rng.standard_normal(truth.shape)
            count = n if reading == 1 else round(n * 40 / 82)
            sets.append(FeatureSet(region, reading, ids[:count], names, values[:count]))
    return Study(table, (), features=tuple(sets))


def table_study(path):
    """A table of `ID`, features and `Target`, all of whose other columns count as features."""
    table = pd.read_csv(path, dtype={"ID": str}).set_index("ID")
    own = FeatureSet("", 1, tuple(table.index), tuple(table), table.to_numpy(float))
    return Study(table[[]], (), features=(own,))

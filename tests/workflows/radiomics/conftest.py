from dataclasses import replace

import numpy as np
import pytest

from analysis.data.features import FeatureSet
from analysis.methods.threads import threads_for
from tests.feature_cohorts import feature_study


@pytest.fixture(autouse=True)
def _one_thread():
    with threads_for(0):
        yield


@pytest.fixture(scope="module")
def study():
    return feature_study(features=20, effect=1.5)


@pytest.fixture(scope="module")
def hearts(athletes):
    values = np.random.default_rng(0).standard_normal((len(athletes.subjects), 30))
    values[:, :3] += 1.5 * (athletes.table[["group"]] == "athlete").to_numpy()
    own = FeatureSet("lv", 1, athletes.subjects, tuple(f"f{n}" for n in range(30)), values)
    return replace(athletes, features=(own,))

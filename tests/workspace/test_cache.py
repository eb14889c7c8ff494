import os
import pickle
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from analysis.intake.parallel import Runner
from analysis.workflows.memo import Memo
from analysis.workspace.cache import DiskCache


@pytest.mark.parametrize("on_disk", [True, False])
def test_identical_requests_are_computed_once_and_hold_up_no_others(tmp_path, on_disk):
    memo, computed, both_under_way = Memo(), [], threading.Barrier(2, timeout=30)

    def ask(key):
        def compute():
            computed.append(key)
            both_under_way.wait()
            time.sleep(0.05)
            return key * 2

        return (DiskCache(tmp_path) if on_disk else memo).get(key, str, compute)

    with ThreadPoolExecutor(20) as people:
        assert list(people.map(ask, "ab" * 10)) == ["aa", "bb"] * 10
    assert sorted(computed) == ["a", "b"]


def test_past_its_bytes_the_cache_drops_the_least_recently_used(tmp_path, monkeypatch):
    monkeypatch.setenv("COHORTSHAPE_CACHE_MB", "1")
    computed = []

    def ask(key, size=300_000):
        DiskCache(tmp_path).get(
            key, np.ndarray, lambda: computed.append(key) or np.ones(size, bool)
        )

    for key in "abcadacdb":
        ask(key)
        assert sum(file.stat().st_size for file in tmp_path.iterdir()) <= 1e6
    assert "".join(computed) == "abcdb"
    ask("large", 2_000_000)
    ask("large")
    assert computed.count("large") == 1


def test_one_changed_byte_of_an_array_is_noticed(tmp_path):
    values = np.asfortranarray(np.ones((300, 300)))
    DiskCache(tmp_path).get("a", np.ndarray, lambda: values)
    assert (DiskCache(tmp_path).get("a", np.ndarray, pytest.fail) == 1).all()
    with next(tmp_path.glob("[!.]*")).open("r+b") as stream:
        stream.seek(5000)
        stream.write(b"\x01")
    assert (DiskCache(tmp_path).get("a", np.ndarray, lambda: values) == 1).all()


def test_a_pickle_from_elsewhere_is_never_loaded(tmp_path, monkeypatch):
    def ask(folder, answer):
        found = DiskCache(folder / "cache").get("a", str, lambda: answer)
        return found, *Runner(checkpoints=folder / "steps").map("", os.getenv, [("ANSWER",)], 1)

    monkeypatch.setenv("ANSWER", "theirs")
    ask(tmp_path / "theirs", "theirs")
    monkeypatch.setenv("ANSWER", "ours")
    assert ask(tmp_path / "theirs", "ours") == ("theirs", "theirs")
    shutil.copytree(tmp_path / "theirs", tmp_path / "copy")
    monkeypatch.setattr(pickle, "load", pytest.fail)
    assert ask(tmp_path / "copy", "ours") == ("ours", "ours")

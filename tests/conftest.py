import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import cohortshape as cs

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _own_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("COHORTSHAPE_WORKSPACE", str(tmp_path / "workspace"))


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the public data and peers' values in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def lv_cohort(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lv") / "cohort"
    subprocess.run([sys.executable, shared / "tools" / "write_lv_cohort.py", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def simulated():
    return cs.simulate_athletes()


@pytest.fixture(scope="session")
def athletes(simulated):
    return simulated.study()

"""Installed outside the checkout, beside a user's files that share our top-level names."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import urllib.request
import venv
from pathlib import Path

import pytest

from tests.cohorts import write_blobs
from tests.conftest import ROOT
from tests.serving import serving


def run(*arguments, cwd=None):
    return subprocess.run(arguments, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(tmp_path, source, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    copy = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "dist")
    )
    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", copy)
        (target,) = (tmp_path / "dist").glob("*.whl")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for step in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Copy"]):
            run("git", *step, cwd=copy)
        target = f"git+{copy.as_uri()}"
    venv.create(tmp_path / "env")
    paths = sysconfig.get_paths("venv", {"base": tmp_path / "env"})
    # A path file lends our dependencies, but not the editable install that lies among them.
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python, command = (Path(paths["scripts"], name) for name in ("python", "cohortshape"))
    run(
        python,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--no-build-isolation",
        "--ignore-installed",
        target,
        cwd=tmp_path,
    )
    shutil.rmtree(copy, ignore_errors=True)
    installed = {name for name in os.listdir(paths["purelib"]) if "." not in name}
    assert installed == {"cohortshape"}

    work = tmp_path / "work"
    write_blobs(work / "cohort")
    for name in ("analysis.py", "components.py", "app.py"):
        (work / name).write_text("raise SystemExit('the user file ran')")
    run(python, "-m", "cohortshape", "import", "cohort", "--name", "a", cwd=work)
    found = json.loads(
        run(command, "modes", "a", "--outcome", "group", "--json", "--out", "out", cwd=work)
    )
    script = (
        "import cohortshape as cs; print(cs.run(cs.read_study('cohort'), "
        "cs.ModeSpec('group')).held_out.auc)"
    )
    assert float(run(python, "-c", script, cwd=work)) == found["held_out"]["auc"] > 0.8
    with serving([python, "-m", "cohortshape", "serve"], work / "workspace", cwd=work) as address:
        assert (
            b"CohortShape.Viewer"
            in urllib.request.urlopen(f"{address}assets/viewer/viewer.js").read()
        )

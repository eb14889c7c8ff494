"""The manual's examples run as they are written."""

import re
import shlex

import cohortshape as cs
from cohortshape.cli import main
from tests.conftest import ROOT

MANUAL = (ROOT / "docs" / "api.md").read_text("utf-8")


def test_the_commands(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    for line in re.search("```sh\n(.*?)```", MANUAL, re.DOTALL)[1].splitlines():
        main(shlex.split(line)[1:])
    assert (tmp_path / "report" / "report.html").exists()
    assert "sim002 has an index" in capfd.readouterr().out


def test_the_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(re.search("```python\n(.*?)```", MANUAL, re.DOTALL)[1], {})
    assert "From Python" in cs.Workspace()


def test_every_public_name_is_in_the_manual():
    assert [name for name in cs.__all__ if name not in MANUAL and name[0] != "_"] == []

"""The manual's examples run as they are written."""

import re
import shlex

import pytest

import cohortshape as cs
from cohortshape.cli import commands, main
from tests.conftest import ROOT

MANUAL = (ROOT / "docs" / "api.md").read_text("utf-8")
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_page_has_true_links_options_and_benchmarks(page):
    """Commands that need a proxy or a cluster are parsed here; their own tests run them."""
    text = page.read_text("utf-8")
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings
            ]
    for line in re.findall("^cohortshape (.*)", text, re.MULTILINE):
        commands.parse_args(shlex.split(line), exit_on_error=False)
    for module in re.findall(r"python -m benchmarks\.(\w+)", text):
        assert (ROOT / "benchmarks" / f"{module}.py").exists()

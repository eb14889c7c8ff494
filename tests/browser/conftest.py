import re
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

import cohortshape as cs
from tests.conftest import ROOT, SHARED
from tests.serving import find_chromium, serving, settled

# Chromium's advice to plotly.js about its own canvases, on any page that draws in 3-D.
PERFORMANCE_HINT = re.compile("GPU stall due to ReadPixels|willReadFrequently")
TOKEN = "a-token-for-the-tests"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def served_workspace(tmp_path_factory):
    return cs.Workspace(tmp_path_factory.mktemp("served"))


@pytest.fixture(scope="session")
def address(served_workspace, tmp_path_factory):
    # Under a path prefix, so that any address which ignores it fails every test.
    env = {"DASH_URL_BASE_PATHNAME": "/shapes/", "COHORTSHAPE_TOKEN": TOKEN}
    folders = [tmp_path_factory.getbasetemp(), *[SHARED][: SHARED.is_dir()]]
    command = [sys.executable, ROOT / "app.py", *(f"--import-from={own}" for own in folders)]
    with serving(command, served_workspace.folder, env=env) as found:
        yield found


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        if not (chromium := find_chromium(playwright)):
            pytest.skip("needs Chromium: put it on PATH, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A page whose console must stay empty, and which must contact only this machine."""
    context = browser.new_context(
        viewport={"width": 1280, "height": 720},
        extra_http_headers={"Authorization": f"token {TOKEN}"},
    )
    page, complaints = context.new_page(), []
    page.set_default_timeout(60_000)
    page.on(
        "console", lambda line: PERFORMANCE_HINT.search(line.text) or complaints.append(line.text)
    )
    page.on("pageerror", lambda error: complaints.append(error.stack))
    local = ("http://127.0.0.1:", "blob:", "data:", "file:")
    page.on(
        "request", lambda request: request.url.startswith(local) or complaints.append(request.url)
    )
    yield page
    context.close()
    assert not complaints


@pytest.fixture
def hearts(page, address, served_workspace, athletes):
    if "hearts" not in served_workspace:
        served_workspace.save(athletes, "hearts")
    page.goto(f"{address}explore?study=hearts&confounders=age&confounders=bsa&confounders=sex")
    settled(page)
    return page

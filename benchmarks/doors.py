"""Timing each feature through the API, the command and the page, each in a workspace of its own."""

import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlencode

import psutil

import cohortshape as cs
from benchmarks.features import COHORTS, FEATURES, PICTURE
from benchmarks.timing import Cost, in_a_process

COMMAND = [sys.executable, "-m", "cohortshape"]
SIZES = {"small": 0.4, "paper": 1, "tenfold": 10}


def command(workspace, *arguments):
    """Its cost, with Python's start."""
    line = [*COMMAND, *map(str, arguments), "--workspace", workspace]
    with psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        with Cost(process.pid) as cost:
            complaint = process.communicate()[1]
        assert process.returncode == 0, complaint.decode()
    return cost


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    from tests.serving import find_chromium

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(300_000)
        yield page


@contextmanager
def dashboard(workspace):
    """A page that shows the first screen, the server's address, and its process's number."""
    from tests.serving import started

    with chromium() as page, started([*COMMAND, "serve"], workspace) as (server, address):
        page.goto(address)
        page.wait_for_selector("#disk-path")
        yield page, address, server.pid


def shown(page, ready):
    page.wait_for_selector(f"{ready}, .results.refused, main.empty", state="attached")
    assert page.locator(ready).count(), page.inner_text("main")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def visit(page, address, name, feature):
    """As a link in the dashboard does, without loading its scripts again."""
    path, _, query = feature.page.partition("?")
    query = "&".join(filter(None, [urlencode({"study": name, **feature.settings}, True), query]))
    page.evaluate("(address) => CohortShape.go(address)", f"{address}{path}?{query}")
    shown(page, feature.ready)


def leave(page, address):
    page.evaluate("(address) => CohortShape.go(address)", address)
    page.wait_for_selector("#disk-path")


def through_the_api(name, files, workspace):
    """The library is loaded already, as in a notebook."""
    costs = {}
    with Cost() as costs["Import"]:
        cs.Workspace(workspace).save(cs.read_study(files, labels=COHORTS[name].labels), name)
    study = cs.Workspace(workspace).open(name)
    for feature in _features(name, "api"):
        spec = [feature.spec(**feature.settings)] if feature.spec else []
        with Cost() as costs[feature.name]:
            feature.api(study, *spec)
    return {key: str(cost) for key, cost in costs.items()}


def through_the_command(name, files, workspace):
    labels = ["--labels", COHORTS[name].labels] if COHORTS[name].labels else []
    costs = {"Import": command(workspace, "import", files, "--name", name, *labels)}
    for feature in _features(name, "command"):
        verb, *rest = feature.command.split()
        options = [
            f"--{key.replace('_', '-')}={','.join(value) if isinstance(value, tuple) else value}"
            for key, value in feature.settings.items()
        ]
        rest = [own.format(folder=workspace.with_name("out")) for own in rest]
        costs[feature.name] = command(workspace, verb, name, *rest, *options)
    return costs


def through_the_page(name, files, workspace):
    """The memory is the server's and its jobs'. An import ends with the first result on show."""
    costs = {}
    with dashboard(workspace) as (page, address, server):
        with Cost(server) as costs["Import"]:
            page.get_by_placeholder("The folder's path").fill(str(files))
            page.get_by_role("button", name="Import folder").click()
            page.wait_for_selector("#create:enabled")
            if COHORTS[name].labels:
                page.get_by_label("Label names", exact=True).first.click()
                page.get_by_role("option", name=COHORTS[name].labels).click()
                page.get_by_text("is lv_endo").wait_for()
            page.get_by_label("Study name").fill(name)
            page.get_by_role("button", name="Create study").click()
            shown(page, PICTURE)
        for feature in _features(name, "page"):
            leave(page, address)
            with Cost(server) as costs[feature.name]:
                visit(page, address, name, feature)
    return costs


def every_feature(size, scratch):
    for name, cohort in COHORTS.items():
        subjects, folder = round(SIZES[size] * cohort.subjects), scratch / name
        files = cohort.write(folder / "files", subjects)
        doors = {
            "API": in_a_process(through_the_api, name, files, folder / "api"),
            "Command": through_the_command(name, files, folder / "command"),
            "Page": through_the_page(name, files, folder / "page"),
        }
        print(f"\n| {subjects:,} subjects' {name} | {' | '.join(doors)} |\n|---|---|---|---|")
        for row in dict.fromkeys(row for costs in doors.values() for row in costs):
            cells = (str(costs.get(row, "")) for costs in doors.values())
            print(f"| {row} | {' | '.join(cells)} |", flush=True)


def _features(cohort, door):
    return [own for own in FEATURES if own.cohort == cohort and getattr(own, door)]

"""Start-up, first results, redraws, the report and the slider, each beside its target."""

import statistics
import subprocess
import sys
from pathlib import Path

import cohortshape as cs
from benchmarks.cohorts import CONFOUNDERS, write_demos, write_ventricles
from benchmarks.doors import COMMAND, chromium, command, dashboard, shown
from benchmarks.features import PICTURE
from benchmarks.timing import Cost, in_a_process, report, seconds
from tests.serving import started

LV_WRITER = Path(__file__).parents[2] / "shared" / "tools" / "write_lv_cohort.py"
HEART = ".surfaces canvas"
_STEPS = 40
_SLIDE = """async (steps) => {
  // The one redraw of the whole mesh, once the slider rests, is no step.
  CohortShape.Viewer.REST_MS = 1e9;
  for (let step = 0; step < steps; step++) await CohortShape.page.viewer.moveTo(Math.sin(step));
}"""
# From a click until both views have drawn the new shapes, and until the browser has shown them.
TIME_TOGGLE = """async (text) => {
  const plots = [...document.querySelectorAll(".surfaces .plot")];
  const drawn = plots.map((plot) => new Promise((done) => plot.once("plotly_react", done)));
  const labels = [...document.querySelectorAll(".controls label")];
  performance.clearResourceTimings();
  const start = performance.now();
  labels.find((label) => label.innerText === text).click();
  await Promise.all(drawn);
  const redrawn = performance.now() - start;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const shown = performance.now() - start;
  const [request] = performance.getEntriesByType("resource");
  return [request.responseEnd - request.requestStart, redrawn, shown];
}"""
_TIME_PANELS = """async (text) => {
  const drawn = new Promise((done) => addEventListener("panels-drawn", done, { once: true }));
  const start = performance.now();
  [...document.querySelectorAll(".controls label")].find((own) => own.innerText === text).click();
  await drawn;
  return performance.now() - start;
}"""


def start_up(scratch):
    asking = [*COMMAND, "--help"]
    waited = seconds(lambda: subprocess.run(asking, check=True, capture_output=True))
    report("--help", waited, "s", at_most=0.3)
    with chromium() as page:
        with Cost() as launch, started([*COMMAND, "serve"], scratch) as (_, address):
            page.goto(address)
            shown(page, "#demos")
            first_page = launch.so_far
            with Cost() as demo:
                page.get_by_role("button", name="Athletes demo").click()
                page.wait_for_selector(HEART)
        report("The first page, from the launch", first_page, "s", at_most=3)
        report("The demo's heart, from the click", demo.seconds, "s", at_most=2)
    with dashboard(scratch) as (page, _, _):
        with Cost() as reopening:
            page.get_by_role("link", name="Athletes (simulated)").click()
            page.wait_for_selector(HEART)
        report("A stored study's heart, on a new server", reopening.seconds, "s", at_most=1)
        shown(page, PICTURE)
        answered, redrawn, _ = toggles(page, ["None", "Both"] * 4, skip=2)
        report("A cached view: the server's answer", answered, "ms", at_most=100)
        report("  from the click until both views are redrawn", redrawn, "ms", at_most=100)


def toggles(page, texts, skip=0):
    """The median milliseconds until each is answered, redrawn and shown."""
    times = []
    for text in texts:
        page.wait_for_timeout(300)
        times.append(page.evaluate(TIME_TOGGLE, text))
        shown(page, PICTURE)
    return map(statistics.median, zip(*times[skip:], strict=True))


def first_mode(files, outcome):
    with Cost() as cost:
        cs.run(cs.read_study(files), cs.ModeSpec(outcome))
    return cost.seconds


def from_files(title, files, outcome, workspace, target):
    report(
        f"{title}, from files to the first mode: API, loaded",
        in_a_process(first_mode, files, outcome),
        "s",
        at_most=target,
    )
    steps = [("import", files, "--name", "a", "--replace"), ("modes", "a", "--outcome", outcome)]
    total = sum(command(workspace, *step).seconds for step in steps)
    report("  as two commands", total, "s", at_most=target)


def slider(scratch, vertices):
    """The processor time of the page's own thread: scripts, layout and paint, but not WebGL's."""
    files = write_ventricles(scratch / f"{vertices}", 20, vertices)
    command(scratch, "import", files, "--name", vertices)
    with dashboard(scratch) as (page, address, _):
        page.goto(f"{address}explore?study={vertices}&outcome=group")
        shown(page, PICTURE)
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy():
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(own["value"] for own in metrics if own["name"] == "TaskDuration")

        page.evaluate(_SLIDE, 10)
        before, waited = busy(), seconds(lambda: page.evaluate(_SLIDE, _STEPS), 1)
        each = 1000 * (busy() - before) / _STEPS / 2
    report(f"A slider step at {vertices:,} vertices, for each pane", each, "ms", at_most=20)
    report("  from frame to frame, for both, with WebGL's work", 1000 * waited / _STEPS, "ms")


def outliers(scratch):
    files = write_demos(cs.simulate_abdomens, scratch / "files", 50)
    command(scratch, "import", files, "--name", "a")
    with dashboard(scratch) as (page, address, _):
        page.goto(f"{address}outliers?study=a")
        shown(page, ".inspector canvas")
        times = []
        for text in ["PCA", "t-SNE", "MCIA"] * 3:
            page.wait_for_timeout(500)
            times.append(page.evaluate(_TIME_PANELS, text))
    report("Another embedding, until it is redrawn", statistics.median(times), "ms", at_most=300)


def athletes_report(folder):
    spec = cs.ModeSpec("group", confounders=CONFOUNDERS)
    result = cs.run(cs.simulate_athletes().study(), spec)
    with Cost() as cost:
        size = cs.write_report(result, folder).stat().st_size
    report("The athletes' report", cost.seconds, "s", at_most=2)
    report("  its size", size / 1e6, "MB", at_most=10)
    for format in ("montage", "mp4", "gif"):
        with Cost() as cost:
            cs.export(result, folder, format, along=["mode"])
        report(f"  its {format}", cost.seconds, "s")


def targets(scratch):
    start_up(scratch / "demo")
    outliers(scratch / "outliers")
    in_a_process(athletes_report, scratch / "report")
    from_files("166 hearts", write_ventricles(scratch / "166", 166, 4446), "group", scratch, 3)
    if LV_WRITER.exists():
        subprocess.run([sys.executable, LV_WRITER, scratch / "lv"], check=True)
        from_files("9,164 files of real LVs", scratch / "lv", "Group", scratch, 15)
    else:
        print(f"The real LVs are left out, for lack of {LV_WRITER}.")
    for vertices in (4446, 100_000):
        slider(scratch, vertices)

"""Pages of a cohort with many vertices, or many subjects."""

import numpy as np
from playwright.sync_api import expect

import cohortshape as cs
from benchmarks.cohorts import cup, people, ventricles
from tests.browser.steps import drawn
from tests.serving import settled

MOVE = """async () => {
  await CohortShape.page.viewer.moveTo(-1);
  return [...document.querySelector(".surfaces .plot").data[0].x];
}"""


def endocardia(subjects, vertices):
    rng = np.random.default_rng(0)
    table, (inner, faces) = people(subjects, rng), cup(vertices)
    shapes = np.array([both[0] for both in ventricles(table, inner, rng)])
    return cs.Study.from_arrays({"lv_endo": shapes}, faces, table)


def test_a_dense_mesh_moves_as_its_stand_in_and_rests_whole(page, address, served_workspace):
    served_workspace.save(study := endocardia(16, 8000), "dense")
    page.goto(f"{address}explore?study=dense&outcome=group")
    settled(page)
    moving, count = page.evaluate(MOVE), study.shapes[0].vertices.shape[1]
    page.wait_for_function(f"() => document.querySelector('.plot').data[0].x.length == {count}")
    assert 2500 < len(moving) < 3500
    assert set(moving) < set(drawn(page))


def test_a_grid_sorts_rows_that_the_browser_never_got(page, address, served_workspace):
    served_workspace.save(study := endocardia(700, 30), "many")
    page.goto(f"{address}cohort?study=many")
    first = page.locator("#subjects [row-index='0']").first
    expect(first).to_have_attribute("row-id", "sim000000")
    page.locator("#subjects").get_by_text("LV EDV (mL)").click()
    expect(first).to_have_attribute("row-id", cs.measure(study)["lv_edv_ml"].idxmin())
    page.locator("#subjects [row-index='1']").last.hover()
    page.mouse.wheel(0, 100_000)
    last = page.locator("#subjects [row-index='699']").first
    expect(last).to_have_attribute("row-id", cs.measure(study)["lv_edv_ml"].idxmax())

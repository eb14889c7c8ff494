import numpy as np
import pandas as pd
from playwright.sync_api import expect

import cohortshape as cs
from tests.browser.steps import create_study, pick, slide
from tests.cohorts import blobs
from tests.organs import heart_stack, save_nifti
from tests.serving import settled


def test_label_maps_on_disk_are_named_registered_inspected_and_excluded(
    page, address, served_workspace, tmp_path
):
    sizes = np.linspace(0.8, 1.05, 12)
    for number, size in enumerate(sizes):
        labels, affine = heart_stack(size, 30 * number)
        save_nifti(
            tmp_path / f"p{number}.nii.gz",
            np.where((labels == 1) & (number == 3), 0, labels),
            affine,
        )
    table = {
        "subject": [f"p{n}" for n in range(12)],
        "group": ["control", "dilated"] * 6,
        "edv": 90 * sizes**3,
    }
    pd.DataFrame(table).to_csv(tmp_path / "subjects.csv", index=False)
    page.goto(address)
    page.get_by_placeholder("The folder's path").fill(str(tmp_path))
    page.get_by_role("button", name="Import folder").click()
    expect(page.locator("#structures")).to_contain_text("label_3")
    expect(page.locator("#findings")).to_contain_text("look like a heart's")
    pick(page, "Label names", "ACDC heart (RV, myocardium, LV)")
    expect(page.locator("#findings")).to_contain_text("3 is lv_endo")
    create_study(page, "stacks")
    page.locator(".job").get_by_role("button", name="Cancel").click()
    expect(page.locator(".job")).to_contain_text("cancelled")
    page.reload()
    page.get_by_role("button", name="Resume").click()
    settled(page)
    expect(page.locator("#remarks")).to_contain_text("p3 (lacks one of the chosen structures")

    page.get_by_role("link", name="Cohort", exact=True).click()
    expect(page.locator("#statuses [row-id='p3']").last).to_contain_text("missing")
    page.locator(".thumbnail").first.click()
    expect(page.locator("#detail-plot canvas")).to_be_visible()
    subject = page.locator(".mantine-Modal-title").inner_text().split(":")[0]
    page.get_by_role("button", name="Exclude this subject").click()
    expect(page.get_by_role("dialog")).to_contain_text("Give a reason")
    page.get_by_label("Reason").fill("Slices misaligned")
    page.get_by_role("button", name="Exclude this subject").click()
    expect(page.locator("#withheld")).to_contain_text(f"{subject}Slices misaligned")
    assert [out.subject for out in served_workspace.open("stacks").withheld] == [subject]
    for grid in ("statuses", "subjects"):
        expect(page.locator(f"#{grid}")).to_contain_text(f"{subject} (excluded)")
    expect(page.locator("#subjects")).to_contain_text("LV EDV (mL)")
    pick(page, "Table column", "edv")
    expect(page.locator("#agreement .point")).to_have_count(11)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#agreement .point")).to_have_count(12)
    expect(page.locator("#model .js-plotly-plot")).to_have_count(3)


def test_landmarks_are_drawn_as_points(page, address, served_workspace):
    vertices, table = blobs()
    served_workspace.save(cs.Study.from_arrays(vertices[:, :20] * (1, 1, 0), table=table), "points")
    page.goto(f"{address}explore?study=points")
    settled(page)
    markers = (
        "document.querySelector('.surfaces .plot').data.filter(t => t.mode == "
        "'markers').map(t => [...t.x])"
    )
    before = page.evaluate(markers)
    slide(page, -2)
    assert len(before[0]) == 20
    assert page.evaluate(markers) != before
    page.get_by_role("link", name="Cohort", exact=True).click()
    expect(page.locator(".thumbnail")).to_have_count(6)

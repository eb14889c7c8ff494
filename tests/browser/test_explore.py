import numpy as np
import pytest
from playwright.sync_api import expect

import cohortshape as cs
from tests.browser.steps import (
    cameras,
    choose,
    create_study,
    drag,
    drawn,
    frames,
    pick,
    slide,
    toggle,
    upload,
)
from tests.cohorts import FACES, blob_study, blobs
from tests.serving import refitting, settled

SPEC = cs.ModeSpec("group", confounders=("age", "bsa", "sex"))


def test_from_uploading_condyles_to_a_moving_mesh(page, address, shared):
    page.goto(address)
    upload(page, shared / "data" / "condyles")
    expect(page.locator(".tile").nth(1)).to_have_text("34matched to a row")
    create_study(page, "condyles")
    settled(page)
    start = cameras(page)
    drag(page)
    turned, meshes = cameras(page), [drawn(page)]
    assert turned[0] == turned[1] != start[0]

    choose(page, "Confounders", "age")
    choose(page, "Confounders", "sex")
    expect(page.locator(".finding")).to_contain_text("At equal age and sex")
    meshes.append(drawn(page))
    toggle(page, "Deflation")
    meshes.append(drawn(page))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    slide(page, -1.5)
    meshes.append(drawn(page))
    assert not requests
    assert np.abs(np.diff(meshes, axis=0)).max(axis=1).min() > 0.01
    assert cameras(page) == turned

    pick(page, "Confounders", "pain")
    expect(page.locator("#refusal")).to_contain_text("pain gives the group away")
    expect(page.locator(".viewer")).to_be_hidden()


def test_one_click_shows_a_deforming_heart_that_can_be_turned_as_it_plays(page, address):
    page.goto(address)
    page.get_by_role("button", name="Athletes demo").click()
    settled(page)
    before, start = drawn(page), cameras(page)
    drag(page)
    assert drawn(page) != before
    assert cameras(page)[0] != start[0]
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    expect(page.locator(".study-name")).to_contain_text("simulated")


def test_the_page_shows_what_the_api_computes(hearts, athletes):
    result = cs.run(athletes, SPEC)
    picture, mode = result.picture, result.picture.deformations["mode"]
    slide(hearts, -2.3)
    assert drawn(hearts, "z") == pytest.approx((picture.mean - 2.3 * mode.step)[:, 2], abs=1e-3)
    assert drawn(hearts, "intensity") == pytest.approx(
        picture.signed_mm(-2.3 * mode.step), abs=1e-3
    )
    expect(hearts.locator(".readout").first).to_contain_text(
        f"{mode.value('lv_mass_g', -2.3):.1f} g"
    )
    expect(hearts.locator("#performance")).to_contain_text(f"{result.held_out.auc:.3f}")
    expect(hearts.locator("#performance")).to_contain_text(f"{result.baseline.auc:.3f}")


def test_the_address_holds_the_settings_for_reload_and_back(hearts):
    adjusted = hearts.locator(".finding").inner_text()
    drag(hearts)
    turned = cameras(hearts)
    toggle(hearts, "None")
    toggle(hearts, "PCA")
    expect(hearts.get_by_label("PCA components")).to_have_value("5")
    mesh = drawn(hearts)
    hearts.go_back()
    expect(hearts.get_by_label("PCA components")).to_have_value("20")
    hearts.go_back()
    expect(hearts.locator(".finding")).to_have_text(adjusted)
    settled(hearts)
    assert cameras(hearts) == turned
    hearts.go_forward()
    hearts.go_forward()
    hearts.reload()
    settled(hearts)
    assert drawn(hearts) == mesh


def test_after_quick_toggles_only_the_last_is_shown(hearts, athletes):
    with refitting(hearts):
        for text in ("None", "Both", "PLS", "None", "Deflation"):
            hearts.locator(".controls").get_by_text(text, exact=True).click()
    last = cs.run(
        athletes,
        cs.ModeSpec("group", confounders=SPEC.confounders, reducer="pls", adjustment="deflation"),
    )
    expect(hearts.locator("#performance")).to_contain_text(
        f"Shape{last.held_out.auc:.3f}{last.held_out.log_loss:.3f}"
    )


def test_the_views_options(hearts):
    everything = len(drawn(hearts))
    hearts.locator(".toolbar").get_by_role("button", name="RV", exact=True).click()
    hearts.get_by_label("Colour", exact=True).select_option("size")
    hearts.get_by_label("Standard views").select_option("Base")
    frames(hearts)
    assert len(drawn(hearts)) < everything
    assert min(drawn(hearts, "intensity")) > 0
    assert cameras(hearts)[0][:2] == [0, 0]

    triangles, outline = (
        len(drawn(hearts, "i")),
        hearts.locator(".section path").first.get_attribute("d"),
    )
    hearts.get_by_label("Cut-away").select_option("0")
    hearts.get_by_label("Short axis plane").first.fill("-0.3")
    hearts.get_by_role("button", name="Mean").click()
    frames(hearts)
    assert len(drawn(hearts, "i")) < 0.6 * triangles
    assert hearts.locator(".section path").first.get_attribute("d") != outline

    width = hearts.locator(".surfaces").first.bounding_box()["width"]
    hearts.get_by_role("button", name="Enlarge").first.click()
    frames(hearts)
    assert hearts.locator(".surfaces canvas").first.bounding_box()["width"] > 1.8 * width
    hearts.locator(".surfaces").first.hover()
    expect(hearts.locator(".surfaces .hovertext")).to_contain_text("mm moved")
    with hearts.expect_download() as download:
        hearts.get_by_role("button", name="PNG").first.click()
    assert download.value.path().stat().st_size > 50_000

    hearts.get_by_role("button", name="Absolute").click()
    expect(hearts.locator(".curves .g-ytitle").first).to_have_text("mL or g")


def test_a_pane_shows_a_principal_component_or_a_clicked_subject(hearts, athletes):
    hearts.get_by_label("What this view shows").first.select_option("pc2")
    expect(hearts.locator(".pane .help").first).to_contain_text("% of variance")
    settled(hearts)
    hearts.locator("#scores .point").last.click(force=True)
    highest = cs.run(athletes, SPEC).scores.query("group == 'athlete'")["held_out_score"].idxmax()
    expect(hearts.get_by_label("What this view shows").last).to_contain_text(f"Subject {highest}")
    volume = cs.measure(athletes).loc[highest, "lv_edv_ml"]
    expect(hearts.locator(".readout").last).to_contain_text(f"{volume:.1f} mL")


def test_groups_structures_and_phases_are_chosen_live(page, address, served_workspace):
    vertices, table = blobs(30)
    shapes = {
        (name, phase): vertices * size
        for name in ("lv", "rv")
        for phase, size in (("ED", 1), ("ES", 0.8))
    }
    served_workspace.save(
        cs.Study.from_arrays(shapes, FACES, table.assign(ward=list("ABC") * 10)), "wards"
    )
    page.goto(f"{address}explore?study=wards")
    settled(page)
    at_ed = np.ptp(drawn(page))
    page.locator(".toolbar").get_by_role("button", name="ES", exact=True).click()
    frames(page)
    assert np.ptp(drawn(page)) == pytest.approx(0.8 * at_ed, rel=0.02)
    choose(page, "Outcome", "ward")
    expect(page.locator(".finding")).to_contain_text("ward B (n = 10) minus ward A (n = 10)")
    choose(page, "Case", "A")
    choose(page, "Control", "All others")
    expect(page.locator(".finding")).to_contain_text("ward A (n = 10) minus all others (n = 20)")
    for label in ("Structures", "Phases"):
        with refitting(page):
            page.get_by_label(label, exact=True).first.press("Backspace")
    expect(page.locator(".readout").first.locator("dt")).to_have_text(["LV EDV"])


def test_markup_in_names_stays_text_on_the_page_and_in_the_report(
    page, address, served_workspace, tmp_path
):
    name = "<b>x</b></script>"
    study = blob_study(group=[name, "007"] * 12)
    served_workspace.save(study, name)
    page.goto(address)
    page.get_by_role("link", name=name).click()
    settled(page)
    expect(page.locator("#scores .ytick")).to_have_text(["group 007", name])
    assert page.locator("b").count() == 0

    page.goto(cs.write_report(cs.run(study, cs.ModeSpec("group")), tmp_path).as_uri())
    expect(page.locator("#panels .ytick")).to_have_text(["group 007", name])
    slide(page, 1)
    before = drawn(page)
    slide(page, -3)
    assert drawn(page) != before
    assert page.locator("b").count() == 0


def test_the_slider_opens_at_the_cases_mean_and_the_outcome_is_no_confounder(hearts, athletes):
    picture = cs.run(athletes, SPEC).picture
    difference = picture.deformations["difference"]
    expect(hearts.locator(".position").last).to_have_text(f"Mean of {picture.case}")
    expect(hearts.locator(".basis").last).to_contain_text(f"from the mean of {picture.control}")
    assert drawn(hearts, "intensity", 1) == pytest.approx(
        picture.signed_mm(difference.step), abs=1e-3
    )
    hearts.get_by_label("Confounders", exact=True).first.click()
    expect(hearts.get_by_role("option", name="bmi", exact=True)).to_be_visible()
    expect(hearts.get_by_role("option", name="group", exact=True)).to_have_count(0)

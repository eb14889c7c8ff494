import re
import zipfile

import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

import cohortshape as cs
from components.tour import STEPS
from tests.analyses import COLUMN, FORMULA, SPECS, awkward_study
from tests.browser.steps import cameras, drag, drawn, frames, toggle, upload
from tests.serving import settled


@pytest.fixture(scope="module")
def awkward(served_workspace):
    served_workspace.save(awkward_study(), "awkward")
    return served_workspace


def saved(page, button, folder):
    with page.expect_download() as download:
        button.click()
    download.value.save_as(file := folder / download.value.suggested_filename)
    return file


def test_each_report_opens_offline_and_its_slider_moves_the_mesh(page, awkward, tmp_path):
    page.context.route(re.compile("^(?!file:|blob:|data:)"), lambda route: route.abort())
    moved = []
    for question, spec in SPECS.items():
        page.goto(
            cs.write_report(awkward.ask("awkward", question, spec), tmp_path / question).as_uri()
        )
        page.wait_for_function(
            "shown.panels.filter(p => p.figure).length == document.querySelectorAll('#panels "
            ".js-plotly-plot').length"
        )
        if "confounders" in vars(spec) and spec.confounders:
            expect(page.get_by_role("cell", name=COLUMN, exact=True).first).to_be_visible()
        if page.locator(".viewer").count():
            page.wait_for_selector(".surfaces canvas")
            if (slider := page.get_by_label("Position along the deformations")).is_visible():
                before = drawn(page)
                slider.fill("-2")
                frames(page)
                moved += [question] * (drawn(page) != before)
    assert moved == ["modes", "side_by_side", "confounders"]


def test_the_page_exports_the_apis_numbers_and_a_colleague_restores_them(
    page, address, awkward, tmp_path
):
    page.goto(f"{address}explore?study=awkward&outcome=group&confounders=age&folds=3")
    settled(page)
    expected = cs.run(awkward.open("awkward"), cs.ModeSpec("group", confounders=("age",), folds=3))
    scores = page.locator(".card", has_text="Held-out scores")
    assert "<svg" in saved(page, scores.get_by_role("button", name="SVG"), tmp_path).read_text(
        "utf-8"
    )
    assert saved(page, scores.get_by_role("button", name="PNG"), tmp_path).read_bytes()[16:20] >= (
        2500
    ).to_bytes(4)
    sheet = openpyxl.load_workbook(
        saved(page, scores.get_by_role("button", name="XLSX"), tmp_path)
    ).active
    assert float(sheet["B2"].value) == round(expected.held_out.auc, 3)

    page.get_by_role("button", name="Export").click()
    dialog = page.get_by_role("dialog")
    spec = saved(page, dialog.get_by_role("button", name="Settings"), tmp_path)
    assert cs.rerun(awkward.open("awkward"), spec).to_dict() == expected.to_dict()
    with zipfile.ZipFile(
        saved(page, dialog.get_by_role("button", name="CSV", exact=True), tmp_path)
    ) as tables:
        assert f"'{FORMULA}," in tables.read("scores.csv").decode()
        assert (
            repr(expected.difference["change"].iloc[0].item())
            in tables.read("difference.csv").decode()
        )
    dialog.get_by_label("Mesh at").fill("2")
    assert (
        saved(page, dialog.get_by_role("button", name="PLY"), tmp_path).name == "awkward-mode-2.ply"
    )
    dialog.get_by_label("Mesh at").fill("9")
    dialog.get_by_role("button", name="STL").click()
    expect(dialog.get_by_role("alert")).to_contain_text("from -3 to 3")

    file = saved(page, dialog.get_by_role("button", name="Study file"), tmp_path)
    page.goto(address)
    upload(page, [file], "Restore an exported study")
    page.get_by_label("Study name").fill("theirs")
    page.get_by_role("button", name="Restore study").click()
    settled(page)
    assert awkward.open("theirs").version == awkward.open("awkward").version
    assert awkward.history("theirs").entries[0] == awkward.history("awkward").entries[0]


def test_named_views_are_presented_with_their_cameras(page, address, served_workspace):
    served_workspace.save(awkward_study(), "talk")
    page.goto(f"{address}explore?study=talk&outcome=group&confounders=age")
    settled(page)
    seen = []
    for name in ("<b>First</b>", "Second"):
        drag(page)
        seen.append(cameras(page))
        page.get_by_role("button", name="History").click()
        page.get_by_placeholder("Name this view").fill(name)
        with page.expect_response("**/history"):
            page.keyboard.press("Enter")
        page.get_by_label("Close").click()
        if name != "Second":
            toggle(page, "None")
    assert [own.name for own in served_workspace.history("talk").entries] == [
        "<b>First</b>",
        "Second",
    ]
    page.get_by_role("button", name="Present").click()
    expect(page.locator(".slide h1")).to_have_text("<b>First</b>")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".slide h1")).to_have_text("Second")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".slide h1")).to_have_text("<b>First</b>")
    expect(page.locator("#finding")).to_contain_text("At equal age")
    settled(page)
    expect(page.locator(".controls")).to_be_hidden()
    expect(page.locator(".readout dd").first).to_be_in_viewport(ratio=1)
    assert cameras(page) == seen[0]
    page.keyboard.press("Space")
    expect(page.get_by_label("Pause")).to_be_visible()
    page.keyboard.press("Space")
    page.keyboard.press("Escape")
    expect(page.locator(".controls")).to_be_visible()


def test_the_tour_starts_from_the_first_page(page, address):
    page.goto(address)
    page.get_by_role("button", name="Take the tour").click()
    expect(page.locator("#finding")).to_contain_text("differ by more than")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".slide h1")).to_have_text(STEPS[1][0])
    expect(page.locator("#finding")).to_contain_text("Unadjusted")
    settled(page)


def test_the_tours_words_are_true_of_the_demo(athletes):
    settings = {"outcome": "group", "confounders": ("age", "bsa", "sex")}
    bmi = athletes.table.groupby("group", observed=True)["bmi"].mean()
    assert bmi["athlete"] < bmi["control"]
    ignored, allowed = (
        cs.run(athletes, cs.ModeSpec(**settings, adjustment=own)) for own in ("none", "covariate")
    )
    assert ignored.response["lv_mass_g"] < 0 < allowed.response["lv_mass_g"]
    assert (allowed.difference.loc[["lv_mass_g", "lv_edv_ml", "rv_edv_ml"], "low"] > 0).all()
    stability = cs.stress(athletes, cs.StressSpec(**settings, bias_on="bmi", repeats=10)).stability
    assert min(stability, key=stability.get) == "none"


def test_the_worklist_links_the_plots_the_close_up_and_the_verdicts(
    page, address, served_workspace
):
    served_workspace.save(awkward_study(), "audit")
    page.goto(f"{address}outliers?study=audit")
    inspector, rows = page.get_by_label("Close-up"), page.locator("#worklist button")
    page.wait_for_selector(".inspector canvas")
    first = cs.outliers(served_workspace.open("audit")).flagged[0]
    expect(rows.first).to_contain_text(f"{first['subject']} patient{first['reason']}")
    space = "document.querySelector('[data-key=sample_space]')"
    page.wait_for_function(f"{space}.layout.shapes?.length == 5")
    inspector.get_by_role("button", name="Error").click()
    inspector.get_by_role("button", name="Exclude subject").click()
    expect(page.get_by_label("Reason")).to_have_value(first["reason"])
    page.get_by_label("Reason").fill("a leak")
    page.keyboard.press("Enter")
    expect(rows.first).to_contain_text("Error, Excluded")
    expect(page.locator("#worklist-tools")).to_contain_text("1 of")
    with page.expect_download() as saving:
        page.get_by_title("Save the worklist as CSV").click()
    saved = pd.read_csv(saving.value.path())
    assert saved.loc[0, ["verdict", "excluded"]].tolist() == ["error", True]
    study = served_workspace.open("audit")
    assert (study.verdicts[0].subject, study.withheld[-1].reason) == (
        first["subject"],
        "a leak",
    )

    page.locator("[data-key=sample_space]").scroll_into_view_if_needed()
    point = (
        page.locator("[data-key=sample_space] .trace:has(.point)")
        .first.locator(".point")
        .nth(12)
        .bounding_box()
    )
    page.mouse.move(*(at := (point["x"] + point["width"] / 2, point["y"] + point["height"] / 2)))
    hovered = page.locator("[data-key=sample_space] .hovertext .nums").text_content()
    page.mouse.click(*at)
    expect(inspector.locator("h2")).to_contain_text(hovered)

    (variables := page.locator("[data-key=variable_space]")).scroll_into_view_if_needed()
    box = variables.bounding_box()
    page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 60)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.95 * box["width"], box["y"] + 330, steps=3)
    page.mouse.up()
    expect(inspector).to_contain_text(re.compile(r"Liver: \d+"))
    page.get_by_text("Bagplots", exact=True).click()
    expect(page.locator("#panels .card").first).to_contain_text("of 28.")


def test_radiomics_shows_the_apis_figures(page, address, awkward):
    spec = cs.RadiomicsSpec("group", classifiers=("ridge",), permutations=19)
    page.goto(f"{address}radiomics?study=awkward&outcome=group&classifiers=ridge&permutations=19")
    expect(page.locator("#finding")).to_contain_text(
        f"AUC of {cs.radiomics(awkward.open('awkward'), spec).auc:.2f}"
    )
    expect(page.locator("#remarks")).to_contain_text("no third reading")
    page.get_by_text("Repeatability", exact=True).click()
    expect(page.locator("#panels")).to_contain_text("each feature: <b>r</b>")
    page.get_by_text("Slices", exact=True).click()
    expect(page.locator("#finding")).to_contain_text(f"{FORMULA} come from 25 mm")

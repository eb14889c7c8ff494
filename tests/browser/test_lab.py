from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

import cohortshape as cs
from components.settings import question_of
from tests.browser.steps import cameras, choose, drag, drawn, frames, slide
from tests.serving import refitting, settled

SPEC = cs.StressSpec("group", confounders=("age", "bsa", "sex"))


def view(page, name):
    with refitting(page):
        page.locator(".results").get_by_text(name, exact=True).click()


def open_lab(page):
    page.get_by_role("link", name="Confounding lab").click()
    expect(page.locator(".finding")).to_contain_text("Adjusting for age, BSA and sex")
    expect(page.locator("#panels .js-plotly-plot")).to_have_count(3)


def test_four_panes_share_a_camera_a_slider_and_a_scale(hearts, athletes):
    open_lab(hearts)
    drag(hearts)
    slide(hearts, 1.5)
    picture = cs.side_by_side(athletes, SPEC).picture
    for pane, own in enumerate(picture.deformations.values()):
        assert drawn(hearts, "x", pane) == pytest.approx(
            (picture.mean + 1.5 * own.step)[:, 0], abs=1e-3
        )
    assert cameras(hearts) == cameras(hearts)[:1] * 4
    assert len(set(hearts.locator(".colour-bar").all_inner_texts())) == 1


def test_each_view_answers_and_a_cell_is_adopted(hearts, athletes):
    open_lab(hearts)
    for name, text in {
        "Balance": "Table 1",
        "Confounders": "Partial R²",
        "Non-linear check": "Isomap",
        "Models": "Similarity of the modes",
    }.items():
        view(hearts, name)
        expect(hearts.locator("#panels")).to_contain_text(text)
    hearts.locator("#panels .heatmap-label").nth(4 * 2 + 2).click(force=True)
    expect(hearts.locator("#remarks")).to_contain_text("allow for having picked")
    settled(hearts)
    picked = cs.run(
        athletes,
        cs.ModeSpec(
            "group",
            confounders=SPEC.confounders,
            reducer="pca",
            adjustment="deflation",
            picked=True,
        ),
    )
    expect(hearts.locator("#performance")).to_contain_text(f"{picked.held_out.log_loss:.3f}")


def test_the_stress_test_is_a_job_whose_result_is_the_apis(hearts, athletes):
    open_lab(hearts)
    view(hearts, "Stress test")
    choose(hearts, "Unbalance on", "bmi")
    stability = cs.stress(
        athletes, cs.StressSpec("group", confounders=SPEC.confounders, bias_on="bmi")
    ).stability
    expect(hearts.locator(".finding")).to_contain_text(f"{stability['none']:.2f} unadjusted")
    hearts.get_by_label("Share kept").fill("0.05")
    hearts.get_by_label("Unbalance on").first.click()
    hearts.get_by_role("option", name="group").click()
    expect(hearts.locator("#refusal")).to_contain_text("doesn't rank the controls")


def test_a_job_that_another_user_drops_is_started_again(hearts, address, served_workspace):
    settings = "study=hearts&view=stress&outcome=group&confounders=age&bias_on=bmi&repeats=20"
    hearts.goto(f"{address}lab?{settings}")
    hearts.wait_for_selector(".results.running")
    job = served_workspace.job(*question_of(urlsplit(hearts.url).query))
    job.cancel("dropped")
    assert job.state().status == "dropped"
    expect(hearts.locator(".finding")).to_contain_text("unadjusted")


def test_the_map_and_the_bands_follow_the_settings(hearts):
    hearts.get_by_label("Colour", exact=True).select_option("differs")
    hearts.get_by_role("button", name="Bands").click()
    expect(hearts.locator(".remark")).to_contain_text("of the vertices differ")
    expect(hearts.locator(".not-significant").last).to_be_visible()
    adjusted = np.count_nonzero(np.greater(drawn(hearts, "intensity", 1), 0))
    with refitting(hearts):
        hearts.locator(".controls").get_by_text("None", exact=True).click()
    expect(hearts.locator(".remark")).to_contain_text("of the vertices differ")
    frames(hearts)
    assert 0 < np.count_nonzero(np.greater(drawn(hearts, "intensity", 1), 0)) < adjusted
    expect(hearts.locator(".curves .js-fill")).to_have_count(6)


def test_a_continuous_outcome_in_a_subgroup_shows_the_shape_for_a_value(hearts, athletes):
    choose(hearts, "Outcome", "bmi")
    choose(hearts, "Only these subjects", "group=control")
    hearts.get_by_label("Value of the outcome").fill("30")
    hearts.keyboard.press("Enter")
    expect(hearts.locator(".position").last).to_have_text("BMI 30")
    frames(hearts)
    result = cs.run(
        athletes, cs.ModeSpec("bmi", confounders=SPEC.confounders, subgroup="group=control")
    )
    assert drawn(hearts, "x", 1) == pytest.approx(result.shape_at(30)[:, 0], abs=1e-3)
    expect(hearts.locator("#performance")).to_contain_text(f"{result.held_out.r2:.3f}")

"""The Radiomics page, and the way from it to Compare."""

from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from analysis.data.features import FeatureSet
from tests.browser.steps import pick


def test_a_question_about_texture_follows_the_user_to_compare(
    page, address, served_workspace, athletes
):
    names = ("geometry_area", *(f"histogram_{number}" for number in range(5)))
    values = np.random.default_rng(0).standard_normal((len(athletes.subjects), len(names)))
    own = FeatureSet("lv", 1, athletes.subjects, names, values)
    served_workspace.save(replace(athletes, features=(own,)), "textured")
    settings = "confounders=age&confounders=lv_edv_ml&classifiers=ridge&case=control"
    page.goto(f"{address}radiomics?study=textured&{settings}")
    finding = page.locator("#finding")
    expect(finding).to_contain_text("6 features (histogram and geometry)")
    pick(page, "Feature families", "Histogram")
    expect(finding).to_contain_text("5 features (histogram)")
    expect(finding).to_contain_text("age and lv_edv_ml alone gives")

    page.get_by_role("link", name="Compare").click()
    expect(finding).to_contain_text("The baseline, age alone")
    expect(finding).to_contain_text("For control (")
    expect(finding).to_contain_text("Texture is not shown to add to the baseline")
    expect(page.locator(".results")).to_contain_text("The baseline leaves out lv_edv_ml")
    assert "families=Histogram" in page.url

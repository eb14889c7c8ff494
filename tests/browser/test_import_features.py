"""Radiomic features on the import page."""

import re

import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import create_study, pick, upload
from tests.intake.test_feature_tables import clean, holds
from tests.intake.test_images import is_from, write_pairs


def test_a_feature_table_alone_is_corrected_and_stored(page, address, served_workspace, tmp_path):
    parts = [clean(seed, wall=wall, age=range(40, 52)) for seed, wall in enumerate(["LV", "RV"])]
    parts[1].iloc[0, 0] = float("inf")
    pd.concat(parts).to_csv(tmp_path / "texture.csv.gz", index=False)
    page.goto(address)
    upload(page, tmp_path / "texture.csv.gz", "Choose files")
    expect(page.locator("#findings")).to_contain_text("several rows for s01")
    pick(page, "Regions are named by", "wall")
    expect(page.locator("#findings")).to_contain_text("Infinite, and so missing: 1 feature cell")
    pick(page, "Subject columns, never features", "age")
    expect(page.locator(".tile")).to_contain_text(["12subjects", "12features", "2regions"])
    create_study(page, "walls")
    expect(page).to_have_url(re.compile(r"/radiomics\?study=walls"))
    assert holds(served_workspace.open("walls"), parts[0], "LV")


def test_images_give_texture_unless_that_is_switched_off(page, address, served_workspace, tmp_path):
    page.goto(address)
    upload(page, write_pairs(tmp_path / "in"))
    expect(page.locator(".tile")).to_contain_text(["3subjects with shapes", "3subjects with feat"])
    expect(page.locator("#regions")).to_contain_text("2, simulated")
    pick(page, "Take from the masks", "Shapes only")
    expect(page.locator("#findings")).to_contain_text("Passed over 3 images")
    expect(page.locator("#regions")).to_be_hidden()
    pick(page, "Take from the masks", "Texture only")
    expect(page.locator(".tile").first).to_have_text("3subjects with features")
    pick(page, "Slice", "Middle")
    expect(page.locator("#findings")).to_contain_text("the middle slice")
    create_study(page, "discs")
    expect(page).to_have_url(re.compile(r"/radiomics\?study=discs"))
    assert is_from(served_workspace.open("discs"), "s1", 3)

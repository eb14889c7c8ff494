import random
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.steps import create_study, pick, upload
from tests.cohorts import volume_ml, write_blobs, write_mesh
from tests.serving import settled


def cell(page, grid, row, column):
    return page.locator(f"#{grid} [row-id='{row}'] [col-id='{column}']")


def test_a_messy_zip_is_corrected_on_the_page(page, address, served_workspace, tmp_path):
    unfinished = len(served_workspace.uploads())
    vertices, table = write_blobs(tmp_path / "in", name="{}_cast.ply")
    (tmp_path / "in" / "subjects.csv").unlink()
    (tmp_path / "in" / "s1_cast.ply").write_bytes(b"")
    (tmp_path / "in" / "s2_cast.ply").rename(tmp_path / "in" / "z2_cast.ply")
    write_mesh(tmp_path / "in" / "s3_cast.ply", vertices[2] * (-1, 1, 1))
    # Larger than one piece of an upload.
    (tmp_path / "in" / "scan.raw").write_bytes(random.randbytes(9 * 2**20))
    page.goto(address)
    upload(page, shutil.make_archive(tmp_path / "casts", "zip", tmp_path / "in"), "Choose files")
    expect(page.locator("#findings")).to_contain_text("s1_cast.ply is empty")
    expect(page.locator("#findings")).to_contain_text("There is no subject table")

    table.assign(grade=[1, 2, 3] * 8).to_excel(tmp_path / "people.xlsx", index=False)
    upload(page, tmp_path / "people.xlsx", "Choose files")
    expect(page.locator(".tile")).to_contain_text(
        ["22subjects", "23matched", "1shape only", "1row only"]
    )
    cell(page, "columns", "grade", "type").locator("select").select_option("category")
    expect(cell(page, "columns", "grade", "values")).to_have_text("1, 2 and 3")
    cell(page, "structures", "cast", "role").locator("select").select_option("LV endocardium")
    pick(page, "Keep even if mirrored, cut off or distorted", "s3")
    expect(page.locator(".tile").first).to_contain_text("23subjects")
    page.locator("#files .ag-body-viewport").evaluate("view => view.scrollTop = view.scrollHeight")
    cell(page, "files", "casts/z2_cast.ply", "subject").click()
    page.keyboard.type("s2\n")
    expect(page.locator(".tile").nth(2)).to_have_text("0shape only")

    page.reload()
    expect(page.locator(".tile").nth(1)).to_have_text("24matched to a row")
    create_study(page, "casts")
    settled(page)
    study = served_workspace.open("casts")
    assert (len(study.subjects), study.shapes[0].role, study.table["grade"].dtype) == (
        23,
        "lv_endo",
        "category",
    )
    assert len(served_workspace.uploads()) == unfinished

    page.get_by_role("link", name="Cohort", exact=True).click()
    expect(page.locator("main")).to_contain_text("s1_cast.ply is empty")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download measurements").click()
    measured = pd.read_csv(download.value.path(), index_col="subject")
    assert measured.loc["s2", "lv_edv_ml"] == pytest.approx(volume_ml(vertices[1]))

    page.goto(address)
    page.locator("li", has_text="casts").get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("link", name="casts")).to_have_count(0)
    assert "casts" not in served_workspace


def test_a_drop_of_the_wrong_files_says_what_is_needed_and_is_kept(page, address, served_workspace):
    unfinished = len(served_workspace.uploads())
    page.goto(address)
    files = page.evaluate_handle(
        "() => "
        "{ const d = new DataTransfer(); d.items.add(new File(['a'], 'notes.docx')); return d; }"
    )
    page.locator(".drop-zone").dispatch_event("drop", {"dataTransfer": files})
    expect(page.locator(".job")).to_contain_text("no shapes among the files, only notes.docx")
    assert len(served_workspace.uploads()) == unfinished + 1
    page.get_by_role("button", name="Discard this upload").click()
    expect(page.get_by_role("button", name="Athletes demo")).to_be_visible()
    assert len(served_workspace.uploads()) == unfinished


def test_a_bad_pattern_is_explained_and_can_be_undone(page, address, tmp_path):
    write_blobs(tmp_path / "in")
    page.goto(address)
    upload(page, tmp_path / "in")
    expect(page.locator(".tile").first).to_contain_text("24")
    page.get_by_label("Pattern").fill("{subject}-{phase}")
    page.keyboard.press("Enter")
    expect(page.locator("#findings")).to_contain_text("doesn't fit in/s1.ply")
    expect(page.get_by_role("button", name="Create study")).to_be_disabled()
    page.get_by_role("button", name="Undo corrections").click()
    expect(page.get_by_role("button", name="Create study")).to_be_enabled()
    page.get_by_role("button", name="Discard this upload").click()
    expect(page.get_by_role("button", name="Athletes demo")).to_be_visible()

"""The Compare and Patient pages."""

import re

import pytest
from playwright.sync_api import expect

import cohortshape as cs
from tests.browser.steps import drawn, frames, pick, upload
from tests.cohorts import write_mesh
from tests.serving import settled

CONFOUNDERS = ("age", "bsa", "sex")
# At the centre of each 3-D view, as it goes to the printer.
PRINTED_OPACITY = """() => {
  dispatchEvent(new Event("beforeprint"));
  return [...document.querySelectorAll(".still")].map(
    (own) => own.getContext("2d").getImageData(own.width / 2, own.height / 2, 1, 1).data[3]);
}"""


def test_models_are_compared_and_the_index_is_drawn(hearts, athletes):
    hearts.get_by_role("link", name="Compare").click()
    best = cs.compare(athletes, cs.CompareSpec("group", confounders=CONFOUNDERS)).models[0]
    expect(hearts.locator("#finding")).to_contain_text(f"AUC of {best.held_out['auc']:.3f}")
    expect(hearts.locator("#panels")).to_contain_text("Calibration")
    hearts.locator(".results").get_by_text("The index", exact=True).click()
    expect(hearts.locator("#viewer")).to_contain_text("95th percentile")


def test_a_subject_is_placed_and_prints_on_one_page(hearts, athletes):
    hearts.get_by_role("link", name="Patient").click()
    pick(hearts, "Subject", "sim004")
    found = cs.patient(athletes, cs.PatientSpec("group", confounders=CONFOUNDERS, subject="sim004"))
    expect(hearts.locator("#finding")).to_contain_text(
        f"sim004 has an index of {found.visit.score:+.2f}"
    )
    expect(hearts.locator("#panels .js-plotly-plot")).to_have_count(3)
    expect(hearts.get_by_text("research tool")).to_have_count(1)
    assert re.search(rb"/Count (\d+)", hearts.pdf(format="A4"))[1] == b"1"
    assert hearts.evaluate(PRINTED_OPACITY) == [255, 255]


def test_a_new_patients_meshes_are_scored_once_their_confounders_are_typed(
    hearts, athletes, tmp_path
):
    others = cs.simulate_athletes(seed=9)
    for (structure, _), vertices in others.vertices.items():
        write_mesh(tmp_path / f"new01_{structure}.ply", vertices[0], others.faces[structure])
    files = sorted(tmp_path.glob("*.ply"))
    hearts.get_by_role("link", name="Patient").click()
    expect(hearts.locator("#finding")).to_contain_text("sim001")
    upload(hearts, files, "Choose files")
    expect(hearts.locator("#refusal")).to_contain_text("age")
    hearts.get_by_label("age", exact=True).fill("31")
    hearts.get_by_label("bsa", exact=True).fill("1.9")
    pick(hearts, "sex", "male")
    spec, values = (
        cs.PatientSpec("group", confounders=CONFOUNDERS),
        {"age": 31, "bsa": 1.9, "sex": "male"},
    )
    found = cs.patient(athletes, spec, cs.read_patient(athletes, files), values)
    expect(hearts.locator("#finding")).to_contain_text(
        f"new01 has an index of {found.visit.score:+.2f}"
    )
    assert "1.9" not in hearts.url


def test_the_infarct_demo_shows_both_phases_and_beats(page, address):
    page.goto(address)
    page.get_by_role("button", name="Infarct demo").click()
    settled(page)
    at_ed = drawn(page)
    page.locator("#viewer").get_by_text("Both", exact=True).click()
    frames(page)
    assert len(drawn(page)) == 2 * len(at_ed)
    page.locator("#viewer").get_by_text("Beat", exact=True).click()
    frames(page, 5)
    first = drawn(page)
    frames(page, 2)
    assert len(first) == len(at_ed)
    assert drawn(page) != pytest.approx(first)

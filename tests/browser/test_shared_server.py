"""A server that is shared through a proxy, and a browser without WebGL."""

from playwright.sync_api import expect

from tests.browser.conftest import TOKEN
from tests.browser.steps import create_study, upload
from tests.cohorts import blob_study, write_blobs
from tests.serving import proxying, settled

WITHOUT_WEBGL = """{
  const usual = HTMLCanvasElement.prototype.getContext;
  HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
    return kind.includes("webgl") ? null : usual.call(this, kind, ...rest);
  };
}"""


def test_behind_a_proxy_the_token_is_asked_for_once(browser, address, tmp_path):
    write_blobs(tmp_path / "cohort")
    with proxying("/shapes/") as proxy, browser.new_context() as context:
        proxy.target, front = address, f"http://127.0.0.1:{proxy.server_port}/shapes/"
        page, asked = context.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(front)
        page.get_by_label("Token").fill("a wrong one")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not this server's token")
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        upload(page, tmp_path / "cohort")
        create_study(page, "Through a proxy")
        settled(page)
        assert page.evaluate("document.cookie") == ""
        assert [url for url in asked if not url.startswith((front, "blob:", "data:"))] == []
        assert not any(TOKEN in url for url in asked)


def test_without_webgl_the_cross_sections_follow_the_slider(page, address, served_workspace):
    served_workspace.save(blob_study(), "flat")
    page.add_init_script(WITHOUT_WEBGL)
    page.goto(f"{address}explore?study=flat")
    settled(page)
    expect(page.get_by_text("3-D needs WebGL")).to_be_visible()
    expect(page.locator(".viewer canvas")).to_have_count(0)
    outline = page.locator(".section path").first
    before = outline.get_attribute("d")
    assert outline.bounding_box()["width"] > 50
    page.get_by_label("Position along the deformations").fill("-3")
    expect(outline).not_to_have_attribute("d", before)

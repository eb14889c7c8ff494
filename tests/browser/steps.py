"""What a user does on the pages, and what is really drawn there."""

from playwright.sync_api import expect

from tests.serving import refitting

_PLOTS = "[...document.querySelectorAll('.surfaces .plot')]"
# Filling in the form starts one more round of corrections, during which the button takes no click.
_CORRECTIONS_DONE = """async () => {
  const end = Date.now() + 60_000;
  const isReady = () => document.querySelector("#create:enabled") || Date.now() > end;
  for (let calm = 0; calm < 10; calm = isReady() ? calm + 1 : 0)
    await new Promise((done) => setTimeout(done, 50));
}"""


def drawn(page, key="x", pane=0):
    """A value of every vertex in a 3-D view."""
    return page.evaluate(
        f"{_PLOTS}[{pane}].data.filter(t => t.type == 'mesh3d').flatMap(t => [...(t.{key} ?? [])])"
    )


def cameras(page):
    """The cameras that WebGL is using, not the ones that were asked for."""
    eyes = page.evaluate(
        f"{_PLOTS}.map(plot => Object.values(plot._fullLayout.scene._scene.getCamera().eye))"
    )
    return [[round(value, 4) for value in eye] for eye in eyes]


def frames(page, count=3):
    for _ in range(count):
        page.evaluate("new Promise(requestAnimationFrame)")


def slide(page, position):
    page.get_by_label("Position along the deformations").fill(str(position))
    expect(page.locator(".position").first).to_contain_text(f"{abs(position):.1f} SD")
    frames(page)


def drag(page, pixels=70):
    box = page.locator(".surfaces").first.bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 100 + pixels, box["y"] + 120, steps=4)
    page.mouse.up()
    frames(page)


def pick(page, label, option):
    page.get_by_label(label, exact=True).first.click()
    page.get_by_role("option", name=option, exact=True).click()
    page.keyboard.press("Escape")


def choose(page, label, option):
    with refitting(page):
        pick(page, label, option)


def toggle(page, text):
    with refitting(page):
        page.locator(".controls").get_by_text(text, exact=True).click()


def upload(page, files, button="Choose a folder"):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(files)


def create_study(page, name):
    page.get_by_label("Study name").fill(name)
    page.evaluate(_CORRECTIONS_DONE)
    page.get_by_role("button", name="Create study").click()

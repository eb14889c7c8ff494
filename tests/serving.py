"""A real server and a real browser, for tests and benchmarks."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager


@contextmanager
def serving(command, workspace, cwd=None, env=None):
    """Start the dashboard on a free port of this machine, and yield its address."""
    arguments = [*command, "--port", "0", "--no-browser", "--workspace", workspace]
    environment = os.environ | (env or {})
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, text=True, cwd=cwd, env=environment
    ) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def find_chromium(playwright):
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(
        filter(None, map(shutil.which, [*names, playwright.chromium.executable_path])), None
    )


def settled(page):
    """Wait until Explore shows the picture and the figures of its current settings."""
    page.wait_for_selector(".results.has-picture:not(.awaiting-picture, .awaiting-evidence)")


@contextmanager
def refitting(page):
    before = page.url
    yield
    page.wait_for_url(lambda url: url != before)
    settled(page)

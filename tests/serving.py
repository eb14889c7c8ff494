"""A real server and a real browser, for tests and benchmarks."""

import os
import re
import shutil
import subprocess
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@contextmanager
def started(command, workspace, cwd=None, env=None, stderr=None):
    """Start the dashboard on a free port of this machine. Yields its process and its address."""
    arguments = [*command, "--port", "0", "--no-browser", "--workspace", workspace]
    environment = os.environ | (env or {})
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=stderr, encoding="utf-8", cwd=cwd, env=environment
    ) as server:
        try:
            yield server, re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


@contextmanager
def serving(command, workspace, cwd=None, env=None):
    """Yields the address without its token, which `env` can set."""
    with started(command, workspace, cwd, env) as (_, address):
        yield address.partition("?")[0]


@contextmanager
def proxying(prefix):
    """A reverse proxy on loopback that passes on only what lies under the prefix.

    Set its `target` to the address of the server behind it.
    """

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith(prefix):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(HTTPConnection(urlsplit(self.server.target).netloc)) as behind:
                behind.request(self.command, self.path, body, dict(self.headers))
                reply = behind.getresponse()
                self.send_response_only(reply.status)
                for name, value in reply.getheaders():
                    if name.lower() not in ("connection", "transfer-encoding"):
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.read())

        def do_POST(self):
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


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

"""Serving the dashboard, to this machine only unless told otherwise."""

import ipaddress
import logging
import signal
import sys
import threading
import webbrowser
from urllib.parse import urlsplit

from dash import Dash
from flask import Response, abort, current_app, request
from waitress.server import create_server

from analysis.errors import InputError
from analysis.workspace.jobs import end_own_jobs

# The upload script sends pieces of 8 MB.
_MOST_REQUEST_BYTES = 64 * 2**20


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def may_read_disk() -> bool:
    """Only someone at this machine may have the server read its folders."""
    return bool(current_app.config["LOOPBACK_ONLY"])


def keep_private(app: Dash, host: str) -> None:
    """Stop other sites from reading or changing studies, and pages from reaching other hosts."""
    server = app.server
    server.config["MAX_CONTENT_LENGTH"] = _MOST_REQUEST_BYTES
    server.config["LOOPBACK_ONLY"] = is_loopback(host)
    policy = (
        f"default-src 'self'; script-src 'self' {' '.join(app.csp_hashes())}; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )

    @server.before_request
    def refuse_other_sites() -> None:
        # A site can point its own name at this machine; the Host header then gives it away.
        if is_loopback(host) and not is_loopback(urlsplit(request.host_url).hostname or ""):
            abort(400)
        if request.origin and urlsplit(request.origin).netloc != request.host:
            abort(403)

    @server.after_request
    def add_policy(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        return response


def serve_forever(app: Dash, host: str, port: int, *, open_browser: bool) -> None:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    if not 0 <= port < 2**16:
        raise InputError(f"There is no port {port}. Give a number from 0 to 65535.")
    try:
        server = create_server(
            app.server, host=host, port=port, threads=8, max_request_body_size=_MOST_REQUEST_BYTES
        )
    except (OSError, ValueError) as problem:
        raise InputError(
            f"Can't listen on {host}, port {port}: {problem}. Choose another with --port or --host."
        ) from problem
    shown = f"[{host}]" if ":" in host else host
    address = (
        f"http://{shown}:{getattr(server, 'effective_port', port)}{app.get_relative_path('/')}"
    )
    print(f"CohortShape is at {address} (Ctrl+C stops it)", flush=True)
    if not is_loopback(host):
        print(
            "There is no login: anyone who reaches this address sees every study.", file=sys.stderr
        )
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        server.run()
    finally:
        end_own_jobs()

"""Serving the dashboard, to this machine only unless told otherwise."""

import logging
import signal
import sys
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlencode

from dash import Dash
from flask import Response, current_app
from waitress.server import create_server

from analysis.data.logs import keep_values_out_of_logs
from analysis.errors import InputError, listing
from analysis.intake.sources import check_inside
from analysis.workspace.jobs import end_own_jobs
from components.access import demand_token, is_loopback, refuse_other_sites, token_for

# The upload script sends pieces of 8 MB.
_MOST_REQUEST_BYTES = 64 * 2**20
# A browser keeps up to six connections open, and waitress would stop accepting at a hundred.
_MOST_CONNECTIONS = 400


def may_read_disk() -> bool:
    """Whether any folder of the server can be imported where it lies."""
    return current_app.config["IMPORT_FOLDERS"] != ()


def importable(typed: str) -> tuple[Path, tuple[Path, ...] | None]:
    """The path that a user typed, if they may import it; and the folders that confine it, if any.

    The two are the arguments of `Upload.link`, which checks again at each reading.
    """
    folders = current_app.config["IMPORT_FOLDERS"]
    if not may_read_disk():
        raise InputError("This server imports no folders from its disk. Drop the files instead.")
    if not (text := typed.strip().strip('"')) or "\0" in text:
        raise InputError("Type the path of a folder on the machine that runs CohortShape.")
    path = Path(text).expanduser() if text[:2] in ("~", "~/", "~\\") else Path(text)
    if folders is not None:
        check_inside(path, text, folders)
        # A single header could name a data file beside it, which no listing would have checked.
        if path.is_file() and path.suffix.lower() != ".zip":
            raise InputError(f"{text} is a single file. Give its folder, or a ZIP.")
    return path, folders


def keep_private(
    app: Dash, host: str, trusted_hosts: Sequence[str] = (), import_from: Sequence[Path] = ()
) -> None:
    """Stop others from reading or changing studies, and pages from reaching other hosts."""
    folders = tuple(folder.expanduser().resolve() for folder in import_from)
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise InputError(f"There is no folder {listing(missing)} to import from. Check the path.")
    has_prefix = app.config.requests_pathname_prefix != "/"
    is_shared = not is_loopback(host) or has_prefix or bool(trusted_hosts)
    token = token_for(is_shared=is_shared)
    app.server.config.update(
        MAX_CONTENT_LENGTH=_MOST_REQUEST_BYTES,
        TOKEN=token,
        IMPORT_FOLDERS=folders if is_shared or folders else None,
    )
    refuse_other_sites(app, host, trusted_hosts)
    if token:
        demand_token(app, token)
    policy = (
        f"default-src 'self'; script-src 'self' {' '.join(app.csp_hashes())}; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )

    @app.server.after_request
    def add_policy(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        # Only the product's own scripts and styles may stay in a browser's or a proxy's cache.
        if response.mimetype not in ("text/javascript", "application/javascript", "text/css"):
            response.headers["Cache-Control"] = "no-store"
        return response


def serve_forever(app: Dash, host: str, port: int, *, open_browser: bool) -> None:
    keep_values_out_of_logs()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    if not 0 <= port < 2**16:
        raise InputError(f"There is no port {port}. Give a number from 0 to 65535.")
    try:
        server = create_server(
            app.server,
            host=host,
            port=port,
            threads=8,
            connection_limit=_MOST_CONNECTIONS,
            max_request_body_size=_MOST_REQUEST_BYTES,
            # All that this header decides is whether the cookie is for HTTPS only.
            trusted_proxy="*",
            trusted_proxy_headers="x-forwarded-proto",
        )
    except (OSError, ValueError) as problem:
        raise InputError(
            f"Can't listen on {host}, port {port}: {problem}. Choose another with --port or --host."
        ) from problem
    shown, token = f"[{host}]" if ":" in host else host, app.server.config["TOKEN"]
    address = (
        f"http://{shown}:{getattr(server, 'effective_port', port)}{app.get_relative_path('/')}"
        + (f"?{urlencode({'token': token})}" if token else "")
    )
    print(f"CohortShape is at {address} (Ctrl+C stops it)", flush=True)
    if not is_loopback(host):
        print(
            "Anyone with the token sees every study, and plain HTTP hides nothing from the "
            "network. Put a proxy with HTTPS in front.",
            file=sys.stderr,
        )
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        server.run()
    finally:
        end_own_jobs()

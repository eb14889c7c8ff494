"""Who may use the dashboard: the checks on every request, and the token of a shared server."""

import hashlib
import hmac
import ipaddress
import os
import re
import secrets
from collections.abc import Sequence
from urllib.parse import urlencode, urlsplit

from dash import Dash
from flask import redirect, request
from werkzeug import Response

from analysis.errors import InputError

_SHORTEST_TOKEN = 16
_SIGN_IN = """<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>CohortShape</title><link rel="icon" href="data:,">
<style>
:root {{ color-scheme: light dark; font: 15px/1.5 Inter, system-ui, sans-serif; }}
main {{ max-width: 26rem; margin: 20vh auto 0; padding: 0 1rem; }}
form {{ display: grid; grid-template-columns: 1fr auto; gap: 4px 8px; }}
label {{ grid-column: 1 / -1; font-weight: 600; }}
input, button {{ padding: 8px 14px; border: 1px solid #98a1b0; border-radius: 8px; font: inherit; }}
button {{ border-color: transparent; background: #2563a8; color: #fff; cursor: pointer; }}
[role=alert] {{ color: light-dark(#b3261e, #ff9a8f); }}
</style>
<main><h1>CohortShape</h1>
<p>This server asks for its token, which it printed when it started. Whoever runs it has it.</p>
<form method="post"><label for="token">Token</label>
<input id="token" name="token" type="password" autocomplete="current-password" required autofocus>
<button>Open</button></form>
<p role="alert">{problem}</p></main></html>"""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def token_for(*, is_shared: bool) -> str | None:
    """The one in COHORTSHAPE_TOKEN; or else a new one, if other people can reach the server."""
    token = os.environ.get("COHORTSHAPE_TOKEN", "").strip()
    if token and not re.fullmatch(f"[!-~]{{{_SHORTEST_TOKEN},}}", token):
        raise InputError(
            f"COHORTSHAPE_TOKEN must be at least {_SHORTEST_TOKEN} ASCII characters without "
            "spaces. Unset it to have one made."
        )
    return token or (secrets.token_hex(24) if is_shared else None)


def refuse_other_sites(app: Dash, host: str, trusted_hosts: Sequence[str]) -> None:
    # People paste whole addresses, and a port says nothing about whose name it is.
    trusted = {urlsplit(f"//{name.rpartition('//')[2]}").hostname for name in trusted_hosts}
    # A server on a network has names that it can't know, unless it is told them.
    takes_any_name = not trusted and not is_loopback(host)

    @app.server.before_request
    def check_names() -> Response | None:
        # A site can point its own name at this machine; the Host header then gives it away.
        name = urlsplit(request.host_url).hostname or ""
        if not (takes_any_name or is_loopback(name) or name in trusted):
            remedy = "To serve it under this name, start it with --trusted-host."
            return _plain(f"CohortShape doesn't answer to this name. {remedy}", 400)
        if request.origin and request.origin.partition("://")[2] != request.host:
            remedy = "A proxy must pass on the Host header unchanged."
            return _plain(f"This request came from another site. {remedy}", 403)
        return None


def demand_token(app: Dash, token: str) -> None:
    """Take the token from the address, a form or a header. A browser then gets a cookie."""
    prefix = app.config.requests_pathname_prefix
    # Browsers send a cookie to every port of a host, so it is not the token itself.
    badge = hmac.new(token.encode(), b"cookie", hashlib.sha256).hexdigest()

    def cookie_name() -> str:
        return f"cohortshape-{urlsplit(request.host_url).port or ''}"

    @app.server.before_request
    def check_token() -> Response | None:
        is_form = request.mimetype == "application/x-www-form-urlencoded"
        typed = request.form.get("token") if is_form else None
        offered = typed or request.args.get("token")
        header = request.authorization
        if _same(offered, token):
            if not typed and "text/html" not in request.accept_mimetypes.values():
                return None
            # The token leaves the address, so that it isn't bookmarked or passed on with a link.
            query = urlencode([pair for pair in request.args.items(True) if pair[0] != "token"])
            page = request.path.removeprefix(app.config.routes_pathname_prefix)
            page = page if re.fullmatch(r"[\w-]+", page, re.ASCII) else ""
            reply = redirect(f"{prefix}{page}{'?' if query else ''}{query}", 303)
            safe = request.is_secure
            reply.set_cookie(
                cookie_name(), badge, path=prefix, secure=safe, httponly=True, samesite="Lax"
            )
            return reply
        if _same(request.cookies.get(cookie_name()), badge) or (
            header and header.type in ("token", "bearer") and _same(_credential(), token)
        ):
            return None
        if request.method != "GET" and not is_form:
            return _plain("This server asks for its token. Reload the page to give it.", 403)
        problem = "That is not this server's token." if offered else ""
        return Response(_SIGN_IN.format(problem=problem), 403, mimetype="text/html")


def _credential() -> str:
    # Werkzeug would take a token with "=" in it for a list of parameters.
    return request.headers["Authorization"].partition(" ")[2]


def _same(given: str | None, secret: str) -> bool:
    return hmac.compare_digest((given or "").strip().encode(errors="replace"), secret.encode())


def _plain(message: str, status: int) -> Response:
    return Response(message, status, mimetype="text/plain")

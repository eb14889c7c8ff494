"""The two things that are served outside Dash's callbacks: uploads, and plotly.js."""

from pathlib import Path
from urllib.parse import unquote

import plotly
from dash import Dash
from flask import Response, request, send_file

from analysis.errors import InputError
from analysis.workspace.workspace import Workspace

PLOTLY_SCRIPT = f"plotly-{plotly.__version__}.min.js"
_YEAR_S = 365 * 24 * 3600


def add_routes(app: Dash, workspace: Workspace) -> None:
    prefix = app.config.routes_pathname_prefix

    @app.server.get(prefix + PLOTLY_SCRIPT)
    def plotly_script() -> Response:
        script = Path(plotly.__file__).with_name("package_data") / "plotly.min.js"
        return send_file(script, "text/javascript", max_age=_YEAR_S)

    @app.server.post(prefix + "uploads/<upload_id>")
    def receive_pieces(upload_id: str) -> Response:
        """Each part is a piece of a file; its field is named "offset/size of the whole file"."""
        try:
            upload = workspace.upload(upload_id)
            for place, piece in request.files.items(multi=True):
                offset, size = map(int, place.split("/"))
                upload.receive(unquote(piece.filename or ""), offset, size, piece.stream)
        except InputError as problem:
            return Response(str(problem), 400, mimetype="text/plain")
        except (OSError, ValueError) as problem:
            cause = getattr(problem, "strerror", "the request is malformed")
            return Response(f"The files couldn't be stored: {cause}.", 400, mimetype="text/plain")
        return Response(status=204)

"""The two things that are served outside Dash's callbacks: uploads, and plotly.js."""

import os
from pathlib import Path
from urllib.parse import unquote

import plotly
from dash import Dash
from flask import Response, request, send_file

from analysis.errors import InputError
from analysis.intake.limits import MOST_FILES, MOST_UPLOAD_BYTES, check_count, check_room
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
        """Each part is a piece of a file; its field is named "offset/size of the whole file".

        The query tells how many files and bytes are yet to come, so that a refusal comes first.
        """
        try:
            upload = workspace.upload(upload_id)
            files, to_come = (int(request.args.get(key, 0)) for key in ("files", "bytes"))
            check_count(files, MOST_FILES, "files", "This upload", "Import fewer at once.")
            check_room("This upload", to_come, MOST_UPLOAD_BYTES, workspace.folder)
            for place, piece in request.files.items(multi=True):
                name, (offset, size) = unquote(piece.filename or ""), map(int, place.split("/"))
                length = piece.seek(0, os.SEEK_END)
                piece.seek(0)
                if not 0 <= offset <= size - length:
                    raise InputError(f"A piece of {name} doesn't fit the file. Drop it again.")
                check_room(name, size - offset, MOST_UPLOAD_BYTES, workspace.folder)
                upload.receive(name, offset, size, piece.stream)
        except InputError as problem:
            return Response(str(problem), 400, mimetype="text/plain")
        except (OSError, ValueError) as problem:
            cause = getattr(problem, "strerror", "the request is malformed")
            return Response(f"The files couldn't be stored: {cause}.", 400, mimetype="text/plain")
        return Response(status=204)

"""The dashboard. Importing this starts nothing; `python app.py` is `cohortshape serve`."""

import sys
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dash import Dash


def create_app(
    workspace: str | PathLike[str] | None = None,
    host: str = "127.0.0.1",
    trusted_hosts: Sequence[str] = (),
    import_from: Sequence[Path] = (),
) -> "Dash":
    # Imported here because each job's process imports the main script, and needs none of this.
    from analysis.workspace.workspace import Workspace
    from components.server import keep_private
    from components.shell import build_dashboard

    app = build_dashboard(Workspace(workspace), Path(__file__).with_name("assets"))
    keep_private(app, host, trusted_hosts, import_from)
    return app


if __name__ == "__main__":
    from cohortshape.cli import main

    main(["serve", *sys.argv[1:]])

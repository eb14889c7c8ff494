"""The dashboard. Importing this starts nothing; `python app.py` is `cohortshape serve`."""

import sys
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dash import Dash


def create_app(workspace: str | PathLike[str] | None = None, host: str = "127.0.0.1") -> "Dash":
    # Imported here because each job's process imports the main script, and needs none of this.
    from analysis.workspace.workspace import Workspace
    from components.shell import build_dashboard

    return build_dashboard(Workspace(workspace), Path(__file__).with_name("assets"), host)


if __name__ == "__main__":
    from cohortshape.cli import main

    main(["serve", *sys.argv[1:]])

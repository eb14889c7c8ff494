"""The command that starts the dashboard."""

import gc
from pathlib import Path

from cohortshape.commands.options import choose_scheduler


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8050,
    trusted_host: tuple[str, ...] = (),
    import_from: tuple[Path, ...] = (),
    no_browser: bool = False,
    workspace: Path | None = None,
    scheduler: str | None = None,
) -> None:
    """Start the dashboard.

    Parameters
    ----------
    host
        The address to listen on. Any but this machine's own makes the server ask for a token.
    port
        0 takes any free port.
    trusted_host
        A name under which a proxy serves the dashboard. The server then asks for a token.
    import_from
        A folder from which users may import without uploading. A shared server has no others.
    no_browser
        Don't open a browser.
    workspace
        The folder of studies. Defaults to COHORTSHAPE_WORKSPACE, or else your data folder.
    scheduler
        A Dask scheduler's address, for the jobs' slow loops. Data then goes to that cluster.
    """
    # Importing makes no garbage, and searching for some takes a seventh of the start-up.
    gc.disable()
    from app import create_app
    from components.server import serve_forever

    choose_scheduler(scheduler)
    app = create_app(workspace, host, trusted_host, import_from)
    gc.freeze()
    gc.enable()
    serve_forever(app, host, port, open_browser=not no_browser)

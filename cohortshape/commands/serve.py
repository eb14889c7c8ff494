"""The command that starts the dashboard."""

from pathlib import Path


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8050,
    no_browser: bool = False,
    workspace: Path | None = None,
) -> None:
    """Start the dashboard.

    Parameters
    ----------
    host
        The address to listen on. There is no login, so anyone who reaches it sees every study.
    port
        0 takes any free port.
    no_browser
        Don't open a browser.
    workspace
        The folder of studies. Defaults to COHORTSHAPE_WORKSPACE, or else your data folder.
    """
    from app import create_app
    from components.server import serve_forever

    serve_forever(create_app(workspace, host), host, port, open_browser=not no_browser)

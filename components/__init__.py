"""The dashboard: Dash layouts and callbacks, which compute nothing themselves."""

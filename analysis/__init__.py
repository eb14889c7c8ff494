"""The library behind the dashboard, the command and the API. It never imports Dash."""

"""Plotly figures, as plain dictionaries, drawn from results."""

"""Alignment and measurement of surfaces."""

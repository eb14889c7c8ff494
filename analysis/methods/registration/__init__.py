"""Bringing surfaces into correspondence."""

"""Frozen value types and their invariants."""

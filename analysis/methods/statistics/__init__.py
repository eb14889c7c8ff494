"""Reduction, adjustment, classification and inference."""

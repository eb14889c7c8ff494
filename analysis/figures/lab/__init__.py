"""The panels of the confounding lab."""

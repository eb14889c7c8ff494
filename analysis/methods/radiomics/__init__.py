"""Repeatability of features, and classifiers that are fitted on training subjects alone."""

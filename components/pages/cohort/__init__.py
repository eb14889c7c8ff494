"""The Cohort page: whether each subject's shapes can be trusted, and who is analysed."""

from components.pages.cohort.page import layout, register

__all__ = ["layout", "register"]

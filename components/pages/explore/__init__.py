"""The Explore page: two groups' shapes, refitted at every change of a setting."""

from components.pages.explore.page import layout, register

__all__ = ["layout", "register"]

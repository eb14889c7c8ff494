"""The import page: read an upload, show what was worked out, take corrections, store the study."""

from components.pages.review.page import layout, register

__all__ = ["layout", "register"]

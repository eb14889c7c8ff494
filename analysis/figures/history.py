"""An entry of a study's history in words."""

from dataclasses import fields

from analysis.data.history import Tried
from analysis.errors import counted
from analysis.figures.present import TITLES
from analysis.workflows.record import Record


def described(tried: Tried) -> tuple[str, str]:
    """The analysis, and the settings that aren't its defaults."""
    spec = Record.of(tried).spec
    chosen = {
        own.name: getattr(spec, own.name)
        for own in fields(spec)
        if getattr(spec, own.name) != own.default
    }
    parts = [
        f"{name.replace('_', ' ')}: {', '.join(value) if isinstance(value, tuple) else value}"
        for name, value in chosen.items()
    ]
    if tried.withheld:
        parts.append(f"{counted(len(tried.withheld), 'subject')} excluded")
    return TITLES[tried.question], "; ".join(parts) or "with the default settings"

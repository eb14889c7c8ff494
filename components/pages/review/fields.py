"""The import page's fields, each of which corrects one thing."""

from typing import Any

import dash_mantine_components as dmc

Props = dict[str, dict[str, Any]]
# The choice that leaves a column to be inferred. No column's name holds a line break.
WORKED_OUT = "worked\nout"


def fix(control: str) -> dict[str, str]:
    return {"fix": control}


def options(**labels: str) -> list[Any]:
    return [{"value": value, "label": label} for value, label in labels.items()]


def select(name: str, label: str, data: list[Any] | None = None) -> dmc.Select:
    return dmc.Select(id=fix(name), label=label, data=data or [], allowDeselect=False, size="xs")

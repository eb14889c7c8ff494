"""Turning an edit on the import page into a change of the import's spec."""

from dataclasses import replace
from typing import Any

from analysis.data.roles import ROLE_LABELS
from analysis.intake.labels import PRESETS
from analysis.intake.spec import ImportSpec
from components.pages.review.fields import WORKED_OUT

_FEATURE_COLUMNS = ("feature-id-column", "region-column", "reading-column")
_ROLE_OF_LABEL = {label: role for role, label in ROLE_LABELS.items()}


def corrected(spec: ImportSpec, control: str, value: Any) -> ImportSpec:
    """`value` is a field's new value, or a grid's list of edited cells."""
    match control:
        case "files":
            rows = (edit["data"] for edit in value)
            names = {
                r["id"]: (r["subject"] or "", r["structure"] or "", r["phase"] or "") for r in rows
            }
            return replace(spec, names=spec.names | names)
        case "columns":
            return replace(
                spec, types=spec.types | {edit["data"]["id"]: edit["value"] for edit in value}
            )
        case "structures":
            for edit in value:
                spec = _structure_corrected(spec, edit)
            return spec
        case "pattern":
            return replace(spec, pattern=value.strip() or None, names={}, rename={}, roles={})
        case "sheet":
            table, _, sheet = value.partition("\n")
            return replace(spec, table=table, sheet=sheet or None, id_column=None, types={})
        case "id-column":
            return replace(spec, id_column=value, types={})
        case "parts":
            return replace(spec, split_parts=value == "split", rename={}, roles={})
        case "unit":
            return replace(spec, unit=value)
        case "labels":
            return replace(spec, labels=PRESETS.get(value, {}), rename={}, roles={})
        case "vertices":
            return replace(spec, vertices=int(value or ImportSpec.vertices))
        case "matching":
            return replace(spec, hungarian=value == "hungarian")
        case "register":
            return replace(spec, register=value == "always")
        case "handedness":
            return replace(spec, handedness=None if value == WORKED_OUT else value)
        case "keep":
            return replace(spec, keep=tuple(value))
        case "use":
            return replace(spec, shapes=value != "texture", extract=value != "shapes")
        case "slice" | "phase":
            return replace(spec, **{control: value})
        case "feature-tables":
            # What was chosen before may be in a table that now plays another part.
            columns = ("table", "sheet", "id_column", *map(_field, _FEATURE_COLUMNS))
            unset: dict[str, Any] = dict.fromkeys(columns)
            return replace(spec, **unset, feature_tables=tuple(value), subject_columns=(), types={})
        case "subject-columns":
            return replace(spec, subject_columns=tuple(value), types={})
        case _ if control in _FEATURE_COLUMNS:
            chosen: Any = None if value == WORKED_OUT else value
            return replace(spec, **{_field(control): chosen}, types={})
    return ImportSpec()


def _field(control: str) -> str:
    return control.replace("-", "_")


def _structure_corrected(spec: ImportSpec, edit: dict[str, Any]) -> ImportSpec:
    row = edit["data"]
    if edit["colId"] == "role":
        return replace(spec, roles=spec.roles | {row["name"]: _ROLE_OF_LABEL[row["role"]]})
    name = (row["name"] or "").strip() or row["id"]
    roles = {name if old == edit["oldValue"] else old: role for old, role in spec.roles.items()}
    return replace(spec, rename=spec.rename | {row["id"]: name}, roles=roles)

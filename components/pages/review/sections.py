"""What the import page shows of a draft. A step that fails leaves the earlier ones to correct."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import dash_mantine_components as dmc
from dash import html

from analysis.data.columns import COLUMN_TYPES, column_type
from analysis.data.groups import groups_of
from analysis.data.roles import ROLE_LABELS
from analysis.errors import InputError, listing
from analysis.intake.draft import Draft
from analysis.intake.labels import PRESETS
from analysis.intake.spec import MILLIMETRES
from analysis.intake.tables import Sheet
from analysis.workspace.uploads import Upload
from components.widgets import bullets, card, drop_zone, grid, problem_box

Props = dict[str, dict[str, Any]]
_MOST_LISTED = 200


def fix(control: str) -> dict[str, str]:
    return {"fix": control}


def _options(**labels: str) -> list[Any]:
    return [{"value": value, "label": label} for value, label in labels.items()]


def form(upload: Upload) -> list[Any]:
    """The page without its values, which `filled_in` gives."""

    def select(name: str, label: str, data: list[Any] | None = None) -> dmc.Select:
        return dmc.Select(
            id=fix(name), label=label, data=data or [], allowDeselect=False, size="xs"
        )

    def editable(field: str, choices: list[str] | None = None, **more: Any) -> dict[str, Any]:
        if choices:
            menu = {"cellRenderer": "Menu", "cellRendererParams": {"choices": choices}}
            return {"field": field, **menu, **more}
        return {"field": field, "editable": True, "cellClass": "editable", **more}

    parts = _options(split="Split into structures", whole="Keep whole")
    structures = card(
        "Structures",
        "Name each label here, or pick a preset. A role decides how a heart is aligned and "
        "measured.",
        grid(
            "structures",
            [
                editable("name", minWidth=125),
                editable("role", list(ROLE_LABELS.values()), minWidth=150),
                {"field": "label", "maxWidth": 70, "minWidth": 60},
                {"field": "phases", "minWidth": 85},
                {"field": "subjects", "minWidth": 78},
                {"field": "vertices", "minWidth": 78},
            ],
        ),
        html.Div(
            [
                select(
                    "labels", "Label names", [{"value": "own", "label": "From the files"}, *PRESETS]
                ),
                select("unit", "Unit of the coordinates", list(MILLIMETRES)),
                select("parts", "Labelled parts", parts),
                select(
                    "register",
                    "Register",
                    _options(needed="Only where needed", always="Everything"),
                ),
                select(
                    "vertices", "Vertices of a template", ["500", "1000", "2000", "5000", "10000"]
                ),
                select(
                    "matching",
                    "Last step of registration",
                    _options(projection="Project onto the surface", hungarian="Hungarian matching"),
                ),
            ],
            className="pair",
        ),
    )
    table = card(
        "Subject table",
        "Categories are dummy-coded; text is never analysed. Click a type to change it.",
        grid(
            "columns",
            [
                {"field": "id", "headerName": "Column"},
                editable("type", list(COLUMN_TYPES)),
                {"field": "values", "flex": 2},
                {"field": "missing"},
            ],
            height=260,
        ),
        html.Div(
            [select("sheet", "Table"), select("id-column", "Column of ids")], className="pair"
        ),
    )
    files = card(
        "Files",
        "Click a cell to correct one file, or give a pattern to correct them all.",
        grid(
            "files",
            [
                {"field": "id", "headerName": "File", "flex": 2.5, "filter": True},
                editable("subject"),
                editable("structure"),
                editable("phase"),
                {"field": "row", "headerName": "Table row"},
            ],
            height=300,
        ),
        dmc.TextInput(
            id=fix("pattern"),
            label="Pattern",
            placeholder="{subject}/{structure}_{phase}",
            description="How the end of each path reads; * is any text. Press Enter to apply it.",
            inputWrapperOrder=["label", "input", "description"],
            debounce=True,
            size="xs",
        ),
    )
    actions = [
        dmc.TextInput(id="study-name", label="Study name", value=upload.suggested_name, w=260),
        dmc.Button("Create study", id="create", disabled=True),
        dmc.Button("Undo corrections", id="reset", variant="default"),
    ]
    keep = dmc.MultiSelect(
        id=fix("keep"),
        label="Keep even if mirrored, cut off or distorted",
        searchable=True,
        data=[],
        size="xs",
        maw=420,
    )
    return [
        html.Div(
            [html.H1("Check what was found"), html.Div(actions, className="row actions")],
            className="row spread",
        ),
        html.Div(id="findings"),
        html.Div(keep, id="second-thoughts", hidden=True),
        html.Div([structures, table], className="below"),
        files,
        drop_zone(
            "Add or replace files",
            "A missing table, or a mended mesh under the same path.",
            upload.id,
        ),
    ]


def filled_in(upload: Upload) -> Props:
    """The properties of each of the form's components, under the upload's corrections."""
    spec = upload.spec
    props: Props = {"create": {"disabled": True}, "pattern": {"value": spec.pattern or ""}}
    try:
        draft = upload.draft()
        for section in _SECTIONS:
            with suppress(InputError):
                props |= section(draft)
        props |= {"findings": {"children": _findings(draft)}, "create": {"disabled": False}}
    except InputError as problem:
        props["findings"] = {"children": problem_box(str(problem))}
    return props


def _findings(draft: Draft) -> list[Any]:
    joined, assembly, excluded = draft.join, draft.assembly, list(dict.fromkeys(draft.excluded))
    subjects = {p.name.subject for p in assembly.pending}.union(*(s.ids for s in assembly.sets))
    counts = {
        "subjects with shapes": len(subjects),
        "matched to a row": len(joined.cells),
        "shape only": len(joined.shape_only),
        "row only": len(joined.row_only),
        "shapes to register": len(assembly.pending),
    }
    tiles = [
        html.Div([html.Strong(f"{count:,}"), label], className="card tile")
        for label, count in counts.items()
    ]
    reasons = [f"{out.subject}: {out.reason}" for out in excluded[:_MOST_LISTED]]
    if len(excluded) > _MOST_LISTED:
        reasons.append(f"The Cohort page will list the other {len(excluded) - _MOST_LISTED:,}.")
    left_out = (
        card("Left out", "Everything else is imported.", bullets(reasons), classes="warning")
        if reasons
        else None
    )
    return [html.Div(tiles, className="tiles"), left_out, bullets(draft.notes)]


def _sheet_key(sheet: Sheet) -> str:
    return f"{sheet.file}\n{sheet.name}"


def _table_choices(draft: Draft) -> Props:
    sheets = [{"value": _sheet_key(sheet), "label": sheet.title} for sheet in draft.all_sheets]
    sheet, id_column = next(iter(draft.sheets), None), draft.spec.id_column
    with suppress(InputError):
        sheet, id_column = draft.pairing.sheet, draft.pairing.id_column
    return {
        "sheet": {"data": sheets, "value": sheet and _sheet_key(sheet), "disabled": not sheets},
        "id-column": {
            "data": list(sheet.cells.columns) if sheet else [],
            "value": id_column or None,
            "disabled": not sheet,
        },
    }


def _files(draft: Draft) -> Props:
    names, matched = draft.namings[0], set()
    with suppress(InputError):
        names, matched = draft.names, set(draft.join.cells.index)
    rows = [
        {"id": path, **name._asdict(), "row": "matched" if name.subject in matched else "none"}
        for path, name in names.items()
    ]
    return {"files": {"rowData": rows}}


def _columns(draft: Draft) -> Props:
    rows = []
    for name, column in draft.table[0].items():
        kind = column_type(column)
        if kind == "number":
            values = f"{column.min():.4g} to {column.max():.4g}" if column.count() else ""
        else:
            values = listing(groups_of(column) or column.dropna().unique(), 4)
        rows.append(
            {"id": name, "type": kind, "values": values, "missing": int(column.isna().sum())}
        )
    return {"columns": {"rowData": rows}}


def _structures(draft: Draft) -> Props:
    assembly, spec = draft.assembly, draft.spec
    vertices = {shapes.structure: shapes.vertices.shape[1] for shapes in assembly.sets}
    rows = [
        {
            "id": found.inferred,
            "name": name,
            "role": ROLE_LABELS[found.role],
            "label": found.pieces[0].label,
            "phases": listing(dict.fromkeys(piece.name.phase for piece in found.pieces), 2),
            "subjects": len({piece.name.subject for piece in found.pieces}),
            "vertices": vertices.get(name, "" if found.role == "lesion" else spec.vertices),
        }
        for name, found in assembly.structures.items()
    ]
    doubted = [*spec.keep, *assembly.doubted]
    # What registration will doubt isn't known yet, so anyone may be kept in advance.
    keepable = dict.fromkeys([*doubted, *(piece.name.subject for piece in assembly.pending)])
    parts = ("split" if draft.is_split else "whole") if draft.labelled_meshes else None
    has_masks = any(piece.label for piece in draft.pieces)
    idle = {"disabled": not assembly.pending}
    return {
        "structures": {"rowData": rows},
        "labels": {
            "value": next((n for n, own in PRESETS.items() if own == spec.labels), "own"),
            "disabled": not (has_masks or parts),
        },
        "unit": {"value": assembly.unit, "disabled": has_masks},
        "parts": {"value": parts, "disabled": not parts, "placeholder": "None found"},
        "register": {"value": "always" if spec.register else "needed", "disabled": has_masks},
        "vertices": {"value": str(spec.vertices), **idle},
        "matching": {"value": "hungarian" if spec.hungarian else "projection", **idle},
        "keep": {"data": list(keepable), "value": list(spec.keep)},
        "second-thoughts": {"hidden": not keepable},
    }


_SECTIONS: list[Callable[[Draft], Props]] = [_table_choices, _files, _columns, _structures]

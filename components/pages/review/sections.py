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
from analysis.intake.cohort_draft import Draft
from analysis.intake.features.cells import could_hold_features
from analysis.intake.labels import PRESET_TITLES, PRESETS
from analysis.intake.spec import MILLIMETRES
from analysis.intake.tables import Sheet
from analysis.workspace.uploads import Upload
from components.pages.review.features import feature_props, features_card
from components.pages.review.fields import WORKED_OUT, Props, fix, options, select
from components.pages.review.findings import findings
from components.widgets import card, drop_zone, grid, problem_box


def form(upload: Upload) -> list[Any]:
    """The page without its values, which `filled_in` gives."""

    def editable(field: str, choices: list[str] | None = None, **more: Any) -> dict[str, Any]:
        if choices:
            menu = {"cellRenderer": "Menu", "cellRendererParams": {"choices": choices}}
            return {"field": field, **menu, **more}
        return {"field": field, "editable": True, "cellClass": "editable", **more}

    parts = options(split="Split into structures", whole="Keep whole")
    structures = card(
        "Structures",
        "Name each label here, or pick a preset. A role decides how a heart is aligned and "
        "measured.",
        grid(
            "structures",
            [
                editable("name", minWidth=110),
                editable("role", list(ROLE_LABELS.values()), minWidth=146),
                {"field": "label", "maxWidth": 70, "minWidth": 60},
                {"field": "phases", "minWidth": 104},
                {"field": "subjects", "minWidth": 78},
                {"field": "vertices", "minWidth": 78},
            ],
        ),
        html.Div(
            [
                select("labels", "Label names", options(own="From the files", **PRESET_TITLES)),
                select("unit", "Unit of the coordinates", list(MILLIMETRES)),
                select("parts", "Labelled parts", parts),
                select(
                    "register",
                    "Register",
                    options(needed="Only where needed", always="Everything"),
                ),
                select(
                    "vertices", "Vertices of a template", ["500", "1000", "2000", "5000", "10000"]
                ),
                select(
                    "matching",
                    "Last step of registration",
                    options(projection="Project onto the surface", hungarian="Hungarian matching"),
                ),
                select(
                    "handedness",
                    "Handedness of the hearts",
                    [
                        {"value": WORKED_OUT, "label": "From the RV's shape"},
                        *options(true="True, as in the files", mirrored="Mirror images"),
                    ],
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
        features_card(),
        html.Div([html.Div(structures, id="of-structures"), table], className="below"),
        html.Div(files, id="of-files"),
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
        chosen = draft.tables.tables if draft.tables else []
        is_drawn = draft.has_shapes or draft.has_images
        offered = [
            t for t in upload.tables() if t in chosen or not is_drawn or could_hold_features(t)
        ]
        props |= feature_props(draft, [table.sheet.title for table in offered])
        props |= {name: {"hidden": not is_drawn} for name in ("of-structures", "of-files")}
        for section in _SECTIONS:
            with suppress(InputError):
                props |= section(draft)
        props |= {"findings": {"children": findings(draft)}, "create": {"disabled": False}}
    except InputError as problem:
        props["findings"] = {"children": problem_box(str(problem))}
    return props


def _sheet_key(sheet: Sheet) -> str:
    return f"{sheet.file}\n{sheet.name}"


def _table_choices(draft: Draft) -> Props:
    given = draft.given_sheets if draft.has_table or not draft.tables else []
    sheets = [{"value": _sheet_key(sheet), "label": sheet.title} for sheet in given]
    sheet, id_column = None, None
    if given:
        sheet, id_column = next(iter(draft.lead.sheets), None), draft.spec.id_column
        with suppress(InputError):
            sheet, id_column = draft.lead.pairing.sheet, draft.lead.pairing.id_column
    return {
        "sheet": {
            "data": sheets,
            "value": sheet and _sheet_key(sheet),
            "disabled": not sheets,
            "placeholder": "The features' own" if draft.tables else "",
        },
        "id-column": {
            "data": list(sheet.cells.columns) if sheet else [],
            "value": id_column or None,
            "disabled": not sheet,
        },
    }


def _files(draft: Draft) -> Props:
    names, matched = draft.lead.namings[0], set()
    with suppress(InputError):
        names, matched = draft.lead.names, set(draft.lead.join.cells.index)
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
    spec, shapes = draft.spec, draft.shapes
    found = (
        shapes.assembly.structures if shapes else draft.images.structures if draft.images else {}
    )
    sets = shapes.assembly.sets if shapes else ()
    vertices = {own.structure: own.vertices.shape[1] for own in sets}
    rows = [
        {
            "id": own.inferred,
            "name": name,
            "role": ROLE_LABELS[own.role],
            "label": own.pieces[0].label,
            "phases": listing(dict.fromkeys(piece.name.phase for piece in own.pieces), 2),
            "subjects": len({piece.name.subject for piece in own.pieces}),
            "vertices": vertices.get(
                name, spec.vertices if shapes and own.role != "lesion" else ""
            ),
        }
        for name, own in found.items()
    ]
    has_labels = any(row["label"] for row in rows) or (shapes and shapes.labelled_meshes)
    preset = next((name for name, own in PRESETS.items() if own == spec.labels), "own")
    return {
        "structures": {"rowData": rows},
        "labels": {"value": preset, "disabled": not has_labels},
    }


def _registration(whole: Draft) -> Props:
    if (draft := whole.shapes) is None:
        props: Props = {"second-thoughts": {"hidden": True}}
        for name in ("unit", "parts", "register", "vertices", "matching", "handedness"):
            props[name] = {"value": None, "disabled": True}
        return props
    assembly, spec = draft.assembly, draft.spec
    doubted = [*spec.keep, *assembly.doubted]
    # What registration will doubt isn't known yet, so anyone may be kept in advance.
    keepable = dict.fromkeys([*doubted, *(piece.name.subject for piece in assembly.pending)])
    parts = ("split" if draft.is_split else "whole") if draft.labelled_meshes else None
    has_masks = any(piece.label for piece in draft.pieces)
    has_hearts = any(own.body == "heart" for own in assembly.structures.values())
    idle = {"disabled": not assembly.pending}
    return {
        "unit": {"value": assembly.unit, "disabled": has_masks},
        "parts": {"value": parts, "disabled": not parts, "placeholder": "None found"},
        "register": {"value": "always" if spec.register else "needed", "disabled": has_masks},
        "vertices": {"value": str(spec.vertices), **idle},
        "matching": {"value": "hungarian" if spec.hungarian else "projection", **idle},
        "handedness": {"value": spec.handedness or WORKED_OUT, "disabled": not has_hearts},
        "keep": {"data": list(keepable), "value": list(spec.keep)},
        "second-thoughts": {"hidden": not keepable},
    }


_SECTIONS: list[Callable[[Draft], Props]] = [
    _table_choices,
    _files,
    _columns,
    _structures,
    _registration,
]

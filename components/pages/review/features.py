"""The import page's card of radiomic features, from images or from tables."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import html

from analysis.errors import InputError, listing
from analysis.intake.cohort_draft import Draft
from analysis.intake.images.image_draft import FEATURE_COUNT
from analysis.intake.spec import FILE_COLUMN, NO_COLUMN
from components.pages.review.fields import WORKED_OUT, Props, fix, options, select
from components.widgets import card, grid


def features_card() -> html.Div:
    def several(name: str, label: str) -> dmc.MultiSelect:
        return dmc.MultiSelect(
            id=fix(name), label=label, data=[], searchable=True, limit=50, size="xs"
        )

    regions = grid(
        "regions",
        [
            {"field": "region", "flex": 1.5},
            {"field": "source", "headerName": "From"},
            {"field": "subjects"},
            {"field": "repeats", "headerName": "Repeat readings", "flex": 2},
            {"field": "features"},
            {"field": "missing", "headerName": "Missing cells"},
        ],
    )
    uses = options(both="Shapes and texture", shapes="Shapes only", texture="Texture only")
    slices = options(middle="Middle", largest="Largest")
    of_images = [
        select("use", "Take from the masks", uses),
        select("slice", "Slice", slices),
        select("phase", "Phase"),
    ]
    of_tables = [
        several("feature-tables", "Tables of features"),
        select("feature-id-column", "Subjects are named by"),
        select("region-column", "Regions are named by"),
        select("reading-column", "Readings are named by"),
        several("subject-columns", "Subject columns, never features"),
    ]
    return html.Div(
        card(
            "Radiomic features",
            "The first reading is analysed. Repeats show how far each feature can be trusted.",
            html.Div(dmc.Box(regions, my=8), id="has-regions"),
            html.Div(dmc.Box(of_images, className="tiles", mt=8), id="of-images"),
            html.Div(dmc.Box(of_tables, className="tiles", mt=8), id="of-tables"),
        ),
        id="of-features",
        hidden=True,
    )


def feature_props(draft: Draft, titles: list[str]) -> Props:
    """`titles` are the tables that could hold features. What fails stays open to correction."""
    has_images, rows = draft.contents.has_images, []
    with suppress(InputError):
        rows = _regions(draft)
    return {
        "of-features": {"hidden": not (has_images or titles)},
        "of-images": {"hidden": not has_images},
        "of-tables": {"hidden": not titles},
        "has-regions": {"hidden": not rows},
        "regions": {"rowData": rows},
        **_image_choices(draft),
        **_table_choices(draft, titles),
    }


def _regions(draft: Draft) -> list[dict[str, Any]]:
    rows = []
    if images := draft.images:
        counts: dict[str, list[int]] = defaultdict(list)
        for (region, _), count in sorted(images.readings.items()):
            counts[region].append(count)
        for region, own in counts.items():
            row = _row(region, "Images", own, images.is_simulated)
            rows.append(row | {"features": f"{FEATURE_COUNT:,}", "missing": "Not yet known"})
    for region in dict.fromkeys(own.region for own in draft.table_features):
        sets = [own for own in draft.table_features if own.region == region]
        missing = sum(int(np.isnan(own.values).sum()) for own in sets)
        row = _row(region, "Table", [len(own.ids) for own in sets], simulated=False)
        rows.append(row | {"features": f"{len(sets[0].names):,}", "missing": f"{missing:,}"})
    return rows


def _row(region: str, source: str, counts: list[int], simulated: bool) -> dict[str, Any]:
    main, *repeats = counts
    whose = "simulated" if simulated else f"of {listing(dict.fromkeys(repeats))} subjects"
    return {
        "id": f"{source} {region}",
        "region": region or "Not named",
        "source": source,
        "subjects": main,
        "repeats": f"{len(repeats)}, {whose}" if repeats else "None",
    }


def _image_choices(draft: Draft) -> Props:
    use = "shapes" if not draft.has_images else "both" if draft.has_shapes else "texture"
    props: Props = {
        "use": {"value": use, "disabled": not draft.contents.shapes.entries},
        "slice": {"value": None, "disabled": True},
        "phase": {"value": None, "disabled": True},
    }
    with suppress(InputError):
        if images := draft.images:
            phases = list(filter(None, images.phases))
            props["slice"] = {"value": images.rule, "disabled": False}
            props["phase"] = {"data": phases, "value": images.phase or None, "disabled": not phases}
    return props


def _table_choices(draft: Draft, titles: list[str]) -> Props:
    spec, tables = draft.spec, draft.tables
    keys = tables.key_columns if tables else []
    ids = regions = readings = "Work it out"
    with suppress(InputError):
        if tables:
            layout = tables.layout
            ids = listing(dict.fromkeys(layout.id_columns)) or "Their rows"
            regions = listing(layout.region_columns) or "No column"
            repeated = "Their files or ids" if layout.rows["reading"].max() > 1 else "No column"
            readings = layout.reading_column or repeated

    def choice(chosen: str | None, found: str, others: Iterable[Any]) -> dict[str, Any]:
        first = {"value": WORKED_OUT, "label": "Work it out" if chosen else found}
        rest = [other for other in others if other != first["label"] or chosen]
        return {"data": [first, *rest], "value": chosen or WORKED_OUT, "disabled": not tables}

    special = options(**{NO_COLUMN: "Nothing", FILE_COLUMN: "Their files"})
    columns = [*special, *(name for name in keys if name not in (NO_COLUMN, FILE_COLUMN))]
    return {
        "feature-tables": {
            "data": titles,
            "value": [own.sheet.title for own in tables.tables] if tables else [],
        },
        "feature-id-column": choice(spec.feature_id_column, ids, keys),
        "region-column": choice(spec.region_column, regions, columns),
        "reading-column": choice(spec.reading_column, readings, columns),
        "subject-columns": {
            "data": tables.columns if tables else [],
            "value": list(spec.subject_columns),
            "disabled": not tables,
        },
    }

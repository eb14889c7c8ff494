"""The top of the import page: how many were found, who is left out, and what was assumed."""

from typing import Any

from dash import html

from analysis.intake.cohort_draft import Draft
from components.widgets import bullets, card

_MOST_LISTED = 200


def findings(draft: Draft) -> list[Any]:
    merged, shapes, excluded = draft.merged, draft.shapes, list(dict.fromkeys(draft.excluded))
    counts = {
        "subjects with shapes": len(shapes.subjects) if shapes else None,
        "subjects with features": len(draft.with_features)
        if draft.images or draft.tables
        else None,
        "matched to a row": merged.matched,
        "shape only" if shapes else "without a row": len(merged.rowless),
        "row only": len(merged.row_only),
        "shapes to register": len(shapes.assembly.pending) if shapes else None,
    }
    if not (shapes or draft.images or draft.has_table):
        # A table that stands alone has nothing to be matched to.
        sets = draft.table_features
        regions, readings = len({own.region for own in sets}), len({own.reading for own in sets})
        counts = {
            "subjects with features": len(draft.with_features),
            "features": len({name for own in sets for name in own.names}),
            "region" + "s" * (regions != 1): regions,
            "reading" + "s" * (readings != 1): readings,
        }
    tiles = [
        html.Div([html.Strong(f"{count:,}"), label], className="card tile")
        for label, count in counts.items()
        if count is not None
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

"""Grids whose rows stay on the server until they are scrolled to, however large the cohort."""

from collections.abc import Callable
from typing import Any

import dash_ag_grid as dag
import pandas as pd
from dash import Dash, Input, Output, State

from analysis.data.study import Study
from analysis.workspace.workspace import Workspace
from components.widgets import grid


def paged_grid(name: str, columns: list[dict[str, Any]], rows: int, most_px: int) -> dag.AgGrid:
    made: Any = grid(name, columns, height=min(most_px, 56 + 34 * rows))
    made.rowModelType, made.rowData = "infinite", None
    made.dashGridOptions |= {"infiniteInitialRowCount": rows, "blockLoadDebounceMillis": 30}
    # Dash drops a reply once the next request is under way.
    made.dashGridOptions |= {"maxConcurrentDatasourceRequests": 1}
    return made


def serve_rows(
    app: Dash,
    name: str,
    workspace: Workspace,
    study: State,
    table_of: Callable[[Study], pd.DataFrame],
) -> None:
    """The index is a row's "id". Fields are column numbers, since a dot would be read as a path."""

    @app.callback(
        Output(name, "getRowsResponse"),
        Input(name, "getRowsRequest"),
        study,
        prevent_initial_call=True,
    )
    def rows(request: dict[str, Any], study_name: str) -> dict[str, Any]:
        table = table_of(opened := workspace.open(study_name))
        table = table.set_axis(list(map(str, range(table.shape[1]))), axis=1)
        table = table.rename_axis("id").reset_index()
        table["excluded"] = table["id"].isin([out.subject for out in opened.withheld])
        if order := request.get("sortModel"):
            rising = [own["sort"] == "asc" for own in order]
            table = table.sort_values(
                [own["colId"] for own in order], ascending=rising, kind="stable"
            )
        block = table[request["startRow"] : request["endRow"]].astype(object)
        return {
            "rowData": block.where(block.notna(), None).to_dict("records"),
            "rowCount": len(table),
        }

"""Each feature's ICC, by family."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.data.families import FAMILIES
from analysis.data.grid_choices import GRADES
from analysis.errors import counted
from analysis.figures.panels import LEGEND, Panel, Presentation
from analysis.figures.radiomics.labels import region_names
from analysis.figures.theme import INK, RULE, SERIES, Figure, as_text, axis, layout
from analysis.workflows.radiomics.repeatability import UNDEFINED, Repeatability

ICC_NAMES = {"agreement": "ICC(A,1)", "consistency": "ICC(3,1)"}
_COLOURS = {"excellent": SERIES[2], "good": SERIES[1], "fair": SERIES[4], "poor": SERIES[0]}
_LOWEST = -0.5


def present_repeatability(found: Repeatability) -> Presentation:
    table, families, kind = found.table, found.by_family, ICC_NAMES[found.spec.icc]
    panels = {}
    for number, (region, own) in enumerate(table.groupby("region", sort=False)):
        panels[f"icc_{number + 1}"] = Panel(
            f"{kind} of each feature" + (f": {region}" if region else ""),
            f"Of {subjects_read(own)}, with 95 % intervals, from the best to the worst in each "
            "family.",
            _intervals(own.droplevel("region").dropna(subset="icc"), kind),
            height=300,
            wide=True,
        )
    named = any(found.regions)
    grades = [*_COLOURS, UNDEFINED] if families[UNDEFINED].any() else [*_COLOURS]
    rows = [
        [
            *([region_names([region])] if named else []),
            family,
            f"{own['features']:,.0f}",
            "" if np.isnan(own["median_icc"]) else f"{own['median_icc']:.2f}",
            *(f"{own[grade]:,.0f}" for grade in grades),
        ]
        for (region, family), own in families.iterrows()
    ]
    header = ["Region", "Family"] if named else ["Family"]
    header += ["Features", "Median", *map(str.capitalize, grades)]
    starts = ", ".join(f"{grade} from {at:.2f}" for grade, at in [*GRADES.items()][:0:-1])
    panels["grades"] = Panel(
        "Grades by family", f"An ICC is {starts}.", table=[header, *rows], wide=True
    )
    excellent = int(families["excellent"].sum())
    readings = " or ".join(map(str, sorted(set(found.readings.values()))))
    regions = table.index.get_level_values("region").nunique()
    over = f" in {regions} regions" if regions > 1 else ""
    simulated = "simulated " if found.simulated_readings else ""
    finding = (
        f"Over {readings} {simulated}readings of "
        f"{subjects_read(table)}, {excellent:,} of {counted(len(table), 'feature')}{over} "
        f"({excellent / len(table):.0%}) have an excellent {kind}, "
        f"and {int(families['poor'].sum()):,} a poor one."
    )
    return Presentation(finding, panels, found.notes)


def subjects_read(table: pd.DataFrame) -> str:
    """How many the ICCs rest on, which may differ by region and by feature."""
    counts = table["subjects"][table["icc"].notna() | table["icc"].isna().all()]
    fewest, most = int(counts.min()), int(counts.max())
    return (f"{fewest:,} to " if fewest < most else "") + counted(most, "subject")


def _intervals(table: pd.DataFrame, kind: str) -> Figure:
    families = [name for name in FAMILIES if name in set(table["family"])]
    # A family's width grows slowly with its size, so that one of 5 is legible beside one of 220.
    edges = np.cumsum([0, *((table["family"] == name).sum() ** 0.3 for name in families)])
    table = table.sort_values("icc", ascending=False).assign(x=0.0)
    for name, start, end in zip(families, edges, edges[1:], strict=False):
        members = table["family"] == name
        along = (np.arange(members.sum()) + 0.5) / members.sum()
        table.loc[members, "x"] = start + (end - start) * (0.06 + 0.88 * along)
    traces = []
    for grade, colour in _COLOURS.items():
        own = table[table["grade"] == grade].round(4)
        common = {"type": "scatter", "name": grade.capitalize(), "legendgroup": grade}
        whiskers = {
            "mode": "lines",
            "x": [value for x in own["x"] for value in (x, x, None)],
            "y": [y for ends in own[["low", "high"]].to_numpy().tolist() for y in (*ends, None)],
            "line": {"color": colour, "width": 1},
            "opacity": 0.4,
            "showlegend": False,
            "hoverinfo": "skip",
        }
        dots = {
            "mode": "markers",
            "x": own["x"].tolist(),
            "y": own["icc"].tolist(),
            "text": [
                f"{as_text(row.Index)}<br>{row.icc:.2f} ({row.low:.2f} to {row.high:.2f})"
                for row in own.itertuples()
            ],
            "marker": {"color": colour, "size": 5},
            "hovertemplate": "%{text}",
        }
        traces += [common | whiskers, common | dots]
    across: dict[str, Any] = {"type": "line", "xref": "paper", "x0": 0, "x1": 1}
    upright: dict[str, Any] = {"type": "line", "yref": "paper", "y0": 0, "y1": 1}
    shapes = [
        across | {"y0": at, "y1": at, "line": {"color": INK, "width": 1, "dash": "dot"}}
        for at in [*GRADES.values()][1:]
    ] + [upright | {"x0": at, "x1": at, "line": {"color": RULE}} for at in edges[1:-1].tolist()]
    ticks = {"tickvals": ((edges[:-1] + edges[1:]) / 2).tolist(), "ticktext": families}
    bottom = min(0.0, max(_LOWEST, table["low"].min()), table["icc"].min()) - 0.03
    return {
        "data": traces,
        "layout": layout(
            xaxis=axis("", range=[0, float(edges[-1])], showgrid=False, zeroline=False, **ticks),
            yaxis=axis(kind, range=[float(bottom), 1.03], showgrid=False),
            legend=LEGEND,
            shapes=shapes,
            hovermode="closest",
        ),
    }

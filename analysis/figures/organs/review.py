"""A search for outliers as a finding, a worklist and panels."""

from collections import Counter
from typing import Any

import numpy as np

from analysis.data.groups import likely_outcomes
from analysis.data.study import Study
from analysis.errors import counted, listing
from analysis.figures.organs.bagplots import bagplot_panels
from analysis.figures.organs.spaces import axis_panels, space_panels
from analysis.figures.panels import Panel, Presentation
from analysis.workflows.organs.outliers import Outliers

SECTIONS = {"spaces": space_panels, "axes": axis_panels, "bagplots": bagplot_panels}
VERDICTS = {"error": "Error", "anatomy": "Real anatomy"}
_MOST_LISTED = 500


def present_outliers(found: Outliers, section: str | None = None) -> Presentation:
    """The page asks for one section of the panels, and draws the worklist itself."""
    survey = found.survey
    flagged = [own for own in survey.findings if own.flagged]
    chosen = {organ.structure for organ in survey.organs}
    alone = len({own.body for own in found.study.shapes if own.structure in chosen}) == 1
    checked = counted(sum(organ.count for organ in survey.organs), "shape" if alone else "organ")
    finding = f"None of the {checked} stands out from the rest."
    if flagged:
        tally = Counter(own.reason.rpartition(": ")[0] for own in flagged).most_common(3)
        who = f" in {counted(len({own.subject for own in flagged}), 'subject')}"
        which = f"; most often {listing(f'{name} ({n})' for name, n in tally)}"
        if len(survey.organs) == 1:
            who = which = ""
        finding = f"Of {checked}, {len(flagged):,}{who} should be reviewed{which}."
    if found.spec.confounders:
        finding += f" The effect of {listing(found.spec.confounders)} was removed first."
    if section:
        panels = SECTIONS.get(section, space_panels)(found)
        return Presentation(finding, panels, found.notes, page=_for_the_page(found))
    rows = [
        [
            row["subject"],
            row["reason"],
            f"{row['score']:.1f}",
            VERDICTS.get(row["verdict"], ""),
            "Yes" if row["excluded"] else "",
        ]
        for row in found.flagged
    ]
    panels = {
        "worklist": Panel(
            "Who to review",
            "Worst first. This list identifies people.",
            table=[["Subject", "Reason", "Score", "Verdict", "Excluded"], *rows],
            wide=True,
            prose=True,
        )
    }
    for panels_of in SECTIONS.values():
        panels |= panels_of(found)
    return Presentation(finding, panels, found.notes)


def marks_of(study: Study) -> dict[str, Any]:
    return {
        "verdicts": [vars(own) for own in study.verdicts],
        "excluded": [out.subject for out in study.withheld],
    }


def _for_the_page(found: Outliers) -> dict[str, Any]:
    survey, listed = found.survey, found.survey.findings[:_MOST_LISTED]
    # Beside a subject stands what the plots are coloured by, or else their likely group.
    table = found.study.table
    column = (
        found.colours if found.spec.colour else table.get(next(iter(likely_outcomes(table)), ""))
    )
    groups = {} if column is None else column.dropna().astype(str).to_dict()
    return {
        "embedding": found.embedding,
        "subjects": survey.subjects,
        "marks": marks_of(found.study),
        "firstOrgans": np.isfinite(found.space.points[..., 0]).argmax(axis=1).tolist(),
        "organs": [{"structure": own.structure, "phase": own.phase} for own in survey.organs],
        "worklist": [
            {
                key: getattr(own, key)
                for key in ("subject", "structure", "phase", "reason", "score", "flagged")
            }
            | {"group": groups.get(own.subject, "")}
            for own in listed
        ],
    }

"""Which shapes need another look, and how do a cohort's organs vary together?"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats, Ints
from analysis.data.names import find_name
from analysis.data.progress import Progress, unreported
from analysis.data.study import Study
from analysis.errors import InputError
from analysis.methods.statistics.bagplot import REGIONS, Bagplot, bagplot
from analysis.workflows.organs.checks import CHECKS
from analysis.workflows.organs.spaces import MOST_FITTED, Space
from analysis.workflows.organs.spec import OutlierSpec
from analysis.workflows.organs.survey import Survey, survey
from analysis.workflows.result import Result, answers

CENTRES = -1


@dataclass(frozen=True, repr=False)
class Outliers(Result):
    """A survey, seen on the axes of one embedding. `space` holds just those two axes."""

    spec: OutlierSpec
    survey: Survey
    embedding: str
    axes: tuple[int, int]
    space: Space

    @property
    def table(self) -> pd.DataFrame:
        """The worklist, worst first, and then the runners-up. The checks' columns are z-scores."""
        verdicts = {(v.subject, v.structure, v.phase): v.judgement for v in self.study.verdicts}
        excluded = {out.subject for out in self.study.withheld}
        rows = [
            {name: getattr(own, name) for name in _COLUMNS}
            | {check: own.checks.get(check, np.nan) for check in CHECKS}
            | {"verdict": verdicts.get(own.place, ""), "excluded": own.subject in excluded}
            for own in self.survey.findings
        ]
        table = pd.DataFrame(rows, columns=[*_COLUMNS, *CHECKS, "verdict", "excluded"])
        return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="rank"))

    @property
    def flagged(self) -> list[dict[str, Any]]:
        return [row for row in self.table.to_dict("records") if row["flagged"]]

    @cached_property
    def bagplots(self) -> dict[int, tuple[Ints, Bagplot]]:
        """For each organ's number, and for CENTRES: the rows of its subjects, and their bagplot."""
        found: dict[int, tuple[Ints, Bagplot]] = {}
        for organ in [CENTRES, *range(len(self.survey.organs))]:
            if len(rows := np.flatnonzero(np.isfinite(self.points(organ)[:, 0]))):
                found[organ] = rows, bagplot(self.points(organ)[rows])
        return found

    def points(self, organ: int) -> Floats:
        return self.space.centres if organ == CENTRES else self.space.points[:, organ]

    @property
    def scores(self) -> pd.DataFrame:
        """Each organ's and each centre's place, with its depth and region in its bagplot."""
        tables = [
            pd.DataFrame(
                {
                    "subject": np.array(self.survey.subjects)[rows],
                    "structure": "centre"
                    if organ == CENTRES
                    else self.survey.organs[organ].structure,
                    "phase": "" if organ == CENTRES else self.survey.organs[organ].phase,
                    "x": self.points(organ)[rows, 0],
                    "y": self.points(organ)[rows, 1],
                    "depth": bag.depths,
                    "region": np.array(REGIONS)[bag.regions],
                }
            )
            for organ, (rows, bag) in self.bagplots.items()
        ]
        return pd.concat(tables).set_index("subject")

    @property
    def distances(self) -> Floats:
        """The summed distance of each subject's organs from their centre in MCIA, or NaN.

        For a subject who lacks some, it is scaled up to all organs.
        """
        if (joint := self.survey.coinertia) is None:
            return np.full(len(self.survey.subjects), np.nan)
        axes = list(self.axes) if self.embedding == "mcia" else [0, 1]
        offsets = (joint.space.points - joint.space.centres[:, None])[..., axes]
        each = np.linalg.norm(offsets, axis=2)
        present = np.isfinite(each).sum(axis=1)
        return np.nansum(each, axis=1) * len(joint.organs) / np.where(present > 1, present, np.nan)

    @property
    def colours(self) -> pd.Series | None:
        if not self.spec.colour:
            return None
        table = self.study.table
        return table[find_name(self.spec.colour, table.columns, "column")].reindex(
            self.survey.subjects
        )

    @property
    def notes(self) -> list[str]:
        if (joint := self.survey.coinertia) is None or self.embedding != "mcia":
            return self.survey.notes
        projected = int((np.isfinite(joint.space.centres[:, 0]) & ~joint.fitted).sum())
        who = "a sample" if joint.fitted.sum() == MOST_FITTED else "those who have every organ"
        hollow = (
            f"MCIA is fitted on {who} ({joint.fitted.sum():,}). The other {projected:,} are "
            "projected, drawn hollow, and tend to lie nearer the middle."
        )
        return [hollow, *self.survey.notes] if projected else self.survey.notes

    def to_dict(self) -> dict[str, Any]:
        found, mcia = self.survey, None
        names = [own.name for own in found.organs]
        if joint := found.coinertia:
            mcia = {
                "organs": [names[organ] for organ in joint.organs],
                "n_fitted": int(joint.fitted.sum()),
                "pseudo_eigenvalues": joint.contributions.sum(axis=0).tolist(),
                "contributions": joint.contributions.tolist(),
                "rv": joint.rv.tolist(),
                "summed_distances": pd.Series(self.distances, found.subjects).dropna().to_dict(),
            }
        return {
            "flagged": self.flagged,
            "checked": {name: own.count for name, own in zip(names, found.organs, strict=True)},
            "embedding": self.embedding,
            "axes": [axis + 1 for axis in self.axes],
            "scores": self.scores.reset_index().to_dict("records"),
            "mcia": mcia,
            "shared_regions": {
                str(n or "study"): own.to_dict() for n, own in found.sharing.items()
            },
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        checked = sum(organ.count for organ in self.survey.organs)
        worst = "".join(f"\n  {row['subject']}  {row['reason']}" for row in self.flagged[:5])
        return f"<Outliers: {len(self.flagged)} of {checked:,} organs flagged{worst}>"


_COLUMNS = ("subject", "structure", "phase", "reason", "flagged", "score")


def outliers(
    study: Study, spec: OutlierSpec | None = None, progress: Progress = unreported
) -> Outliers:
    spec = spec or OutlierSpec()
    return viewed(study, spec, survey(study, spec, progress))


@answers
def viewed(study: Study, spec: OutlierSpec, found: Survey) -> Outliers:
    embedding = spec.embedding if spec.embedding in found.spaces else "pca"
    space = found.spaces[embedding]
    axes = (0, 1) if embedding == "tsne" else (spec.x_axis - 1, spec.y_axis - 1)
    if max(axes) >= (most := space.points.shape[2]):
        raise InputError(f"So few subjects give only {most} axes. Choose two of those.")
    if spec.colour:
        find_name(spec.colour, study.table.columns, "column")
    return Outliers(
        spec, found, embedding, axes, Space(space.points[..., axes], space.centres[:, axes])
    )

"""How well does each feature agree between readings?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats, Ints
from analysis.data.families import FAMILIES, family_of
from analysis.data.grid_choices import GRADES
from analysis.data.study import Study
from analysis.errors import InputError, counted, listing
from analysis.methods.radiomics.icc import (
    FEWEST_SUBJECTS,
    icc,
    icc_interval,
    subjects_read,
)
from analysis.workflows.radiomics.readings import SIMULATED, gather, named_regions
from analysis.workflows.radiomics.spec import RepeatabilitySpec
from analysis.workflows.result import Result, answers

UNDEFINED = "undefined"


@dataclass(frozen=True, repr=False)
class Repeatability(Result):
    """One entry a feature and region. `interval` (2, n_features) is 95 %."""

    spec: RepeatabilitySpec
    regions: tuple[str, ...]
    names: tuple[str, ...]
    families: tuple[str, ...]
    icc: Floats
    interval: Floats
    subjects: Ints
    readings: dict[str, int]
    simulated_readings: bool
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        grades = np.array([*GRADES])[np.searchsorted([*GRADES.values()], self.icc, "right") - 1]
        columns = {
            "region": self.regions,
            "feature": self.names,
            "family": self.families,
            "icc": self.icc,
            "low": self.interval[0],
            "high": self.interval[1],
            "grade": np.where(np.isnan(self.icc), UNDEFINED, grades),
            "subjects": self.subjects,
        }
        return pd.DataFrame(columns).set_index(["region", "feature"])

    @property
    def by_family(self) -> pd.DataFrame:
        """For each region and family, the median ICC and how many features have each grade."""
        rows = [
            {"region": region, "family": family, "features": len(own)}
            | {"median_icc": own["icc"].dropna().median()}
            | {grade: int((own["grade"] == grade).sum()) for grade in (*GRADES, UNDEFINED)}
            for region, table in self.table.groupby("region", sort=False)
            for family in FAMILIES
            if len(own := table[table["family"] == family])
        ]
        return pd.DataFrame(rows).set_index(["region", "family"])

    def to_dict(self) -> dict[str, Any]:
        def records(table: pd.DataFrame) -> Any:
            return table.astype(object).where(table.notna(), None).reset_index().to_dict("records")

        return {
            "icc": self.spec.icc,
            "readings": self.readings,
            "simulated_readings": self.simulated_readings,
            "families": records(self.by_family),
            "features": records(self.table),
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        excellent = int((self.icc >= GRADES["excellent"]).sum())
        return f"<Repeatability of {counted(len(self.names), 'feature')}: {excellent:,} excellent>"


@answers
def repeatability(study: Study, spec: RepeatabilitySpec | None = None) -> Repeatability:
    spec = spec or RepeatabilitySpec()
    withheld = {out.subject for out in study.withheld}
    ids = [subject for subject in study.subjects if subject not in withheld]
    found = gather(study, named_regions(study, spec.regions), ids)
    parts, counts, notes = [], {}, []
    for region, available in found.counts.items():
        values, wanted = found.values[..., found.columns([region])], spec.readings or available
        count = wanted = min(wanted, available)
        while count > 1 and subjects_read(values[:, :count]).max(initial=0) < FEWEST_SUBJECTS:
            count -= 1
        if count > 1:
            own, counts[region] = values[:, :count], count
            parts.append([icc(own, spec.icc), *icc_interval(own, spec.icc), subjects_read(own)])
        if 1 < count < wanted:
            where = f" of {region}" if region else ""
            notes.append(
                f"Too few subjects have all readings{where}, so the first {count} are used."
            )
    if not parts:
        raise InputError(
            f"Repeatability needs two or more readings of at least {FEWEST_SUBJECTS} subjects, and "
            "there are none. Import a table of features for each reading, or import the images, "
            "whose masks can be perturbed."
        )
    if once := [region for region in found.counts if region not in counts]:
        notes.append(f"There are no repeated readings of {listing(once)}.")
    figures, columns = np.hstack(parts), found.columns(counts)
    if undefined := int(np.isnan(figures[0]).sum()):
        notes.append(
            f"The ICC is undefined for {counted(undefined, 'feature')}: the value never varies, "
            "or too few subjects have it."
        )
    names = tuple(found.names[column] for column in columns)
    return Repeatability(
        spec,
        tuple(found.regions[column] for column in columns),
        names,
        tuple(map(family_of, names)),
        figures[0],
        figures[1:3],
        figures[3].astype(int),
        counts,
        found.simulated,
        [SIMULATED, *notes] if found.simulated else notes,
    )

"""Writing a simulated cohort as the ordinary files that a user would hold."""

import json
from pathlib import Path

from analysis.data.progress import Progress, unreported
from analysis.demo.cohort import SimulatedCohort
from analysis.errors import InputError
from analysis.report.meshes import write_parts


def write_cohort(cohort: SimulatedCohort, folder: Path, progress: Progress = unreported) -> None:
    taken = [name for name in ("meshes", "subjects.csv", "truth.json") if (folder / name).exists()]
    if taken:
        raise InputError(f"{folder} already holds {taken[0]}. Choose a new or empty folder.")
    (folder / "meshes").mkdir(parents=True)
    for row, subject in enumerate(cohort.table["subject"]):
        for phase in dict.fromkeys(phase for _, phase in cohort.vertices):
            parts = {
                name: (stack[row], cohort.faces[name])
                for (name, own), stack in cohort.vertices.items()
                if own == phase
            }
            write_parts(
                folder / "meshes" / f"{'_'.join(filter(None, [subject, phase]))}.vtp", parts
            )
        progress("Writing meshes", row + 1, len(cohort.table))
    cohort.table.to_csv(folder / "subjects.csv", index=False)
    (folder / "truth.json").write_text(json.dumps(cohort.truth, indent=2), encoding="utf-8")

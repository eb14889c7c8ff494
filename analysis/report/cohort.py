"""Writing a simulated cohort as the ordinary files that a user would hold."""

import json
from os import PathLike
from pathlib import Path

from analysis.data.progress import Progress, unreported
from analysis.demo.catalogue import Demo
from analysis.demo.cohort import SimulatedCohort
from analysis.errors import InputError
from analysis.report.meshes import write_parts

_WRITTEN = ("meshes", "labels", "labels.json", "images", "masks", "subjects.csv", "truth.json")


def write_cohort(
    cohort: Demo, folder: str | PathLike[str], progress: Progress = unreported
) -> None:
    """Write a simulated cohort's shapes or images, subjects.csv and truth.json."""
    out = Path(folder)
    if taken := [name for name in _WRITTEN if (out / name).exists()]:
        raise InputError(f"{out} already holds {taken[0]}. Choose a new or empty folder.")
    if isinstance(cohort, SimulatedCohort):
        _write_meshes(cohort, out, progress)
    else:
        for name, content in cohort.files():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (out / name).write_bytes(content)
            progress(f"Writing {name}", 0, 0)
    cohort.table.to_csv(out / "subjects.csv", index=False)
    (out / "truth.json").write_text(json.dumps(cohort.truth, indent=2), encoding="utf-8")


def _write_meshes(cohort: SimulatedCohort, folder: Path, progress: Progress) -> None:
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

"""Commands that simulate, list and change studies."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from analysis.errors import InputError, listing
from cohortshape.commands.options import DEFAULTS, Shared
from cohortshape.console import print_json, print_list, print_table, progress_bar

if TYPE_CHECKING:
    from analysis.data.study import Study


def demo(
    cohort: Literal["athletes", "infarct", "abdomen", "radiomics"],
    folder: Path,
    /,
    *,
    seed: int = 0,
    shared: Shared = DEFAULTS,
) -> None:
    """Write a simulated cohort as ordinary files, with subjects.csv and truth.json."""
    from analysis.demo.catalogue import DEMOS
    from analysis.report.cohort import write_cohort

    simulated = DEMOS[cohort](seed)
    with progress_bar() as progress:
        write_cohort(simulated, folder, progress)
    if shared.json:
        print_json({"folder": str(folder), "subjects": list(simulated.table["subject"])})
    else:
        print(f"Wrote the simulated {cohort} cohort, {len(simulated.table)} subjects, to {folder}.")


def studies(*, shared: Shared = DEFAULTS) -> None:
    """List the stored studies."""
    workspace = shared.open()
    entries = workspace.studies()
    if shared.json:
        return print_json({"studies": [asdict(entry) for entry in entries]})
    if not entries:
        return print(f"There are no studies in {workspace.folder}.")
    rows = [
        [e.name, f"{e.subjects:,}", listing(e.structures), listing(e.phases), e.saved[:10]]
        for e in entries
    ]
    print_table([["Study", "Subjects", "Structures", "Phases", "Saved"], *rows])
    print_list("Problems", (entry.problem for entry in entries if entry.problem))


def delete(study: str, /, *, yes: bool = False, shared: Shared = DEFAULTS) -> None:
    """Delete a study and its cached results. The files it was imported from stay.

    Parameters
    ----------
    yes
        Don't ask first. Only a terminal is asked.
    """
    workspace = shared.open()
    if study in workspace and sys.stdin.isatty() and not yes:
        print(f"Delete the study '{study}'? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise InputError("Nothing was deleted.")
    workspace.delete(study)
    if shared.json:
        return print_json({"deleted": study})
    print(f"Deleted '{study}'.")


def exclude(study: str, subject: str, /, *, reason: str, shared: Shared = DEFAULTS) -> None:
    """Keep a subject out of every analysis of a study. `include` undoes it."""
    _print_withheld(shared.open().edit(study, lambda own: own.excluding(subject, reason)), shared)


def include(study: str, subject: str, /, *, shared: Shared = DEFAULTS) -> None:
    """Undo a subject's exclusion."""
    _print_withheld(shared.open().edit(study, lambda own: own.including(subject)), shared)


def _print_withheld(study: "Study", shared: Shared) -> None:
    if shared.json:
        return print_json({"withheld": [vars(exclusion) for exclusion in study.withheld]})
    print(f"Excluded now: {listing(out.subject for out in study.withheld) or 'nobody'}.")

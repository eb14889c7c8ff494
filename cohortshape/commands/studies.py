"""Commands that start the dashboard, and make, list and change studies."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from analysis.errors import InputError, counted, listing
from analysis.intake.spec import ImportSpec, Unit
from cohortshape.commands.options import DEFAULTS, Shared, pairs, split
from cohortshape.console import print_json, print_list, print_table, progress_bar

if TYPE_CHECKING:
    from analysis.data.study import Study


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8050,
    no_browser: bool = False,
    workspace: Path | None = None,
) -> None:
    """Start the dashboard.

    Parameters
    ----------
    host
        The address to listen on. There is no login, so anyone who reaches it sees every study.
    port
        0 takes any free port.
    no_browser
        Don't open a browser.
    workspace
        The folder of studies. Defaults to COHORTSHAPE_WORKSPACE, or else your data folder.
    """
    from app import create_app
    from components.server import serve_forever

    serve_forever(create_app(workspace, host), host, port, open_browser=not no_browser)


def demo(
    cohort: Literal["athletes", "infarct"],
    folder: Path,
    /,
    *,
    seed: int = 0,
    shared: Shared = DEFAULTS,
) -> None:
    """Write a simulated cohort as meshes, subjects.csv and truth.json."""
    from analysis.demo.catalogue import DEMOS
    from analysis.report.cohort import write_cohort

    simulated = DEMOS[cohort](seed)
    with progress_bar() as progress:
        write_cohort(simulated, folder, progress)
    if shared.json:
        print_json({"folder": str(folder), "subjects": list(simulated.table["subject"])})
    else:
        print(f"Wrote the simulated {cohort} cohort, {len(simulated.table)} subjects, to {folder}.")


def import_(
    *sources: Path,
    name: str,
    table: Path | None = None,
    sheet: str | None = None,
    id_column: str | None = None,
    type: tuple[str, ...] = (),
    pattern: str | None = None,
    labels: str | None = None,
    parts: Literal["split", "whole"] | None = None,
    rename: tuple[str, ...] = (),
    role: tuple[str, ...] = (),
    unit: Unit | None = None,
    keep: tuple[str, ...] = (),
    register: bool = False,
    vertices: int = ImportSpec.vertices,
    hungarian: bool = False,
    replace: bool = False,
    shared: Shared = DEFAULTS,
) -> None:
    """Store label maps, meshes or landmarks, and their subject table, as a study.

    Parameters
    ----------
    sources
        Folders, ZIP archives or files.
    name
        The study's name.
    table
        A CSV or Excel table. Defaults to one that lies among the shapes.
    sheet
        The workbook's sheet that holds the subjects.
    id_column
        The column that names the subjects.
    type
        COLUMN=number, category or text.
    pattern
        How the end of each path reads, such as {subject}/{structure}_{phase}.
    labels
        A JSON file of number -> name, or a preset: acdc, mnms, kits, abdomenct-1k, ct-org,
        totalsegmentator-v1 or totalsegmentator-v2.
    parts
        Whether labelled parts become separate structures.
    rename
        STRUCTURE=NEW_NAME.
    role
        STRUCTURE=lv_endo, lv_epi, lv_myocardium, rv, biventricular_epi, heart, lesion or other.
    unit
        The unit of the meshes' coordinates.
    keep
        Subjects to keep although they look mirrored, cut off, fragmented or wrongly scaled.
    register
        Register meshes even if they share their triangles.
    vertices
        The number of vertices of a template.
    hungarian
        Match vertices one to one, instead of projecting them onto the surface.
    replace
        Replace a study of the same name.
    """
    from analysis.intake.draft import read_draft
    from analysis.intake.labels import label_names

    workspace = shared.open()
    workspace.check_name(name, replace=replace)
    spec = ImportSpec(
        pattern=pattern,
        rename=pairs(rename),
        roles=pairs(role),
        labels=label_names(labels) if labels else {},
        split_parts=None if parts is None else parts == "split",
        unit=unit,
        keep=split(keep),
        register=register,
        vertices=vertices,
        hungarian=hungarian,
        sheet=sheet,
        id_column=id_column,
        types=pairs(type),
    )
    with progress_bar() as progress, workspace.checkpoints(name) as checkpoints:
        draft = read_draft(sources, table, spec, progress)
        study = draft.finish(progress, checkpoints)
        workspace.save(study, name, replace=replace)
    summary = draft.summary(study)
    if shared.json:
        return print_json({"name": name, **summary})
    print(
        f"Imported '{name}': {counted(len(summary['subjects']), 'subject')}, "
        f"read in {summary['unit']}."
    )
    if summary["join"]["id_column"]:
        print(
            f"{summary['join']['matched']:,} were matched to rows by "
            f"{summary['join']['id_column']}."
        )
    print_list("Structures", (f"{name} ({role})" for name, role in summary["roles"].items()))
    print_list("Phases", filter(None, [listing(summary["phases"])]))
    print_list("Columns", (f"{name} ({kind})" for name, kind in summary["columns"].items()))
    print_list("Left out", (f"{out['subject']}: {out['reason']}" for out in summary["excluded"]))
    print_list("Notes", summary["notes"])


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

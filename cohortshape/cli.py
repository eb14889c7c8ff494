"""The command line. Each command imports what it needs when it runs."""

import csv
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import App, CycloptsError, Parameter

from analysis.errors import InputError, counted, listing
from analysis.intake.spec import ImportSpec, Unit
from analysis.workflows.mode_spec import NAME_LISTS, ModeSpec
from cohortshape.console import print_json, print_list, print_table, progress_bar

if TYPE_CHECKING:
    from analysis.data.study import Study
    from analysis.workspace.workspace import Workspace

commands = App(
    name="cohortshape",
    help="Statistical shape analysis of organs, with confounders.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)


@Parameter(name="*")
@dataclass(frozen=True)
class Shared:
    """
    Parameters
    ----------
    workspace
        The folder of studies. Defaults to COHORTSHAPE_WORKSPACE, or else your data folder.
    json
        Print one JSON object instead of a summary.
    """

    workspace: Path | None = None
    json: bool = False

    def open(self) -> "Workspace":
        from analysis.workspace.workspace import Workspace

        return Workspace(self.workspace)


DEFAULTS = Shared()


@commands.command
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


@commands.command
def demo(
    cohort: Literal["athletes"], folder: Path, /, *, seed: int = 0, shared: Shared = DEFAULTS
) -> None:
    """Write a simulated cohort as meshes, subjects.csv and truth.json."""
    from analysis.demo.athletes import simulate_athletes
    from analysis.report.cohort import write_cohort

    simulated = simulate_athletes(seed)
    with progress_bar() as progress:
        write_cohort(simulated, folder, progress)
    if shared.json:
        print_json({"folder": str(folder), "subjects": list(simulated.table["subject"])})
    else:
        print(f"Wrote the simulated {cohort} cohort, {len(simulated.table)} subjects, to {folder}.")


@commands.command(name="import")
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
        rename=_pairs(rename),
        roles=_pairs(role),
        labels=label_names(labels) if labels else {},
        split_parts=None if parts is None else parts == "split",
        unit=unit,
        keep=_split(keep),
        register=register,
        vertices=vertices,
        hungarian=hungarian,
        sheet=sheet,
        id_column=id_column,
        types=_pairs(type),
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


@commands.command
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


@commands.command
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


@commands.command
def measure(
    study: str, /, *, out: Path | None = None, seed: int = 0, shared: Shared = DEFAULTS
) -> None:
    """Measure each subject's volumes, areas and cardiac indices.

    Parameters
    ----------
    out
        A folder to write measurements.csv to.
    seed
        Taken like every analysis's; measuring draws no random numbers.
    """
    from analysis.report.tables import write_table
    from analysis.workflows.measure import measure as measure_study

    table = measure_study(shared.open().open(study))
    if out:
        out.mkdir(parents=True, exist_ok=True)
        write_table(table, out / "measurements.csv")
    if shared.json:
        return print_json({"rows": table.reset_index().to_dict("records")})
    summary = table.agg(["count", "mean", "std", "min", "max"]).T.iterrows()
    rows = [
        [str(name), *(f"{value:.5g}".replace("nan", "") for value in row)] for name, row in summary
    ]
    print_table([["Measurement", "Subjects", "Mean", "SD", "Least", "Most"], *rows])


@commands.command
def quality(
    study: str,
    /,
    *,
    agreement: tuple[str, ...] = (),
    out: Path | None = None,
    seed: int = 0,
    shared: Shared = DEFAULTS,
) -> None:
    """List the shapes that need a look, and judge the shape model.

    Parameters
    ----------
    agreement
        MEASUREMENT=COLUMN, for Bland-Altman limits against a column of the table.
    out
        A folder to write surfaces.csv and model.csv to.
    """
    from analysis.report.tables import write_table
    from analysis.workflows.agreement import agreement as agreement_of
    from analysis.workflows.quality import quality as quality_of

    opened = shared.open().open(study)
    found = quality_of(opened, seed)
    pairs = [agreement_of(opened, *pair) for pair in _pairs(agreement).items()]
    if out:
        out.mkdir(parents=True, exist_ok=True)
        write_table(found.surfaces.set_index("subject"), out / "surfaces.csv")
        write_table(found.model, out / "model.csv")
    if shared.json:
        limits = [{k: v for k, v in vars(pair).items() if k != "pairs"} for pair in pairs]
        withheld = [vars(exclusion) for exclusion in opened.withheld]
        return print_json(found.to_dict() | {"agreement": limits, "withheld": withheld})
    print_list("Shapes", (f"{n:,} {status}" for status, n in found.to_dict()["statuses"].items()))
    print_list("Worst first", filter(None, found.surfaces["detail"]))
    print_list("Excluded", (f"{own.subject}: {own.reason}" for own in opened.withheld))
    print_list(
        "Agreement",
        (
            f"{p.measurement} minus {p.column}: {p.bias:+.3g} ({p.low:+.3g} to {p.high:+.3g})"
            for p in pairs
        ),
    )
    rows = [
        [str(modes), *(f"{value:.3g}" for value in row)]
        for modes, row in found.model[:10].iterrows()
    ]
    print()
    print_table([["Modes", "Compactness", "Generalisation (mm)", "Specificity (mm)"], *rows])


@commands.command
def exclude(study: str, subject: str, /, *, reason: str, shared: Shared = DEFAULTS) -> None:
    """Keep a subject out of every analysis of a study. `include` undoes it."""
    _print_withheld(shared.open().edit(study, lambda own: own.excluding(subject, reason)), shared)


@commands.command
def include(study: str, subject: str, /, *, shared: Shared = DEFAULTS) -> None:
    """Undo a subject's exclusion."""
    _print_withheld(shared.open().edit(study, lambda own: own.including(subject)), shared)


def _print_withheld(study: "Study", shared: Shared) -> None:
    if shared.json:
        return print_json({"withheld": [vars(exclusion) for exclusion in study.withheld]})
    print(f"Excluded now: {listing(out.subject for out in study.withheld) or 'nobody'}.")


@commands.command
def modes(
    study: str,
    /,
    *,
    spec: Annotated[ModeSpec, Parameter(name="*")],
    out: Path | None = None,
    shared: Shared = DEFAULTS,
) -> None:
    """Find how two groups differ in shape. Separate several names by commas.

    Parameters
    ----------
    out
        A folder to write report.html, spec.json, tables and meshes to.
    """
    from analysis.figures import wording

    lists: dict[str, Any] = {name: _split(getattr(spec, name)) for name in NAME_LISTS}
    result = shared.open().run(study, replace(spec, **lists))
    if out:
        from analysis.report.modes import write_report

        write_report(result, out)
    if shared.json:
        return print_json(result.to_dict())
    print(wording.finding(result.picture, result.evidence), end="\n\n")
    print_table(wording.performance_rows(result.picture, result.evidence))
    print()
    along = ["At +1 SD of the mode", *(f"{change:+.1f} %" for change in result.response.values())]
    differences = wording.difference_rows(result.picture)
    print_table([[*row, change] for row, change in zip(differences, along, strict=True)])
    print_list("Notes", wording.remarks(result.picture))


def _split(lists: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.strip() for row in csv.reader(lists) for name in row if name.strip())


def _pairs(settings: tuple[str, ...]) -> dict[str, str]:
    if malformed := [setting for setting in settings if "=" not in setting]:
        raise InputError(f"Write '{malformed[0]}' as NAME=VALUE.")
    return {name: value for name, _, value in (setting.rpartition("=") for setting in settings)}


def main(arguments: list[str] | None = None) -> None:
    # A terminal that lacks a character should show a stand-in, not end the command.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        commands(arguments, exit_on_error=False, print_error=False)
    except (InputError, CycloptsError, OSError) as problem:
        print(f"Error: {problem}", file=sys.stderr)
        sys.exit(2)

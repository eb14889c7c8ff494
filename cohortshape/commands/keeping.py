"""Commands that keep and pass on work: the history, rerunning a spec, exporting and restoring."""

from dataclasses import asdict
from pathlib import Path
from typing import Literal

from analysis.errors import InputError
from cohortshape.commands.options import DEFAULTS, Shared, pairs
from cohortshape.commands.output import NOWHERE, Output, show, show_modes
from cohortshape.console import print_json, print_table, progress_bar


def history(
    study: str,
    /,
    *,
    name: tuple[str, ...] = (),
    primary: str | None = None,
    shared: Shared = DEFAULTS,
) -> None:
    """List the settings that were tried on a study.

    Parameters
    ----------
    name
        NUMBER=NAME. Named entries are the views that the dashboard presents.
    primary
        The number or name of the entry to mark as the primary analysis.
    """
    from analysis.figures.history import described

    kept = shared.open().history(study)
    for number, text in (own.partition("=")[::2] for own in name if pairs((own,))):
        kept.name(number, text)
    if primary:
        kept.make_primary(primary)
    if shared.json:
        return print_json({"history": [asdict(own) for own in kept.entries]})
    rows = [
        [
            f"{number} *" if own.primary else str(number),
            own.name,
            *described(own),
            own.at[:16].replace("T", " "),
        ]
        for number, own in enumerate(kept.entries, 1)
    ]
    print_table([["Entry", "Name", "Analysis", "Settings", "First tried (UTC)"], *rows], prose=True)


def rerun(
    study: str,
    spec: str,
    /,
    *,
    changed: bool = False,
    output: Output = NOWHERE,
    shared: Shared = DEFAULTS,
) -> None:
    """Compute a result again, under the exclusions that it had.

    Parameters
    ----------
    spec
        A spec.json or report.html, or the number or name of an entry of the history.
    changed
        Run it on the study as it is now, although the numbers may then differ.
    """
    from analysis.workflows.certainty import certainty
    from analysis.workflows.questions import QUESTIONS
    from analysis.workflows.record import Record

    workspace = shared.open()
    kept = workspace.history(study)
    if Path(spec).is_file():
        record = Record.read(spec)
    elif Path(spec).suffix in (".json", ".html"):
        raise InputError(f"{spec} doesn't exist. Check the path.")
    else:
        record = Record.of(kept.entries[kept.number_of(spec) - 1])
    then = record.study_then(workspace.open(study), kept.entries, changed)
    question = QUESTIONS[record.question]
    with progress_bar(shown=bool(question.prepare)) as progress:
        result = question(then, record.spec, progress)
    result.about(then, study, kept.record(then, record.question, record.spec))
    if record.question != "modes":
        return show(result, output, shared)
    sure = certainty(then, result.spec) if record.extras.get("certainty") else None
    show_modes(result, sure, record.extras.get("value", ()), output, shared)


def export(
    study: str,
    file: Path,
    /,
    *,
    shapes: Literal["vtp", "ply"] | None = None,
    shared: Shared = DEFAULTS,
) -> None:
    """Write a study and its history as one file, which restore reads. It holds patient data.

    Parameters
    ----------
    shapes
        Instead, write a ZIP of the corresponded meshes in this format, with the table.
    """
    if shapes:
        from analysis.report.exports.cohort import write_shapes

        write_shapes(shared.open().open(study), file, shapes)
    else:
        shared.open().export(study, file)
    if shared.json:
        return print_json({"study": study, "file": str(file)})
    print(f"Wrote '{study}' to {file}.")


def restore(
    file: Path, /, *, name: str | None = None, replace: bool = False, shared: Shared = DEFAULTS
) -> None:
    """Store a study that was exported.

    Parameters
    ----------
    name
        Defaults to the name that it had.
    replace
        Replace a study of the same name, and its history.
    """
    name = shared.open().restore(file, name, replace=replace)
    if shared.json:
        return print_json({"name": name})
    print(f"Restored '{name}'.")

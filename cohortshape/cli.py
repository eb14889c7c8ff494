"""The command line: the table of commands, and how a user's problem ends one."""

import sys

from cyclopts import App, CycloptsError, Parameter

from analysis.errors import InputError
from cohortshape.commands.analyses import compare, lab, measure, modes, patient, quality, stress
from cohortshape.commands.importing import import_
from cohortshape.commands.keeping import export, history, rerun, restore
from cohortshape.commands.radiomics import radiomics, repeatability, slices
from cohortshape.commands.review import mark, outliers
from cohortshape.commands.serve import serve
from cohortshape.commands.studies import delete, demo, exclude, include, studies

commands = App(
    name="cohortshape",
    help="Statistical shape analysis of organs, with confounders.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for command in (
    serve,
    demo,
    import_,
    studies,
    delete,
    exclude,
    include,
    measure,
    quality,
    modes,
    lab,
    stress,
    compare,
    patient,
    outliers,
    mark,
    radiomics,
    repeatability,
    slices,
    history,
    rerun,
    export,
    restore,
):
    commands.command(command, name=command.__name__.rstrip("_"))


def main(arguments: list[str] | None = None) -> None:
    # A terminal that lacks a character should show a stand-in, not end the command.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        commands(arguments, exit_on_error=False, print_error=False)
    except (InputError, CycloptsError, OSError) as problem:
        print(f"Error: {problem}", file=sys.stderr)
        sys.exit(2)

"""What an analysis command does with its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclopts import Parameter

from analysis.errors import InputError
from cohortshape.commands.options import Shared, split, with_lists_split
from cohortshape.console import print_json, print_list, print_table, progress_bar

if TYPE_CHECKING:
    from analysis.workflows.certainty import Certainty
    from analysis.workflows.mode_result import ModeResult
    from analysis.workflows.result import Result


@Parameter(name="*")
@dataclass(frozen=True)
class Output:
    """
    Parameters
    ----------
    out
        A folder to write report.html, spec.json, tables and meshes to.
    export
        More to write there: xlsx; svg, png; vtp, ply, stl; montage; mp4, gif.
    along
        The deformations to export, such as mode or difference. Defaults to all.
    step
        Where along them to take meshes. Defaults to -2, 0 and 2.
    """

    out: Path | None = None
    export: tuple[str, ...] = ()
    along: tuple[str, ...] = ()
    step: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if self.export and not self.out:
            raise InputError("--export needs a folder. Name one with --out.")

    def write(
        self, result: "Result", certainty: "Certainty | None" = None, values: Sequence[float] = ()
    ) -> None:
        if not self.out:
            return
        from analysis.report.results import exported_files, report_files, write_files

        files = report_files(result, certainty, values)
        for format in split(self.export):
            files |= exported_files(result, format, split(self.along), self.step)
        write_files(files, self.out)


NOWHERE = Output()


def ask_and_show(study: str, question: str, spec: Any, output: Output, shared: Shared) -> None:
    from analysis.workflows.questions import QUESTIONS

    with progress_bar(shown=bool(QUESTIONS[question].prepare)) as progress:
        result = shared.open().ask(study, question, with_lists_split(spec), progress)
    show(result, output, shared)


def show(result: "Result", output: Output, shared: Shared) -> None:
    output.write(result)
    if shared.json:
        return print_json(result.to_dict())
    from analysis.figures.present import present

    shown = present(result)
    print(shown.finding)
    for panel in shown.panels.values():
        if panel.table:
            print(f"\n{panel.title}")
            print_table(panel.table, prose=panel.prose)
    print_list("Notes", [*shown.left_out, *shown.notes])


def show_modes(
    result: "ModeResult",
    sure: "Certainty | None",
    values: Sequence[float],
    output: Output,
    shared: Shared,
) -> None:
    from analysis.figures import wording

    at_values = {f"{own:g}": result.measurements_at(own) for own in values}
    output.write(result, sure, values)
    if shared.json:
        return print_json(
            result.to_dict() | {"at_value": at_values, "certainty": sure and sure.to_dict()}
        )
    print(
        wording.finding(result.picture, result.evidence),
        *([wording.certainty_words(sure)] if sure else []),
        end="\n\n",
    )
    print_table(wording.performance_rows(result.picture, result.evidence))
    print()
    columns = [
        ["At +1 SD of the mode", *(f"{change:+.1f} %" for change in result.response.values())]
    ]
    columns += [
        [f"At {at}", *(f"{own:.4g}" for own in found.values())] for at, found in at_values.items()
    ]
    print_table(
        [
            [*row, *more]
            for row, *more in zip(wording.difference_rows(result.picture), *columns, strict=True)
        ]
    )
    print_list("Notes", [*wording.left_out(result.picture.left_out), *result.picture.notes])

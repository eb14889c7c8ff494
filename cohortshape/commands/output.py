"""What an analysis command does with its result."""

from pathlib import Path
from typing import TYPE_CHECKING

from cohortshape.commands.options import Shared
from cohortshape.console import print_json, print_list, print_table

if TYPE_CHECKING:
    from analysis.figures.present import PanelResult


def show(result: "PanelResult", out: Path | None, shared: Shared) -> None:
    from analysis.figures.present import present

    if out:
        from analysis.report.results import write_report

        write_report(result, out)
    if shared.json:
        return print_json(result.to_dict())
    shown = present(result)
    print(shown.finding)
    for panel in shown.panels.values():
        if panel.table:
            print(f"\n{panel.title}")
            print_table(panel.table, prose=panel.prose)
    print_list("Notes", [*shown.left_out, *shown.notes])

"""Commands that find unusual shapes, and record what a reviewer makes of them."""

from typing import Annotated, Literal

from cyclopts import Parameter

from analysis.workflows.organs.spec import OutlierSpec
from cohortshape.commands.options import DEFAULTS, Shared
from cohortshape.commands.output import NOWHERE, Output, ask_and_show
from cohortshape.console import print_json

_USUAL = OutlierSpec()


def outliers(
    study: str,
    /,
    *,
    spec: Annotated[OutlierSpec, Parameter(name="*")] = _USUAL,
    output: Output = NOWHERE,
    shared: Shared = DEFAULTS,
) -> None:
    """List the organs to review, and place all in MCIA, PCA and t-SNE spaces."""
    ask_and_show(study, "outliers", spec, output, shared)


def mark(
    study: str,
    subject: str,
    structure: str,
    verdict: Literal["error", "anatomy", "none"],
    /,
    *,
    phase: str = "",
    shared: Shared = DEFAULTS,
) -> None:
    """Mark an organ on the worklist as an error or as real anatomy; none withdraws the mark."""
    judgement = None if verdict == "none" else verdict
    marked = shared.open().edit(
        study, lambda own: own.judging(subject, structure, judgement, phase)
    )
    if shared.json:
        return print_json({"verdicts": [vars(own) for own in marked.verdicts]})
    print(f"Organs marked now: {len(marked.verdicts)}.")

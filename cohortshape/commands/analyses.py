"""Commands that analyse a stored study."""

import re
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from analysis.workflows.mode_spec import CompareSpec, ModeSpec, PatientSpec, StressSpec
from cohortshape.commands.options import DEFAULTS, Shared, pairs, with_lists_split
from cohortshape.commands.output import NOWHERE, Output, ask_and_show, show, show_modes
from cohortshape.console import print_json, print_list, print_table


def measure(
    study: str, /, *, out: Path | None = None, seed: int = 0, shared: Shared = DEFAULTS
) -> None:
    """Measure each subject's volumes, areas and cardiac indices.

    Parameters
    ----------
    out
        A folder to write measurements.csv and measurements.xlsx to.
    seed
        Taken like every analysis's; measuring draws no random numbers.
    """
    from analysis.report.results import write_files
    from analysis.report.tables import TABLE_FORMATS, table_bytes
    from analysis.workflows.measure import measurement_table

    table = measurement_table(opened := shared.open().open(study))
    if out:
        write_files({f"measurements.{own}": table_bytes(table, own) for own in TABLE_FORMATS}, out)
    if shared.json:
        return print_json({"rows": table.reset_index().to_dict("records")})
    kept = table.drop([own.subject for own in opened.withheld]).select_dtypes("number")
    summary = kept.agg(["count", "mean", "std", "min", "max"]).T.iterrows()
    rows = [
        [str(name), *(f"{value:.5g}".replace("nan", "") for value in row)] for name, row in summary
    ]
    print_table([["Measurement", "Subjects", "Mean", "SD", "Least", "Most"], *rows])
    print_list("Excluded", (f"{own.subject}: {own.reason}" for own in opened.withheld))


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
        A folder to write the surfaces and the model to, as CSV and XLSX.
    """
    from analysis.report.results import write_files
    from analysis.report.tables import TABLE_FORMATS, table_bytes
    from analysis.workflows.agreement import agreement as agreement_of
    from analysis.workflows.quality import quality as quality_of

    opened = shared.open().open(study)
    found = quality_of(opened, seed)
    compared = [agreement_of(opened, *pair) for pair in pairs(agreement).items()]
    if out:
        tables = {"surfaces": found.surfaces.set_index("subject"), "model": found.model}
        write_files(
            {
                f"{name}.{own}": table_bytes(tables[name], own)
                for name in tables
                for own in TABLE_FORMATS
            },
            out,
        )
    if shared.json:
        limits = [{k: v for k, v in vars(pair).items() if k != "pairs"} for pair in compared]
        withheld = [vars(exclusion) for exclusion in opened.withheld]
        return print_json(found.to_dict() | {"agreement": limits, "withheld": withheld})
    print_list("Shapes", (f"{n:,} {status}" for status, n in found.to_dict()["statuses"].items()))
    print_list("Worst first", filter(None, found.surfaces["detail"]))
    print_list("Excluded", (f"{own.subject}: {own.reason}" for own in opened.withheld))
    print_list(
        "Agreement",
        (
            f"{p.measurement} minus {p.column}: {p.bias:+.3g} ({p.low:+.3g} to {p.high:+.3g})"
            for p in compared
        ),
    )
    rows = [
        [str(modes), *(f"{value:.3g}" for value in row)]
        for modes, row in found.model[:10].iterrows()
    ]
    print()
    print_table([["Modes", "Compactness", "Generalisation (mm)", "Specificity (mm)"], *rows])


def modes(
    study: str,
    /,
    *,
    spec: Annotated[ModeSpec, Parameter(name="*")],
    value: tuple[float, ...] = (),
    certainty: bool = False,
    output: Output = NOWHERE,
    shared: Shared = DEFAULTS,
) -> None:
    """Find how shape differs with an outcome. Separate several names by commas.

    Parameters
    ----------
    value
        Measure the shape for this value of a continuous outcome.
    certainty
        Add the share of vertices that differ, and the mode's bootstrap stability.
    """
    from analysis.workflows.certainty import certainty as certainty_of

    workspace, spec = shared.open(), with_lists_split(spec)
    result = workspace.run(study, spec)
    sure = workspace.answer(study, certainty_of, spec) if certainty else None
    show_modes(result, sure, value, output, shared)


def stress(
    study: str,
    /,
    *,
    spec: Annotated[StressSpec, Parameter(name="*")],
    output: Output = NOWHERE,
    shared: Shared = DEFAULTS,
) -> None:
    """Unbalance the cohort on purpose, many times, and see which strategies withstand it."""
    ask_and_show(study, "stress", spec, output, shared)


def compare(
    study: str,
    /,
    *,
    spec: Annotated[CompareSpec, Parameter(name="*")],
    output: Output = NOWHERE,
    shared: Shared = DEFAULTS,
) -> None:
    """Rank shape indices against the confounders and the usual measurements."""
    ask_and_show(study, "compare", spec, output, shared)


def patient(
    study: str,
    /,
    *,
    spec: Annotated[PatientSpec, Parameter(name="*")],
    files: Annotated[tuple[Path, ...], Parameter(consume_multiple=True)] = (),
    values: tuple[str, ...] = (),
    output: Output = NOWHERE,
    shared: Shared = DEFAULTS,
) -> None:
    """Place one subject, or a new patient, among the groups. For research only.

    Parameters
    ----------
    files
        A new patient's meshes or label maps, with or without a table.
    values
        Their demographics, as in age=54,sex=male.
    """
    from analysis.intake.newcomer import read_patient
    from analysis.workflows.patient import patient as place

    if not files and not values:
        return ask_and_show(study, "patient", spec, output, shared)
    opened = shared.open().open(study)
    newcomer = read_patient(opened, files) if files else None
    # A comma that starts no new name is a decimal comma.
    typed = tuple(own for text in values for own in re.split(r",\s*(?=[^,]*=)", text))
    show(place(opened, with_lists_split(spec), newcomer, pairs(typed)), output, shared)


def lab(
    study: str,
    question: Literal["balance", "side_by_side", "confounders", "models", "embedding", "index"],
    /,
    *,
    spec: Annotated[ModeSpec, Parameter(name="*")],
    output: Output = NOWHERE,
    shared: Shared = DEFAULTS,
) -> None:
    """Ask about balance, strategies, confounders, models, an embedding or the index."""
    ask_and_show(study, question, spec, output, shared)

"""Commands that analyse a stored study."""

import re
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from analysis.workflows.mode_spec import CompareSpec, ModeSpec, PatientSpec, StressSpec
from cohortshape.commands.options import DEFAULTS, Shared, pairs, with_lists_split
from cohortshape.commands.output import show
from cohortshape.console import print_json, print_list, print_table, progress_bar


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
    compared = [agreement_of(opened, *pair) for pair in pairs(agreement).items()]
    if out:
        out.mkdir(parents=True, exist_ok=True)
        write_table(found.surfaces.set_index("subject"), out / "surfaces.csv")
        write_table(found.model, out / "model.csv")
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
    out: Path | None = None,
    shared: Shared = DEFAULTS,
) -> None:
    """Find how shape differs with an outcome. Separate several names by commas.

    Parameters
    ----------
    value
        Measure the shape for this value of a continuous outcome.
    certainty
        Add the share of vertices that differ, and the mode's bootstrap stability.
    out
        A folder to write report.html, spec.json, tables and meshes to.
    """
    from analysis.figures import wording
    from analysis.workflows.certainty import certainty as certainty_of

    workspace, spec = shared.open(), with_lists_split(spec)
    result = workspace.run(study, spec)
    sure = workspace.answer(study, certainty_of, spec) if certainty else None
    at_values = {f"{own:g}": result.measurements_at(own) for own in value}
    if out:
        from analysis.report.results import write_report

        write_report(result, out, sure)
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
    print_list("Notes", [*wording.left_out(result.picture), *result.picture.notes])


def stress(
    study: str,
    /,
    *,
    spec: Annotated[StressSpec, Parameter(name="*")],
    out: Path | None = None,
    shared: Shared = DEFAULTS,
) -> None:
    """Unbalance the cohort on purpose, many times, and see which strategies withstand it.

    Parameters
    ----------
    out
        A folder to write report.html, spec.json and tables to.
    """
    with progress_bar() as progress:
        result = shared.open().ask(study, "stress", with_lists_split(spec), progress)
    show(result, out, shared)


def compare(
    study: str,
    /,
    *,
    spec: Annotated[CompareSpec, Parameter(name="*")],
    out: Path | None = None,
    shared: Shared = DEFAULTS,
) -> None:
    """Rank shape indices against the confounders and the usual measurements.

    Parameters
    ----------
    out
        A folder to write report.html, spec.json and tables to.
    """
    with progress_bar() as progress:
        result = shared.open().ask(study, "compare", with_lists_split(spec), progress)
    show(result, out, shared)


def patient(
    study: str,
    /,
    *,
    spec: Annotated[PatientSpec, Parameter(name="*")],
    files: Annotated[tuple[Path, ...], Parameter(consume_multiple=True)] = (),
    values: tuple[str, ...] = (),
    out: Path | None = None,
    shared: Shared = DEFAULTS,
) -> None:
    """Place one subject, or a new patient, among the groups. For research only.

    Parameters
    ----------
    files
        A new patient's meshes or label maps, with or without a table.
    values
        Their demographics, as in age=54,sex=male.
    out
        A folder to write report.html, spec.json and tables to. They identify the patient.
    """
    from analysis.intake.newcomer import read_patient
    from analysis.workflows.patient import patient as place

    opened = shared.open().open(study)
    newcomer = read_patient(opened, files) if files else None
    # A comma that starts no new name is a decimal comma.
    typed = tuple(own for text in values for own in re.split(r",\s*(?=[^,]*=)", text))
    show(place(opened, with_lists_split(spec), newcomer, pairs(typed)), out, shared)


def lab(
    study: str,
    question: Literal["balance", "side_by_side", "confounders", "models", "embedding", "index"],
    /,
    *,
    spec: Annotated[ModeSpec, Parameter(name="*")],
    out: Path | None = None,
    shared: Shared = DEFAULTS,
) -> None:
    """Ask about balance, strategies, confounders, models, an embedding or the index.

    Parameters
    ----------
    out
        A folder to write report.html, spec.json and tables to.
    """
    show(shared.open().ask(study, question, with_lists_split(spec)), out, shared)

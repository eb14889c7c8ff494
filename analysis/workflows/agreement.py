"""Does a measurement agree with the one in the table? Bland and Altman's limits."""

from dataclasses import dataclass

import pandas as pd

from analysis.data.columns import column_type
from analysis.data.names import find_name
from analysis.data.study import Study
from analysis.errors import InputError
from analysis.workflows.measure import measure


@dataclass(frozen=True)
class Agreement:
    """Measurement minus column. `pairs` has each subject's `mean` of the two and `difference`."""

    measurement: str
    column: str
    pairs: pd.DataFrame
    bias: float
    low: float
    high: float


def agreement(study: Study, measurement: str, column: str) -> Agreement:
    measured = measure(study).drop(index=[out.subject for out in study.withheld])
    measurement = find_name(measurement, measured.columns, "measurement")
    column = find_name(column, study.table.columns, "column")
    if column_type(study.table[column]) != "number":
        raise InputError(f"{column} holds no numbers. Choose a column in the measurement's unit.")
    ours, theirs = measured[measurement], study.table[column]
    pairs = pd.DataFrame({"mean": (ours + theirs) / 2, "difference": ours - theirs}).dropna()
    if len(pairs) < 3:
        raise InputError(f"Fewer than three subjects have both {measurement} and {column}.")
    bias, margin = float(pairs["difference"].mean()), 1.96 * float(pairs["difference"].std())
    return Agreement(measurement, column, pairs, bias, bias - margin, bias + margin)

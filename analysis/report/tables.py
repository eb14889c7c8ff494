"""Writing tables for spreadsheets."""

from pathlib import Path

import pandas as pd


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a CSV file, index first, in which no text can act as a formula."""
    inert = table.reset_index().map(_inert).rename(columns=_inert)
    # Excel takes a file for UTF-8 only if it has the byte-order mark.
    inert.to_csv(path, index=False, encoding="utf-8-sig")


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell

"""Writing tables for spreadsheets."""

from pathlib import Path

import pandas as pd


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A CSV file, index first, in which no text can act as a formula."""
    inert = table.reset_index().map(_inert).rename(columns=_inert)
    # Excel takes a file for UTF-8 only if it has the byte-order mark.
    return inert.to_csv(index=False).encode("utf-8-sig")


def write_table(table: pd.DataFrame, path: Path) -> None:
    path.write_bytes(csv_bytes(table))


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell

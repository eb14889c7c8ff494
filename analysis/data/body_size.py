"""Body surface area and body mass index, derived from height and weight."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.data.columns import cell_text, column_type, typed_table
from analysis.data.names import words
from analysis.errors import listing

_HEIGHT_WORDS = {"height", "ht", "stature", "grösse", "groesse", "taille", "altura", "altezza"}
_WEIGHT_WORDS = {"weight", "wt", "gewicht", "poids", "peso"}
_PLAIN_WORDS = {"body", "patient", "subject", "standing", "in", "s", "baseline"}
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "inch": 0.0254, "inches": 0.0254}
_KILOGRAMS = {"kg": 1.0, "g": 0.001, "lb": 0.45359237, "lbs": 0.45359237, "pounds": 0.45359237}


def du_bois_bsa(height_m: pd.Series, weight_kg: pd.Series) -> pd.Series:
    return 0.007184 * (100 * height_m) ** 0.725 * weight_kg**0.425


def with_body_size(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Add bsa and bmi where the table lacks them, with notes on what was done."""
    height = _column(table, _HEIGHT_WORDS, _METRES)
    weight = _column(table, _WEIGHT_WORDS, _KILOGRAMS)
    if height is None or weight is None:
        return table, []
    table, notes = _one_height_unit(table, height)
    height_unit = words(height)[-1] if words(height)[-1] in _METRES else _likely_unit(table[height])
    weight_unit = words(weight)[-1] if words(weight)[-1] in _KILOGRAMS else "kg"
    metres, kilograms = (
        table[height] * _METRES[height_unit],
        table[weight] * _KILOGRAMS[weight_unit],
    )
    bmi = kilograms / metres**2
    present = {" ".join(w for w in words(name) if w not in ("kg", "m2", "m")) for name in table}
    derived = {"bsa": du_bois_bsa(metres.clip(lower=0), kilograms.clip(lower=0)), "bmi": bmi}
    derived = {name: values for name, values in derived.items() if name not in present}
    if not derived:
        return table, notes
    plausible = bmi.between(8, 90) & (metres > 0)
    implausible = table.index[bmi.notna() & ~plausible]
    if len(implausible) > plausible.sum():
        notes.append(
            f"BSA and BMI were not derived: {height} and {weight} give no human BMI. "
            "Put their units in the headers, as in height_in and weight_lb."
        )
        return table, notes
    notes.append(
        f"Derived {listing(derived)} from {height} in {height_unit} and {weight} in {weight_unit}."
    )
    if len(implausible):
        notes.append(f"No BSA or BMI for {listing(implausible)}: check their height and weight.")
    return table.assign(**{k: values.where(plausible) for k, values in derived.items()}), notes


def one_row(
    stored: Mapping[str, object], typed: Mapping[str, object]
) -> tuple[dict[str, object], list[str]]:
    """One subject's values, typed over stored, with BSA and BMI or else notes on why not."""
    row = dict(stored)
    if any(set(words(name)) & (_HEIGHT_WORDS | _WEIGHT_WORDS) for name in typed):
        row = {name: own for name, own in row.items() if name not in ("bsa", "bmi")}
    row |= typed
    # A unit that is typed after a number counts as if it stood in the header.
    cells = {}
    for name, text in zip(row, map(cell_text, row.values()), strict=True):
        number, unit = re.split("(?=[a-z]*$)", text.lower().strip(), maxsplit=1)
        if unit in _METRES | _KILOGRAMS:
            cells[f"{name} {unit}"] = [number.strip()]
        else:
            cells[name] = [text]
    if not cells:
        return row, []
    table, notes = with_body_size(typed_table(pd.DataFrame(cells, dtype=object), {})[0])
    derived = {name: table[name].iloc[0] for name in ("bsa", "bmi") if name in table}
    return derived | row, [] if derived else notes


def _column(table: pd.DataFrame, names: set[str], units: dict[str, float]) -> str | None:
    # Whole names only: "heart weight" and "birth weight" are not the subject's weight.
    for name in table.columns:
        rest = set(words(name)) - _PLAIN_WORDS - set(units)
        if len(rest) == 1 and rest <= names and column_type(table[name]) == "number":
            return name
    return None


def _likely_unit(heights: pd.Series) -> str:
    typical = heights.median()
    return "m" if typical < 3 else "cm" if typical < 300 else "mm"


def _one_height_unit(table: pd.DataFrame, height: str) -> tuple[pd.DataFrame, list[str]]:
    """Nobody is 1.8 cm or 180 m tall, so a column that mixes the two units can be mended."""
    values = table[height]
    in_metres, in_cm = values.between(0.4, 2.6), values.between(40, 260)
    if not (in_metres.any() and in_cm.any()):
        return table, []
    unit = words(height)[-1]
    to_metres = unit == "m" or (unit != "cm" and in_metres.sum() > in_cm.sum())
    odd = in_cm if to_metres else in_metres
    mended = np.where(odd, values / 100 if to_metres else values * 100, values)
    note = f"In {height}, converted {listing(table.index[odd])} to {'m' if to_metres else 'cm'}."
    return table.assign(**{height: mended}), [note]

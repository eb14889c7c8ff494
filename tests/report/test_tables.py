import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.report.tables import rows_bytes, table_bytes

TEXTS = ["=1+1", "<script>x</script>", "007", "https://example.org", "{=A1}", "<r><t>&</r>", "-2+3"]


def sheet_of(content):
    return list(openpyxl.load_workbook(io.BytesIO(content)).active.iter_rows())


def lines_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def test_a_workbook_keeps_text_as_text_in_cells_ids_and_headers():
    table = pd.DataFrame(dict.fromkeys(TEXTS, TEXTS), pd.Index(TEXTS, name="@id"))
    rows = sheet_of(table_bytes(table, "xlsx"))
    expected = [["@id", *TEXTS], *([text] * (len(TEXTS) + 1) for text in TEXTS)]
    assert [[cell.value for cell in row] for row in rows] == expected
    assert {(cell.data_type, cell.hyperlink) for row in rows for cell in row} == {("s", None)}


def test_a_workbook_holds_numbers_as_numbers_and_gaps_as_gaps():
    table = pd.DataFrame(
        {"x": [-0.125, np.nan, np.inf], "n": [1, 2, 3], "g": pd.Categorical(["1", None, "b"])}
    )
    values = [[cell.value for cell in row] for row in sheet_of(table_bytes(table, "xlsx"))]
    assert values == [["x", "n", "g"], [-0.125, 1, "1"], [None, 2, None], ["inf", 3, "b"]]


def test_a_csv_file_disarms_formulas_but_not_numbers():
    table = pd.DataFrame({"=x": [-0.5]}, pd.Index(["=1+1"], name="subject"))
    assert lines_of(table_bytes(table, "csv")) == [["subject", "'=x"], ["'=1+1", "-0.5"]]


def test_a_panels_figures_become_numbers_and_its_text_stays_inert():
    rows = [
        ["=h", "a", "b", "c"],
        ["12", "+3.2", "-0.50", "\u22121,200"],
        ["s", "=1+1", "-2+3", "007"],
    ]
    assert lines_of(rows_bytes(rows, "csv")) == [
        ["'=h", "a", "b", "c"],
        ["12", "+3.2", "-0.50", "-1200"],
        ["s", "'=1+1", "'-2+3", "007"],
    ]
    _, figures, texts = sheet_of(rows_bytes(rows, "xlsx"))
    assert [cell.value for cell in figures] == ["12", 3.2, -0.5, -1200]
    assert [cell.number_format for cell in figures[1:]] == ["+0.0;-0.0", "0.00", "#,##0"]
    assert [(cell.value, cell.data_type) for cell in texts] == [(text, "s") for text in rows[2]]


def test_a_signed_quantity_needs_no_apostrophe_but_a_sum_or_a_call_does():
    quantities = ["+16.1 mL", "+9.0 to +23.2", "-4 %", "+9.2 cm\u00b2"]
    formulas = ["+1 +2", "+1 +SUM(A1)", "-1 A(1)", "+A1"]
    found = lines_of(rows_bytes([quantities, formulas], "csv"))
    assert found == [quantities, [f"'{text}" for text in formulas]]


@pytest.mark.parametrize(
    ("table", "format", "message"),
    [
        (pd.DataFrame(np.zeros((1, 16_385))), "xlsx", "16,385 columns"),
        (pd.DataFrame({"a": ["x" * 40_000]}), "xlsx", "40,000 characters"),
        (pd.DataFrame({"a": [1]}), "ods", "csv and xlsx"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(table, format, message):
    with pytest.raises(InputError, match=message):
        table_bytes(table, format)

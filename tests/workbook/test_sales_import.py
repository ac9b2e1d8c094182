"""What a workbook keeps when exports arrive."""

import pandas as pd
import pytest

import demandsheet
from tests.workbook.test_user_columns import refreshed, refused

QUICK = {"model": "moving_average", "horizon": 4}


def order_lines(first, last):
    rows = [(f"{day:%y%m%d}{item}", item, day, 5) for day in pd.date_range(first, last) for item in "AB"]
    return pd.DataFrame(rows, columns=["Order", "Item", "Date", "Quantity"])


@pytest.mark.parametrize("table", ["sales", "items", "orders", "events"])
@pytest.mark.parametrize("content", [b"", b" \r\n\t\n", b"\xef\xbb\xbf", "\r\n".encode("utf-16"), b";;\n;;\n"])
def test_an_empty_export_is_refused(workbook, tmp_path, table, content):
    (tmp_path / "export.csv").write_bytes(content)
    refused(workbook, "export.csv: There is nothing in it", **{table: tmp_path / "export.csv"})


def test_headings_alone_say_that_no_order_is_open(workbook):
    orders = pd.DataFrame({"Item": ["BOLT"], "Due": "2024-08-01", "Quantity": 5})
    assert refreshed(workbook, orders=orders)["Orders"]["A2"].value == "BOLT"
    assert refreshed(workbook, orders=orders[:0])["Orders"]["A2"].value is None


def test_the_period_stays_until_it_is_set(tmp_path):
    def period(**given):
        return demandsheet.refresh(tmp_path / "plan.xlsx", **given).outlook.sold.calendar.period

    demandsheet.plan(order_lines("2023-01-02", "2024-04-28"), tmp_path / "plan.xlsx", **QUICK)
    assert period(sales=order_lines("2024-04-29", "2024-08-31")) == "week"
    assert period(period="month") == period() == "month"

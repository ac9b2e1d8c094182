import shutil

import pytest

import demandsheet
from tests.workbook.exports import items, sales


@pytest.fixture(scope="session")
def planned(tmp_path_factory):
    """Not to be changed: `workbook` is a copy."""
    path = tmp_path_factory.mktemp("planned") / "plan.xlsx"
    demandsheet.plan(sales(), path, items=items(), model="moving_average", horizon=4)
    return path


@pytest.fixture
def workbook(planned, tmp_path):
    return shutil.copy(planned, tmp_path / "plan.xlsx")

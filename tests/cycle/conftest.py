import copy

import pytest

from tests.cycle.desk import Desk


@pytest.fixture(scope="session")
def first_plan():
    return Desk().refresh()


@pytest.fixture
def desk(first_plan):
    """A workbook after its first refresh."""
    desk = Desk(copy.deepcopy(first_plan.sheets))
    desk.plan = first_plan.plan
    return desk

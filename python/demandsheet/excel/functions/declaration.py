"""How a worksheet function is declared. Its signature and docstring become the VBA, the Wizard's help and the manual.

A docstring's first paragraph is the Wizard's, which holds 255 characters. An argument left out is a blank cell.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Annotated

from demandsheet.excel.arguments import Spill
from demandsheet.io.grid import Grid

BLANK = Grid.from_rows([[None]])

Sales = Annotated[
    Grid, "Sales by period: a row, a column, or a block with an item per row. Dates and codes may be in it."
]
Horizon = Annotated[Grid, "How many periods to forecast. Default 12."]
Model = Annotated[Grid, 'A model, such as "ets", "theta", "arima" or "croston". Default "auto".']
Missing = Annotated[Grid, 'What a blank period counts as: "auto" (default), "zero", "mean" or "drop".']
Period = Annotated[Grid, '"day", "week", "month" or "quarter". Default: as the dates show, and "month" without dates.']


def declared_in(*modules: ModuleType) -> dict[str, Callable[..., Spill]]:
    return {name: value for module in modules for name, value in vars(module).items() if name.startswith("DS_")}

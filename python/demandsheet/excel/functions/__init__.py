"""The worksheet functions, by name."""

from demandsheet.excel.functions import accuracy, forecasts, portfolio, stock
from demandsheet.excel.functions.declaration import declared_in

FUNCTIONS = declared_in(forecasts, accuracy, portfolio, stock)

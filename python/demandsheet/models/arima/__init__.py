"""Automatic ARIMA, seasonal where the history is."""

from demandsheet.models.arima.model import Arima

__all__ = ["Arima"]

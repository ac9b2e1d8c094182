"""The default model: a blend of unlike forecasts."""

from demandsheet.models.smoothing import Ets as Auto

__all__ = ["Auto"]

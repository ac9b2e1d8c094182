"""The default model: unlike forecasts, blended by a small network that also gives their range."""

from demandsheet.models.auto.model import Auto

__all__ = ["Auto"]

"""A small LSTM per item, in TensorFlow."""

from demandsheet.models.lstm.model import Lstm

__all__ = ["Lstm"]

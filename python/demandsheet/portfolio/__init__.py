"""Where each item stands by share and growth."""

from demandsheet.portfolio.placement import Portfolio, place_items

__all__ = ["Portfolio", "place_items"]

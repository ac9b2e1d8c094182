"""Projected stock, safety stock and order proposals."""

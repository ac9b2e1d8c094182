"""Forecasting models: one file per family, and the registry."""

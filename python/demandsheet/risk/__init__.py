"""The backorder probability learned from past outcomes."""

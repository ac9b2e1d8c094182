"""Backtests, and all that is derived from them: errors, ranges and the bias correction."""

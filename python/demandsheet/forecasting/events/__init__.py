"""Stock-outs, one-off orders and promotions: out of the history, and promotions back into the forecast."""

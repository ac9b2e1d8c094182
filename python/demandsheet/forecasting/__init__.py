"""The one pipeline from demand to a forecast: cleaning, events, life cycle, the model, and the backtest of them all."""

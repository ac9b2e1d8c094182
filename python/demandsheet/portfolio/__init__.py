"""Where each item stands by share and growth."""

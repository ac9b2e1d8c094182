"""Handing each branch office its part of the plan, and taking its changes back."""

"""The types that every layer shares: the calendar, the rows, demand, its distribution, findings and settings."""

"""The plan in money, against the budget, and as a file for an ERP."""

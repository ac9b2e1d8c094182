"""The Sales sheet, and adding a newer export to it."""

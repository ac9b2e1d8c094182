"""What people put into a plan: numbers typed over it, rows of the Overrides sheet, and notes."""

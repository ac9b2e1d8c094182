"""What a workbook remembers from one refresh and one cycle to the next, and what that shows."""

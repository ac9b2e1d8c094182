"""Between cells and planning: reading what a workbook remembers and what was typed in it, and writing that back."""

"""Which table lives on which sheet, and the back end that works on the file."""

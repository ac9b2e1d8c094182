"""The Excel front end, and the only package that imports xlwings."""

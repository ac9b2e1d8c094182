"""The file format: edits to single parts of a workbook's zip, which leave every other part as it is."""

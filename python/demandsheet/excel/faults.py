"""A failure as one plain message."""

import traceback
from contextlib import suppress

from demandsheet.data.errors import InputError
from demandsheet.excel.installation import settings_file


def explain(fault: Exception) -> str:
    if isinstance(fault, InputError):
        return str(fault)
    if isinstance(fault, OSError):
        return f"{fault.strerror or fault}{f': {fault.filename}' if fault.filename else ''}"
    if isinstance(fault, MemoryError):
        return "The memory ran out. Plan fewer items at once, or use a longer period."
    log = settings_file().with_name("last-error.txt")
    with suppress(OSError):
        log.write_text("".join(traceback.format_exception(fault)), encoding="utf-8")
    if excel_says := getattr(fault, "excepinfo", None):  # a COM error; its third field is the description
        return f"Excel refused a step: {excel_says[2] or fault} The details are in {log}."
    return f"Something went wrong in demandsheet itself: {fault!r}. Please report it, with {log}."

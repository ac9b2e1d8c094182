"""A failure as one plain message, and any message in words that fit Excel."""

import re
import traceback
from contextlib import suppress

from demandsheet.core.errors import InputError
from demandsheet.core.findings import Finding
from demandsheet.core.settings import Settings
from demandsheet.excel.installation import settings_file

# For the flags that a message may name, and that are not on the Settings sheet.
INSTEAD_OF = {
    "--force": "In Excel, move that file elsewhere and press the button again.",
    "--late": "--late is for the command demandsheet branches merge.",
    "--range": "In Excel, select or keep only those cells.",
}


def in_words(found: Finding) -> str:
    return f"{found.finding} {found.action}".strip()


def without_flags(message: str) -> str:
    """Messages name the command's flags, which a planner knows as rows of the Settings sheet."""
    labels = {each.flag: f"[{each.label}]" for each in Settings.declared().values() if each.in_workbook}
    reworded = re.sub(r"--[a-z-]+", lambda flag: labels.get(flag[0], flag[0]), message)
    notes = [instead for flag, instead in INSTEAD_OF.items() if flag in message]
    if reworded != message:
        notes.append("A name in [brackets] is a row of the Settings sheet, in a planning workbook.")
    return " ".join([reworded, *notes])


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

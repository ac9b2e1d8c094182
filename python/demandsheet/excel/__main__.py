"""What the add-in's AppleScript starts on macOS: one button press, given as the button and the workbook, in hex."""

import atexit
import sys

import xlwings as xw

from demandsheet.excel.buttons import press


def main(request: str) -> None:
    button, _, name = bytes.fromhex(request).decode("utf-16-be").partition("\n")
    if (app := xw.apps.active) is None:  # Excel was closed meanwhile
        return
    outcome = press(button, app, app.books[name] if name else None, [])
    if outcome.message:
        app.alert(outcome.message, "demandsheet", mode="critical" if outcome.failed else "info")


if __name__ == "__main__":
    from xlwings._xlmac import cleanup

    atexit.unregister(cleanup)  # it would run a macro of xlwings' own add-in
    main(sys.argv[1])

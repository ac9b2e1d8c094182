"""What the add-in's AppleScript starts on macOS: one button press, given as the button and the workbook, in hex."""

import sys

import xlwings as xw

from demandsheet.excel.buttons import press


def main(request: str) -> None:
    button, _, name = bytes.fromhex(request).decode("utf-16-be").partition("\n")
    app = xw.apps.active
    outcome = press(button, app, app.books[name] if name else None, [])
    if outcome.message:
        app.alert(outcome.message, "demandsheet", mode="critical" if outcome.failed else "info")


if __name__ == "__main__":
    main(sys.argv[1])

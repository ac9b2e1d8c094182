"""What the add-in's AppleScript starts on macOS: one button press, given as the button and the workbook, in hex."""

import atexit
import sys

import xlwings as xw

from demandsheet.excel.buttons import press
from demandsheet.excel.installation import settings_file

TIMED_OUT = -1712  # the number of that Apple event error


def main(request: str) -> None:
    """Excel takes clicks while this runs. A second press would write into the first, so it does nothing."""
    import fcntl

    button, _, name = bytes.fromhex(request).decode("utf-16-be").partition("\n")
    if (app := xw.apps.active) is None:  # Excel was closed meanwhile
        return
    with settings_file().open("rb") as turn:
        try:
            fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        outcome = press(button, app, app.books[name] if name else None, [])
    if outcome.message:
        try:
            app.alert(outcome.message, "demandsheet", mode="critical" if outcome.failed else "info")
        except Exception as fault:
            if getattr(fault, "errornumber", None) != TIMED_OUT:  # else it is only that nobody has pressed OK yet
                raise


if __name__ == "__main__":
    from xlwings._xlmac import cleanup

    atexit.unregister(cleanup)  # it would run a macro of xlwings' own add-in
    main(sys.argv[1])

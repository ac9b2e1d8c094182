"""Saying why the first run waits."""

import logging

from numba.core import event

NOTICE = "Compiling the forecasting code for this computer. That happens once, and takes up to half a minute."


class CompileNotice(event.Listener):
    """numba signals a compilation only for a kernel that its cache lacks."""

    given = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.given and compilation.data["dispatcher"].py_func.__module__.startswith("demandsheet."):
            self.given = True
            logging.getLogger("demandsheet").warning(NOTICE)

    def on_end(self, compilation: event.Event) -> None:
        pass


def announce_compiling() -> None:
    event.register("numba:compile", CompileNotice())

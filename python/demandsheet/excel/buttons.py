"""The ribbon's buttons: which does what, and what holds for all of them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import xlwings as xw

from demandsheet.core.progress import Listener, listening
from demandsheet.excel.click import Click
from demandsheet.excel.faults import explain, without_flags

MESSAGE_CHARACTERS = 1_000  # a message box shows no more

# By the button's id in the ribbon: the module that has a function of that name, loaded on first use.
BUTTONS = {
    "new_plan": "plan_buttons",
    "refresh": "plan_buttons",
    "backorders": "plan_buttons",
    "forecast_selection": "selection_buttons",
    "fill_gaps": "selection_buttons",
    "compare_models": "selection_buttons",
    "split": "plan_buttons",
    "merge": "plan_buttons",
    "self_test": "support_buttons",
    "help": "support_buttons",
}


class Outcome(NamedTuple):
    message: str  # blank where the result speaks for itself
    failed: bool = False


def press(button: str, app: xw.App, book: xw.Book | None, files: list[Path]) -> Outcome:
    try:
        with _held_still(app, calculation=book is not None), listening(_status_bar(app)):
            action: Callable[[Click], str] = getattr(import_module(f"demandsheet.excel.{BUTTONS[button]}"), button)
            outcome = Outcome(action(Click(app, book, files)))
    except Exception as fault:
        outcome = Outcome(explain(fault), failed=True)
    return outcome._replace(message=without_flags(outcome.message)[:MESSAGE_CHARACTERS])


@contextmanager
def _held_still(app: xw.App, calculation: bool) -> Iterator[None]:
    """No redrawing, recalculating or event macros meanwhile. Excel has no calculation mode without a workbook."""
    wanted = {"screen_updating": False, "enable_events": False} | ({"calculation": "manual"} if calculation else {})
    with ExitStack() as restore:  # runs each step even if another fails
        restore.callback(setattr, app, "status_bar", False)
        for name, value in wanted.items():
            restore.callback(setattr, app, name, getattr(app, name))
            setattr(app, name, value)
        yield


def _status_bar(app: xw.App) -> Listener:
    shown = ""

    def show(stage: str, share_done: float | None) -> None:
        nonlocal shown
        text = f"demandsheet: {stage}" + ("" if share_done is None else f" {int(share_done * 10) * 10}%")
        if text != shown:
            app.status_bar = shown = text

    return show

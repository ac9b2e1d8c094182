"""The built VBA at work in the emulator."""

import re
import sys

import pytest
from pyopenvba.exceptions import VBARuntimeError
from pyopenvba.interpreter import VBAObject
from pyopenvba.interpreter._values import NOTHING, VBAErrorValue

from addin.container import parts_of
from addin.wrappers import descriptions
from demandsheet.excel import buttons, installation
from demandsheet.excel.buttons import BUTTONS, Outcome
from tests.excel.emulator import PivotCache
from tests.excel.in_memory import InMemoryExcel, Server

VALUE_ERROR = VBAErrorValue(2015)
AUTOMATIC, MANUAL, EXCEPT_TABLES = -4105, -4135, 2
FROM_CELLS, FROM_OUTSIDE = 1, 2  # of XlPivotTableSourceType
AWKWARD_NAME = "Q1 $(x) `y` %z% & 'a'=b|\"c\" ü日😀.xlsx"


@pytest.fixture
def presses(monkeypatch):
    """Records what reaches Python, in place of doing it."""
    made = []

    def press(button, app, book, files):
        made.append((button, book and book.name, [file.name for file in files]))
        return Outcome("")

    monkeypatch.setattr(buttons, "press", press)
    return made


def state(excel):
    names = ("Calculation", "DisplayAlerts", "ScreenUpdating", "EnableEvents", "StatusBar")
    return [excel.application.vba_get(name) for name in names]


def test_every_ribbon_button_reaches_python_with_the_workbook(excel, presses):
    name = excel.add_workbook().name
    excel.choose_files("north.xlsx", "south.xlsx")
    assert [excel.press(button) for button in BUTTONS] == [[]] * len(BUTTONS)
    assert presses == [(button, name, ["north.xlsx", "south.xlsx"] * (button == "merge")) for button in BUTTONS]


def test_cancelling_the_merge_dialog_does_nothing(excel, presses):
    excel.add_workbook()
    assert excel.press("merge") == presses == []


def test_protected_view_is_explained_before_excel_refuses_anything(excel, presses):
    excel.protected_window = VBAObject()
    assert "Enable Editing" in excel.press("forecast_selection")[0]
    assert presses == []


def test_buttons_work_with_no_workbook_open(excel, presses):
    excel.press("new_plan")
    assert presses == [("new_plan", None, [])]


def test_every_button_of_the_template_reaches_python(excel, home, presses):
    copy = home / "Plan1.xlsm"
    copy.write_bytes(installation.BUTTON_TEMPLATE.read_bytes())
    drawn = b"".join(xml for name, xml in parts_of(copy.read_bytes()).items() if name.endswith(".vml"))
    template = InMemoryExcel(home, copy)
    template.add_workbook()
    template.choose_files("north.xlsx")
    for macro in re.findall(r"<x:FmlaMacro>\[0\]!(\w+)<", drawn.decode()):
        template.run(macro)
    assert {button for button, *_ in presses} == set(BUTTONS) - {"new_plan", "help"}


def test_a_received_workbook_cannot_choose_what_runs(excel, home):
    book = excel.add_workbook()
    book.name, book.path = AWKWARD_NAME, str(home)
    settings = [
        [key, "other.exe"] for key in ("INTERPRETER_WIN", "INTERPRETER", "PYTHONPATH", "CONDA PATH", "CONDA ENV")
    ]
    for name in ("demandsheet.conf", "xlwings.conf", "code.py"):
        excel.book.sheets.add(name).range("A1").value = settings
    (home / "demandsheet.conf").write_bytes(b'"INTERPRETER_WIN","other.exe"\r\n')
    assert "not a planning workbook" in excel.press("refresh")[0]
    assert excel.call("DS_WD", 1.0, 2.0) == 0.5
    assert excel.link.commands == [f'"{sys.executable}" -I -c "import xlwings; xlwings.serve(\'$(CLSID)\')"'] * 2


@pytest.mark.parametrize("button", BUTTONS)
def test_on_a_mac_the_shell_sees_only_hex(home, button):
    excel = InMemoryExcel(home, mac=True)
    excel.add_workbook().name = AWKWARD_NAME.replace("😀", "")  # the emulator's strings are not UTF-16
    assert excel.press(button) == []
    ((file, handler, request),) = excel.link.scripts
    assert file == installation.MAC_SCRIPT.name
    assert f"on {handler}(" in installation.MAC_SCRIPT.read_text()
    assert re.fullmatch("[0-9A-F]+", request)
    assert bytes.fromhex(request).decode("utf-16-be") == f"{button}\n{excel.workbook.name}"


def test_on_a_mac_functions_say_that_they_need_windows(home):
    excel = InMemoryExcel(home, mac=True)
    excel.add_workbook()
    assert excel.call("DS_WD", 1.0, 2.0, cell="C3") == VALUE_ERROR
    assert "need Excel for Windows" in excel.call("DS_WHY", excel.range("C3"))


@pytest.mark.parametrize("settings", [b"", b'"INTERPRETER_WIN","C:\\gone\\python.exe"\r\n'])
def test_without_an_installation_nothing_is_started(excel, settings):
    installation.settings_file().write_bytes(settings)
    excel.add_workbook()
    (message,) = excel.press("refresh")
    assert "demandsheet addin install" in message
    assert excel.call("DS_WD", 1.0, 2.0, cell="C3") == VALUE_ERROR
    assert "demandsheet addin install" in excel.call("DS_WHY", excel.range("C3"))
    assert excel.link.commands == []


@pytest.mark.parametrize("calculation", [AUTOMATIC, MANUAL, EXCEPT_TABLES])
def test_settings_are_restored_when_python_dies_halfway(excel, monkeypatch, calculation):
    def die(button, app, book, files):
        app.screen_updating, app.enable_events, app.status_bar = False, False, "Working"
        raise VBARuntimeError(462, "The remote server machine does not exist")

    monkeypatch.setattr(buttons, "press", die)
    excel.add_workbook()
    excel.application.vba_set("Calculation", calculation)
    before = state(excel)
    (message,) = excel.press("refresh")
    assert "Python did not answer" in message
    assert state(excel) == before


def test_neither_an_alert_nor_esc_can_interrupt_python(excel, monkeypatch):
    monkeypatch.setattr(buttons, "press", lambda _, app, *rest: Outcome(f"{app.display_alerts} {excel.cancel_key}"))
    excel.add_workbook()
    assert excel.press("refresh") == ["False 0"]


@pytest.mark.parametrize(
    ("button", "failed", "times"), [("refresh", False, 1), ("refresh", True, 0), ("split", False, 0)]
)
def test_pivot_tables_on_cells_follow_a_refresh_with_the_settings_restored(excel, monkeypatch, button, failed, times):
    monkeypatch.setattr(buttons, "press", lambda *arguments: Outcome("", failed))
    book, seen = excel.add_workbook(), []
    book.pivot_caches = [PivotCache(kind, lambda: seen.append(state(excel))) for kind in (FROM_OUTSIDE, FROM_CELLS)]
    excel.press(button)
    assert seen == [state(excel)] * times


def test_a_function_starts_python_once_and_again_if_it_was_ended(excel):
    excel.add_workbook()
    servers = []
    excel.link.start = lambda command: servers.append(Server(excel.calls)) or servers[-1]
    assert [excel.call("DS_WD", 1.0, 2.0) for _ in range(3)] == [0.5] * 3
    assert len(servers) == 1
    servers[0].ended = True
    assert excel.call("DS_WD", 1.0, 4.0) == 0.75
    assert len(servers) == 2


@pytest.mark.parametrize("workbooks", [0, 1])
def test_the_function_wizard_gets_its_help_when_the_ribbon_loads(excel, workbooks):
    for _ in range(workbooks):
        excel.add_workbook()
    excel.run("DemandsheetLoaded", NOTHING)
    assert excel.is_addin
    assert excel.described == {
        f"'demandsheet.xlam'!{each.name}": (each.summary, tuple(argument.meaning for argument in each.arguments))
        for each in descriptions()
    }

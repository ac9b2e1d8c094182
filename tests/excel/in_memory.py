"""The whole chain in one process: the built VBA in the emulator, and the package behind the in-memory engine."""

from collections import Counter
from importlib import import_module

import xlwings as xw
from pyopenvba.exceptions import VBARuntimeError
from pyopenvba.interpreter import VBAObject, member

from demandsheet.excel.installation import ADDIN
from tests.excel.automation import Dispatch, to_python, to_vba, windows_engine
from tests.excel.emulator import Emulator, Link


class Server(VBAObject):
    """The three methods of xlwings' COM server that the add-in uses."""

    def __init__(self, calls):
        self.calls, self.ended = calls, False

    @member(kind="method")
    def Module(self, name):
        return name

    @member(kind="method")
    def SetAttr(self, module, name, value):
        assert module == "xlwings._xlwindows"
        setattr(windows_engine(), name, to_python(value, lambda target: Dispatch(target, self.calls)))

    @member(kind="method")
    def CallUDF(self, module, function, arguments):
        if self.ended:
            raise VBARuntimeError(462, "The remote server machine does not exist")
        rows = getattr(import_module(module), function)(*to_python(arguments, None))
        return to_vba(rows[0] if len(rows) == 1 else rows, _refuse)


def _refuse(value):
    raise AssertionError(f"COM cannot send a {type(value)}")


class InMemoryExcel(Emulator):
    def __init__(self, home, addin=ADDIN, mac=False):
        self.calls = Counter()
        self.link = Link(home, lambda command: Server(self.calls))
        super().__init__(self.link, addin, mac)
        self.app = xw.App(impl=windows_engine().App(xl=Dispatch(self.application, self.calls)))

    @property
    def book(self):
        return self.app.books.active

    def new_sheet(self, rows, corner="A1"):
        """A new workbook that holds `rows` as if they were typed, and has them selected."""
        self.add_workbook()
        block = self.book.sheets[0].range(corner).resize(len(rows), len(rows[0]))
        block.value = rows
        block.api.Select()
        return block

"""Runs on a Windows Python: the built VBA in the emulator, the real xlwings DLL and COM server, and the real package.

Usage: python -m tests.excel.over_com SALES.json RESULT.json. The emulator's objects are served to Python over COM.
"""

import ctypes
import json
import sys
from importlib.metadata import version
from pathlib import Path

import pythoncom
import winerror
from pyopenvba.exceptions import VBARuntimeError
from pyopenvba.interpreter import VBAObject
from win32com.server.exception import COMException
from win32com.server.policy import DynamicPolicy
from win32com.server.util import unwrap, wrap

from demandsheet.excel import installation
from tests.excel.automation import assign, invoke, is_method, to_python, to_vba
from tests.excel.emulator import Emulator, Link

# Excel's type library lets pywin32 pass arguments by name. The emulator has none, so they travel as "Name:=", value.
NAMED_ARGUMENTS = """
import types
from win32com.client.dynamic import CDispatch
def with_names(self, name, find=CDispatch.__getattr__):
    found = find(self, name)
    if not isinstance(found, types.MethodType):
        return found
    return lambda *given, **named: found(*given, *(part for key in named for part in (key + ":=", named[key])))
CDispatch.__getattr__ = with_names
"""


class Policy(DynamicPolicy):
    """xlwings asks a workbook for its type's name. That of IDispatch itself will do."""

    def _GetTypeInfoCount_(self):
        return int(self._obj_.target.vba_type_name == "Workbook")

    def _GetTypeInfo_(self, index, locale):
        if not self._GetTypeInfoCount_():
            raise COMException(scode=winerror.E_NOTIMPL)
        return 0, pythoncom.LoadTypeLib("stdole2.tlb").GetTypeInfoOfGuid(pythoncom.IID_IDispatch)


class Served:
    """One of the emulator's objects, as a COM object."""

    def __init__(self, target):
        self.target = target

    def _dynamic_(self, name, locale, flags, arguments):
        arguments, named = [to_vba(argument, _target) for argument in arguments], {}
        while len(arguments) > 1 and isinstance(arguments[-2], str) and arguments[-2].endswith(":="):
            *arguments, key, value = arguments
            named[key.removesuffix(":=")] = value
        if name == "_NewEnum":
            return wrap(Enumerator(self.target), pythoncom.IID_IEnumVARIANT)
        if flags == pythoncom.DISPATCH_PROPERTYGET and not arguments and is_method(self.target, name):
            raise COMException(scode=winerror.DISP_E_BADPARAMCOUNT)  # which tells pywin32 that it is a method
        try:
            if flags & pythoncom.DISPATCH_PROPERTYPUT:
                return assign(self.target, name, arguments[-1])
            result = invoke(self.target, "" if name == "_value_" else name, arguments, named)
            return (to_python(result, _served),)  # further members would be taken for output arguments
        except VBARuntimeError as fault:
            raise COMException(str(fault), winerror.E_FAIL) from fault


class Enumerator:
    _public_methods_ = ("Next", "Reset")
    _com_interfaces_ = (pythoncom.IID_IEnumVARIANT,)

    def __init__(self, collection):
        self.collection = collection
        self.Reset()

    def Reset(self):
        self.items = list(self.collection.vba_iterate())

    def Next(self, count):
        taken, self.items = self.items[:count], self.items[count:]
        return [_served(item) for item in taken]


def _served(target):
    return wrap(Served(target), usePolicy=Policy)


def _target(dispatch):
    return unwrap(dispatch).target


class Remote(VBAObject):
    """A COM object, as the emulator's VBA sees it."""

    def __init__(self, dispatch):
        self.dispatch = dispatch

    def vba_get(self, name, args=(), named=None):
        sent = [to_python(each, lambda it: it.dispatch if isinstance(it, Remote) else _served(it)) for each in args]
        try:
            answer = self.dispatch.Invoke(self.dispatch.GetIDsOfNames(name), 0, pythoncom.DISPATCH_METHOD, True, *sent)
        except pythoncom.com_error as fault:
            raise VBARuntimeError(440, str(fault)) from fault
        return to_vba(answer, Remote)


def activate(command, mode=1):
    """What the VBA's one call into the DLL does. Mode -1 ends the server."""
    name = f"xlwings64-{version('xlwings')}.dll"
    library = next(folder / name for folder in Path(sys.executable).parents[:2] if (folder / name).is_file())
    variant = (ctypes.c_uint64 * 3)()
    if ctypes.WinDLL(str(library)).XLPyDLLActivateAuto(variant, command.encode("mbcs"), mode):
        raise VBARuntimeError(1000, ctypes.wstring_at(variant[1]))
    return variant[1]


def start_server(command):
    server = Remote(pythoncom.ObjectFromAddress(activate(command), pythoncom.IID_IDispatch))
    server.vba_get("Exec", [NAMED_ARGUMENTS, server.vba_get("Dict")])
    return server


def main(sales_file, result_file):
    installation.install()
    link = Link(Path.home(), start_server)
    excel = Emulator(link)
    excel.add_workbook()
    rows = json.loads(sales_file.read_text())
    block = excel.range("A1").vba_get("Resize", [len(rows), len(rows[0])])
    block.vba_set("Value", to_vba(rows, None))
    block.vba_get("Select")
    try:
        result = {"function": excel.call("DS_FORECAST", block, 3.0)}
        result["fault"] = excel.call("DS_FORECAST", block, -1.0, cell="Z9").number
        result["why"] = excel.call("DS_WHY", excel.range("Z9"))
        scores = excel.call("DS_WD", to_vba([[1.0, 1.0], [1.0, 1.0]], None), to_vba([[2.0, 2.0], [0.0, 0.0]], None))
        result["scores"] = [scores[0][0], scores[1][0].number]
        result["messages"] = excel.press("forecast_selection")
        result["sheet"] = to_python(excel.range("A1").vba_get("CurrentRegion").vba_get("Value"), None)
        result["refusal"] = excel.press("refresh")
    finally:
        activate(link.commands[0], mode=-1)
    result_file.write_text(json.dumps(result, default=str))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

"""An in-memory xlwings engine: xlwings' own Windows code, talking to pyOpenVBA's model of Excel in place of COM."""

import atexit
import ctypes
import datetime
import sys
from collections import Counter
from decimal import Decimal
from functools import cache
from importlib import import_module
from unittest.mock import MagicMock, patch

import xlwings
from pyopenvba.exceptions import VBARuntimeError
from pyopenvba.interpreter import VBAObject
from pyopenvba.interpreter._values import (
    EMPTY,
    MISSING,
    NOTHING,
    NULL,
    VBAArray,
    VBADate,
    VBAErrorValue,
    VBAInt,
)

ERROR_BASE = -2146828288
NEEDS_ARGUMENTS = {"Range", "Item", "End"}


class ComError(Exception):
    hresult = -2147352567

    @property
    def excepinfo(self):
        return 0, "Microsoft Excel", str(self), None, 0, -2146827284


def to_python(value, wrap):
    """A VBA value as pywin32 delivers it."""
    if value is EMPTY or value is NOTHING or value is NULL:
        return None
    if isinstance(value, VBAArray):
        items = [to_python(item, wrap) for item in value.items]
        height = value.bounds[0][1] - value.bounds[0][0] + 1
        return tuple(items) if value.dimensions == 1 else tuple(tuple(items[row::height]) for row in range(height))
    if isinstance(value, VBAObject):
        return wrap(value)
    if isinstance(value, VBADate):
        return value.to_datetime().replace(tzinfo=datetime.UTC)
    if isinstance(value, VBAErrorValue):
        return ERROR_BASE + value.number
    if isinstance(value, Decimal):
        return Decimal(value)
    return int(value) if isinstance(value, VBAInt) else value


def to_vba(value, unwrap):
    """A Python value as pywin32 sends it. Like COM, it takes no NumPy scalars."""
    if value is None:
        return EMPTY
    if isinstance(value, list | tuple):
        if value and isinstance(value[0], list | tuple):
            items = [to_vba(cell, unwrap) for column in zip(*value, strict=True) for cell in column]
            return VBAArray([(0, len(value) - 1), (0, len(value[0]) - 1)], items=items)
        return VBAArray([(0, len(value) - 1)], items=[to_vba(item, unwrap) for item in value])
    if isinstance(value, datetime.datetime):
        return VBADate.from_datetime(value.replace(tzinfo=None))
    if type(value) is int:
        return VBAInt(value, "Long")
    return value if type(value) in (float, str, bool) else unwrap(value)


def is_method(target, name):
    member = target.vba_member(name)
    return member is not None and (member.kind == "method" or (name in NEEDS_ARGUMENTS and bool(member.parameters)))


def invoke(target, name, arguments, named):
    """`name` is empty for the object itself called, as in Cells(1, 2). None is an argument that is left out."""
    arguments = [MISSING if argument is EMPTY else argument for argument in arguments]
    while arguments and arguments[-1] is MISSING:
        arguments.pop()
    named = {key: value for key, value in named.items() if value is not EMPTY}
    return target.vba_get(name.removeprefix("Get") or "Item", arguments, named)


def assign(target, name, value):
    """The emulator takes an array of formulas only through the older property."""
    target.vba_set("Formula" if name == "Formula2" and isinstance(value, VBAArray) else name, value)


class Dispatch:
    """One of the emulator's objects, looking as Excel's do through pywin32. `calls` counts the round trips."""

    def __init__(self, target, calls: Counter):
        vars(self).update(target=target, calls=calls)

    def __getattr__(self, name):
        if name == "GetAddress" or is_method(self.target, name):
            return lambda *arguments, **named: self._invoke(name, arguments, named)
        return self._invoke(name, (), {})

    def __call__(self, *arguments):
        return self._invoke("", arguments, {})

    def __setattr__(self, name, value):
        self.calls[f"{name}="] += 1
        try:
            assign(self.target, name, to_vba(value, _unwrap))
        except VBARuntimeError as fault:
            raise ComError(str(fault)) from fault

    def __iter__(self):
        for item in list(self.target.vba_iterate()):
            self.calls["Next"] += 1
            yield Dispatch(item, self.calls)

    def _invoke(self, name, arguments, named):
        self.calls[name] += 1
        sent = [to_vba(argument, _unwrap) for argument in arguments]
        try:
            result = invoke(self.target, name, sent, {key: to_vba(value, _unwrap) for key, value in named.items()})
        except VBARuntimeError as fault:
            raise ComError(str(fault)) from fault
        return to_python(result, lambda target: Dispatch(target, self.calls))


def _unwrap(value):
    assert isinstance(value, Dispatch), f"COM cannot send a {type(value)}"
    return value.target


@cache
def windows_engine():
    """xlwings' Windows module, loaded over stand-ins for pywin32."""
    names = "pythoncom pywintypes win32api win32con win32gui win32process win32timezone win32com win32com.client"
    modules = {name: MagicMock() for name in names.split()}
    modules["pywintypes"].configure_mock(TimeType=datetime.datetime, com_error=ComError, error=ComError)
    modules["win32timezone"].TimeZoneInfo.utc = lambda: datetime.UTC
    modules["win32process"].GetWindowThreadProcessId = lambda window: (0, 1)
    windows_only = {name: MagicMock() for name in ("oledll", "windll", "PyDLL")}
    modules["pythoncom"].__file__ = ""
    for loaded in ("numpy", "pandas"):  # first, so that restoring sys.modules does not drop them
        import_module(loaded)
    with patch.dict(sys.modules, modules), patch.multiple(ctypes, create=True, **windows_only):
        sys.modules.pop("xlwings._xlwindows", None)
        engine = import_module("xlwings._xlwindows")
    atexit.unregister(engine.cleanup)
    engine.is_hwnd_xl_app = lambda window: False
    xlwings._xlwindows = engine
    return engine

"""The built add-in, loaded into pyOpenVBA's emulator, with the few members of Excel that the emulator lacks."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from pyopenvba import ExcelFile
from pyopenvba.apps.excel import ExcelApplication
from pyopenvba.apps.excel._io import save_workbook
from pyopenvba.apps.excel._model import Workbook, Worksheet
from pyopenvba.apps.excel._tables import ListObject
from pyopenvba.exceptions import VBARuntimeError
from pyopenvba.interpreter import VBAObject, member
from pyopenvba.interpreter._objects import MemberSpec, setter
from pyopenvba.interpreter._preprocess import strip_directives
from pyopenvba.interpreter._values import NOTHING, VBAArray, VBAErrorValue, VBAInt
from pyopenvba.vba import VBAModuleKind

from demandsheet.excel.installation import ADDIN
from tests.excel.automation import to_python

ENGLISH = {3: ".", 4: ",", 19: "y", 20: "m", 21: "d", 26: "General"}  # of Application.International


class Control(VBAObject):
    """What the ribbon hands to a callback."""

    vba_type_name = "IRibbonControl"

    def __init__(self, name):
        self.name = name

    @member
    def Id(self):
        return self.name


class Shell(VBAObject):
    @member(kind="method")
    def ExpandEnvironmentStrings(self, text):
        return text


class AutoCorrect(VBAObject):
    @member
    def AutoFillFormulasInLists(self):
        return True

    @setter("AutoFillFormulasInLists")
    def _ignore(self, value):
        pass


class TableFilter(VBAObject):
    def __init__(self, table):
        self.table = table

    @member
    def FilterMode(self):
        return self.table.vba_get("Parent").vba_get("FilterMode")


class Tab(VBAObject):
    def __init__(self, sheet):
        self.sheet = sheet

    @member
    def Color(self):
        return self.sheet.tab_colour

    @setter("Color")
    def _set(self, value):
        self.sheet.tab_colour = value


class PivotCache(VBAObject):
    vba_type_name = "PivotCache"

    def __init__(self, source_type, on_refresh):
        self.source_type, self.on_refresh = source_type, on_refresh

    @member
    def SourceType(self):
        return VBAInt(self.source_type, "Long")

    @member(kind="method")
    def Refresh(self):
        self.on_refresh()


class PivotCaches(VBAObject):
    def __init__(self, book):
        self.book = book

    def vba_iterate(self):
        return iter(getattr(self.book, "pivot_caches", ()))


def _save_copy(book, Filename):
    """Excel keeps the workbook's format whatever the name, where the emulator goes by the ending."""
    with TemporaryDirectory() as folder:
        save_workbook(book, Path(folder, "copy.xlsx"))
        shutil.copyfile(Path(folder, "copy.xlsx"), Filename)


ListObject.vba_add_member(MemberSpec("AutoFilter", "property", TableFilter))
Worksheet.vba_add_member(MemberSpec("Tab", "property", Tab))
Workbook.vba_add_member(MemberSpec("PivotCaches", "property", PivotCaches))
Workbook.vba_add_member(MemberSpec("HasVBProject", "property", lambda _: False))
Workbook.vba_add_member(MemberSpec("SaveCopyAs", "method", _save_copy, parameters=("Filename",)))


def vba_sources(path):
    """By name: the module's kind and its code."""
    with ExcelFile(path) as file:
        return {
            module.name: ("standard" if module.kind is VBAModuleKind.standard else "class", module.source)
            for module in file.vba_project().modules
        }


class Emulator(ExcelApplication):
    """Excel with the add-in loaded. `link` stands for what only Windows can do: files, and the DLL."""

    def __init__(self, link, addin=ADDIN, mac=False):
        super().__init__()
        self.caller, self.chosen_files, self.international = VBAErrorValue(2023), False, dict(ENGLISH)
        self.described, self.is_addin, self.cancel_key = {}, True, None
        self.protected_window = NOTHING
        self.addin = self.application._this_workbook = self.open_workbook(addin)
        self.application.workbooks_.books.remove(self.addin)  # an add-in is not among the workbooks
        self.application.active_book = None
        self._extend(link)
        for name, (kind, source) in vba_sources(addin).items():
            code = strip_directives(source, constants={"Mac": mac})
            if name == "Xlwings":
                code = _replace_body(code, "XLPy", "Set XLPy = Application.Link.Activate(XLPyCommand)")
                code = _replace_body(code, "FileExists", "FileExists = Application.Link.Exists(FileSpec)")
                setting = "sValue = Application.Link.Setting(sFile, sName): GetConfigFromFile = sValue <> vbNullString"
                code = _replace_body(code, "GetConfigFromFile", setting)
            if not name.startswith(("Sheet", "ThisWorkbook")):
                self.add_module(code, name=name, kind=kind)
        self.add_module(_OPERATING_SYSTEM, name="OperatingSystem")
        self.interpreter.create_com = lambda name: {"WScript.Shell": Shell}[name]()

    def press(self, button):
        """Click a ribbon button, and give the messages that it showed."""
        self.dialogs.clear()
        self.run("DemandsheetRibbon", Control(button))
        return [text for _, text, *_ in self.dialogs]

    def choose_files(self, *paths):
        self.chosen_files = VBAArray([(1, len(paths))], items=[str(path) for path in paths])

    def range(self, address, sheet=None):
        return (self.workbook.sheet_named(sheet) if sheet else self.workbook.active_sheet).vba_get("Range", [address])

    def call(self, name, *arguments, cell="Z1"):
        """A worksheet function's VBA, as if called from `cell`. Error values come back as their VBA objects."""
        self.caller = self.range(cell)
        result = self.interpreter.run(name, list(arguments))
        if not isinstance(result, VBAArray):
            return result
        height = result.bounds[0][1] + 1
        return [result.items[row::height] for row in range(height)]

    def _extend(self, link):
        def describe(_, Macro, Description, Category, ArgumentDescriptions):
            if self.application.active_book is None and self.is_addin:
                raise VBARuntimeError(1004, "Cannot edit a macro on a hidden workbook.")
            self.described[Macro] = (Description, to_python(ArgumentDescriptions, None))

        members = [
            MemberSpec("Link", "property", lambda _: link),
            MemberSpec("AutoCorrect", "property", lambda _: AutoCorrect()),
            MemberSpec("EnableCancelKey", "property", setter=lambda _, value: setattr(self, "cancel_key", value)),
            MemberSpec("ActiveProtectedViewWindow", "property", lambda _: self.protected_window),
            MemberSpec("Hwnd", "property", lambda _: VBAInt(0, "Long")),
            MemberSpec("Caller", "property", lambda _: self.caller),
            MemberSpec("OperatingSystem", "property", lambda _: "pyOpenVBA"),
            MemberSpec("GetOpenFilename", "method", lambda _, *arguments: self.chosen_files, varargs=True),
            MemberSpec(
                "International",
                "property",
                lambda _: VBAArray([(1, 45)], items=[self.international.get(index, "") for index in range(1, 46)]),
            ),
            MemberSpec(
                "MacroOptions",
                "method",
                describe,
                parameters=("Macro", "Description", "Category", "ArgumentDescriptions"),
            ),
        ]
        added = {spec.name.lower(): spec for spec in members}
        self.application._vba_members = self.application._vba_members | added
        hiding = MemberSpec("IsAddin", "property", setter=lambda _, value: setattr(self, "is_addin", value))
        self.addin._vba_members = self.addin._vba_members | {"isaddin": hiding}


class Link(VBAObject):
    """The files under `home`, and `start`, which is given the command line and returns the COM server."""

    def __init__(self, home, start):
        self.home, self.start, self.commands, self.scripts = home, start, [], []

    @member
    def Home(self):
        return str(self.home)

    @member(kind="method")
    def Exists(self, path):
        return _local(path).is_file()

    @member(kind="method")
    def Setting(self, path, key):
        lines = re.findall(r'"(.*)","(.*)"\r\n', _local(path).read_bytes().decode())
        return dict(lines).get(key, "")

    @member(kind="method")
    def Activate(self, command):
        self.commands.append(command)
        return self.start(command)

    @member(kind="method")
    def Script(self, file, handler, argument):
        self.scripts.append((file, handler, argument))
        return ""


_OPERATING_SYSTEM = """
Function Environ(name)
    If name = "USERPROFILE" Then Environ = Application.Link.Home
End Function
Function AppleScriptTask(file, handler, argument)
    AppleScriptTask = Application.Link.Script(file, handler, argument)
End Function
"""


def _local(path):
    return Path(path.replace("\\", "/"))


def _replace_body(code, function, body):
    pattern = rf"(?ms)(^Function {function}\([^\n]*\n).*?(^End Function)"
    code, found = re.subn(pattern, rf"\1{body}\n\2", code)
    assert found == 1
    return code

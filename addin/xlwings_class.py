"""The part of xlwings' VBA that starts Python on Windows, patched so that no workbook can choose what runs.

Only the procedures in `KEPT` are taken. That leaves out `RunPython` with its search for sheets of code, and every
command line that holds a workbook's name. They become a class, which neither a cell nor a shape can call.
"""

import re
from importlib.metadata import distribution
from typing import NamedTuple

KEPT = (
    "XLPy",
    "XLPyCommand",
    "XLPyLoadDLL",
    "GetConfig",
    "GetConfigFilePath",
    "GetConfigFromFile",
    "ExpandEnvironmentStrings",
    "WScript",
    "FileExists",
    "FileExistsOnWindows",
    "FileOrFolderExistsOnMac",
    "GetMacDir",
    "ParentFolder",
)


class Patch(NamedTuple):
    purpose: str
    pattern: str
    replacement: str
    matches: int = 1


# No shell, no import path, and -I, which keeps the current folder and PYTHONPATH out of the search for modules.
# xlwings' own `prepare_sys_path` is left out because it puts the current folder first even when given no paths.
COMMAND = """\
    XLPyCommand = Chr(34) & GetConfig("INTERPRETER_WIN") & Chr(34) & _
        " -I -c ""import xlwings; xlwings.serve('$(CLSID)')\"\"\"
"""

PATCHES = (
    Patch("Read settings from the user's own file only", r"^    ' Sheet\n.*?(?=^    ' User Config)", ""),
    Patch("Start the recorded Python alone", r"(?<=^Function XLPyCommand\(\)\n).*?(?=^End Function)", COMMAND),
    Patch("Name the settings file", r'"myaddin"', '"demandsheet"'),
    Patch("Become a class", r'^Attribute VB_Name = "xlwings"\n#Const App[^\n]*', 'Attribute VB_Name = "Xlwings"'),
    Patch("A class has no public constants", r"^Public Const", "Private Const", 2),
    Patch("A class has no public declarations", r"^( +)Declare", r"\1Private Declare", 5),
    Patch("Drop the unused way to a shell", r"^ +#If Mac Then\n[^\n]*libc\.dylib[^\n]*\n +#End If\n", "", 2),
)


def xlwings_class() -> str:
    stock = distribution("xlwings").locate_file("xlwings/xlwings_custom_addin.bas").read_text(encoding="ascii")
    declarations = stock[: stock.index("Public Function RunPython")]
    source = declarations + "\n".join(_procedure(stock, name) for name in KEPT)
    for patch in PATCHES:
        source, found = re.subn(patch.pattern, patch.replacement, source, flags=re.MULTILINE | re.DOTALL)
        if found != patch.matches:
            raise ValueError(f"{patch.purpose}: {found} matches, not {patch.matches}. Has xlwings changed?")
    return source


def _procedure(source: str, name: str) -> str:
    pattern = rf"^(?:Private )?(Function|Sub) {name}\(.*?^End \1\n"
    (found,) = re.finditer(pattern, source, flags=re.MULTILINE | re.DOTALL)
    return found.group()


def licence_notice() -> str:
    preface = "demandsheet.xlam and demandsheet.xltm hold a changed part of xlwings' VBA, under this licence.\n\n"
    return preface + (distribution("xlwings").read_text("licenses/LICENSE.txt") or "")

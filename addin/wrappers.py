"""The worksheet functions' VBA and their reference page, both from the Python signatures and docstrings."""

import inspect
from typing import NamedTuple, get_args

from demandsheet.excel.functions import FUNCTIONS

WIZARD_CHARACTERS = 255


class Argument(NamedTuple):
    name: str
    meaning: str
    optional: bool


class Description(NamedTuple):
    name: str
    summary: str
    detail: str
    arguments: list[Argument]

    @property
    def usage(self) -> str:
        names = (f"[{argument.name}]" if argument.optional else argument.name for argument in self.arguments)
        return f"{self.name}({', '.join(names)})"


# The one function that VBA answers alone, since it must also explain why Python did not start.
WHY = Description(
    "DS_WHY",
    "Why a DS_ function gave an error, or what it assumed, set aside or repaired.",
    "",
    [Argument("cell", "The cell that holds the formula.", optional=False)],
)


def descriptions() -> list[Description]:
    described = []
    for name, function in FUNCTIONS.items():
        summary, _, detail = (inspect.getdoc(function) or "").partition("\n\n")
        arguments = [
            Argument(each.name, get_args(each.annotation)[1], each.default is not each.empty)
            for each in inspect.signature(function).parameters.values()
        ]
        described.append(Description(name, " ".join(summary.split()), " ".join(detail.split()), arguments))
    return [*described, WHY]


def functions_module() -> str:
    described = descriptions()
    wrappers = "\n".join(_wrapper(function) for function in described if function is not WHY)
    registrations = "\n".join(map(_registration, described))
    return f"""\
Attribute VB_Name = "Functions"
' Generated from demandsheet.excel.functions.
Option Explicit

Private python As Bridge

{wrappers}
Public Function DS_WHY(cell As Range) As String
    If python Is Nothing Then Set python = New Bridge
    DS_WHY = python.Why(cell)
End Function

Public Sub DescribeFunctions()
#If Mac = 0 Then
{registrations}
#End If
End Sub
"""


def _wrapper(function: Description) -> str:
    declared = ", ".join(f"{'Optional ' * each.optional}{each.name} As Variant" for each in function.arguments)
    passed = ", ".join(each.name for each in function.arguments)
    return f"""\
Public Function {function.name}({declared}) As Variant
    If python Is Nothing Then Set python = New Bridge
    {function.name} = python.Calculate("{function.name}", Array({passed}))
End Function
"""


def _registration(function: Description) -> str:
    meanings = ", _\n        ".join(_literal(argument.meaning) for argument in function.arguments)
    return f"""\
    Application.MacroOptions Macro:="'" & ThisWorkbook.Name & "'!{function.name}", Category:="demandsheet", _
        Description:={_literal(function.summary)}, _
        ArgumentDescriptions:=Array({meanings})"""


def _literal(text: str) -> str:
    if len(text) > WIZARD_CHARACTERS:
        raise ValueError(f"Too long for the Function Wizard: {text}")
    return '"' + text.replace('"', '""') + '"'


def reference_page(introduction: str) -> str:
    sections = [introduction]
    for function in descriptions():
        rows = "".join(f"| `{argument.name}` | {argument.meaning} |\n" for argument in function.arguments)
        about = f"{function.summary} {function.detail}".strip()
        sections.append(
            f"## {function.name}\n\n`={function.usage}`\n\n{about}\n\n| argument | meaning |\n|---|---|\n{rows}"
        )
    return "\n".join(sections)

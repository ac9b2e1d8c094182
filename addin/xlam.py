"""The add-in, from the sources in this folder."""

from pathlib import Path
from typing import NamedTuple

from lxml import etree

from addin.container import add_macros, repackaged
from addin.wrappers import functions_module
from addin.xlwings_class import xlwings_class
from demandsheet.workbook.report import Report


class Button(NamedTuple):
    name: str
    label: str
    meaning: str


def source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="ascii")


def ribbon_buttons() -> list[Button]:
    buttons = etree.fromstring(source("ribbon.xml").encode()).iter("{*}button")
    return [Button(button.get("id"), button.get("label"), button.get("supertip")) for button in buttons]


def bridge_sources() -> dict[str, str]:
    return {"Bridge.cls": source("Bridge.cls"), "Xlwings.cls": xlwings_class()}


def build_addin() -> bytes:
    report = Report("demandsheet")
    report.book.add_worksheet()
    add_macros(
        report.book, bridge_sources() | {"Ribbon.bas": source("Ribbon.bas"), "Functions.bas": functions_module()}
    )
    return repackaged(report.finish(), "addin", source("ribbon.xml").encode())

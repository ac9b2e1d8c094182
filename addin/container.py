"""From VBA as text to the macro-enabled file formats, the same bytes every time."""

import zipfile
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from pyopenvba import ExcelFile
from pyopenvba.vba import VBAModuleKind
from xlsxwriter import Workbook

WORKBOOK_TYPE = b"application/vnd.ms-excel.sheet.macroEnabled.main+xml"
RIBBON_PART = "customUI/customUI14.xml"
RIBBON_LINK = "http://schemas.microsoft.com/office/2007/relationships/ui/extensibility"


def add_macros(book: Workbook, sources: Mapping[str, str]) -> None:
    """`sources` are by file name: NAME.bas for a module, NAME.cls for a class."""
    with TemporaryDirectory() as folder:
        seed = Path(folder, "seed.xlsm")
        with ExcelFile.create_new(seed) as file:
            project = file.vba_project()
            project.delete_module("Module1")
            for file_name, source in sources.items():
                name, ending = file_name.split(".")
                # The code page is 1252, in which other characters would silently turn into question marks.
                code = source.replace("\n", "\r\n").encode("ascii").decode()
                if ending == "cls":  # pyOpenVBA writes the header that a class needs
                    project.add_module(
                        name, code.removeprefix(f'Attribute VB_Name = "{name}"\r\n'), kind=VBAModuleKind.other
                    )
                else:
                    project.add_module(name, code)
            file.save()
        with ExcelFile(seed) as saved:  # only a saved file gives the final bytes
            book.add_vba_project(BytesIO(saved.vba_project_bytes()), is_stream=True)
    book.set_vba_name("ThisWorkbook")
    for number, sheet in enumerate(book.worksheets(), 1):
        sheet.set_vba_name(f"Sheet{number}")


def repackaged(workbook: bytes, kind: str, ribbon: bytes = b"") -> bytes:
    """A macro-enabled workbook as an `addin` or a `template`."""
    parts = parts_of(workbook)
    parts["[Content_Types].xml"] = _replaced(
        parts["[Content_Types].xml"], WORKBOOK_TYPE, WORKBOOK_TYPE.replace(b".sheet.", f".{kind}.".encode())
    )
    if ribbon:
        link = f'<Relationship Id="ribbon" Type="{RIBBON_LINK}" Target="{RIBBON_PART}"/></Relationships>'
        parts["_rels/.rels"] = _replaced(parts["_rels/.rels"], b"</Relationships>", link.encode())
        parts[RIBBON_PART] = ribbon
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(parts):
            entry = zipfile.ZipInfo(name)  # dated 1980
            entry.create_system = 0
            archive.writestr(entry, parts[name], zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def parts_of(package: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(BytesIO(package)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _replaced(xml: bytes, old: bytes, new: bytes) -> bytes:
    if xml.count(old) != 1:
        raise ValueError(f"Expected {old!r} once in {xml!r}")
    return xml.replace(old, new)

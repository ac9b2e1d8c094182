"""The rules of the .xlsx format that Excel enforces and LibreOffice lets pass. Shares no code with the writer."""

import math
import posixpath
import re
import zipfile

from lxml import etree
from openpyxl.utils import range_boundaries
from openpyxl.utils.cell import coordinate_to_tuple

# The schema's sequences (ECMA-376 part 1, sml.xsd).
ORDER = {
    "worksheet": """sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection
        protectedRanges scenarios autoFilter sortState dataConsolidate customSheetViews mergeCells phoneticPr
        conditionalFormatting dataValidations hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks
        colBreaks customProperties cellWatches ignoredErrors smartTags drawing legacyDrawing legacyDrawingHF drawingHF
        picture oleObjects controls webPublishItems tableParts extLst""",
    "workbook": """fileVersion fileSharing workbookPr workbookProtection bookViews sheets functionGroups
        externalReferences definedNames calcPr oleSize customWorkbookViews pivotCaches smartTagPr smartTagTypes
        webPublishing fileRecoveryPr webPublishObjects extLst""",
    "styleSheet": "numFmts fonts fills borders cellStyleXfs cellXfs cellStyles dxfs tableStyles colors extLst",
    "table": "autoFilter sortState tableColumns tableStyleInfo extLst",
    "c": "f v is extLst",
}
MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
LINK = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


def check_workbook(path):
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        names = archive.namelist()
        assert len({name.lower() for name in names}) == len(names), "a part occurs twice"
        # Parsing also refuses the characters that XML forbids.
        trees = {name: etree.fromstring(archive.read(name)) for name in names if name.endswith((".xml", ".rels"))}
    check_package(names, trees)
    workbook, styles = trees["xl/workbook.xml"], trees["xl/styles.xml"]
    check_order(workbook)
    check_styles(styles)
    strings = [text_of(each) for each in trees.get("xl/sharedStrings.xml", ())]
    sheets, tables = {}, {}
    for sheet in workbook.find(f"{MAIN}sheets"):
        part = links(trees, "xl/workbook.xml")[sheet.get(LINK)]
        sheets[sheet.get("sheetId")] = cells = check_sheet(trees[part], len(styles.find(f"{MAIN}cellXfs")), strings)
        for table in trees[part].iter(f"{MAIN}tablePart"):
            root = trees[links(trees, part)[table.get(LINK)]]
            assert root.get("displayName").lower() not in tables, "two tables have one name"
            tables[root.get("displayName").lower()] = check_table(root, cells, strings)
    check_chain(trees.get("xl/calcChain.xml", ()), sheets)
    for tree in trees.values():
        for formula in tree.iter(f"{MAIN}f", f"{MAIN}definedName", f"{MAIN}calculatedColumnFormula"):
            check_table_references(formula.text or "", tables)


def links(trees, part):
    folder, name = posixpath.split(part)
    inside = [link for link in trees.get(posixpath.join(folder, "_rels", f"{name}.rels"), ()) if not external(link)]
    return {link.get("Id"): posixpath.normpath(posixpath.join("/", folder, link.get("Target")))[1:] for link in inside}


def external(link):
    return link.get("TargetMode") == "External" or link.get("Type").endswith("/hyperlink")


def check_package(names, trees):
    types = trees["[Content_Types].xml"]
    overridden = {each.get("PartName")[1:] for each in types if each.get("PartName")}
    endings = {each.get("Extension") for each in types}
    assert overridden <= set(names), f"content types for absent parts: {overridden - set(names)}"
    for name in ["", *names]:
        assert not name or name in overridden or name.rpartition(".")[2] in endings, f"{name} has no content type"
        assert set(links(trees, name).values()) <= set(names), f"{name} refers to an absent part"


def check_order(element):
    order = ORDER[etree.QName(element).localname].split()
    positions = [order.index(etree.QName(child).localname) for child in element if child.tag.startswith(MAIN)]
    assert positions == sorted(positions), f"children of {element.tag} are out of order"


def check_styles(styles):
    check_order(styles)
    for group in styles:
        assert group.get("count", str(len(group))) == str(len(group)), f"wrong count on {group.tag}"
    custom = [int(each.get("numFmtId")) for each in styles.iterfind(f"{MAIN}numFmts/{MAIN}numFmt")]
    assert len(set(custom)) == len(custom)
    for cell_format in styles.find(f"{MAIN}cellXfs"):
        for kind in "font", "fill", "border":
            assert int(cell_format.get(f"{kind}Id", 0)) < len(styles.find(f"{MAIN}{kind}s"))
        assert int(cell_format.get("numFmtId", 0)) in (*range(164), *custom)


def unescaped(text):
    return re.sub(r"_x([0-9A-Fa-f]{4})_", lambda found: chr(int(found[1], 16)), text)


def text_of(element):
    return unescaped("".join(each.text or "" for each in element.iter(f"{MAIN}t")))


def check_sheet(sheet, formats, strings):
    """Returns its cells by row and column, from 1."""
    check_order(sheet)
    spanned = [at for span in sheet.iter(f"{MAIN}col") for at in range(int(span.get("min")), int(span.get("max")) + 1)]
    assert spanned == sorted(set(spanned)), "columns overlap"
    cells, number = {}, 0
    for row in sheet.find(f"{MAIN}sheetData"):
        assert row.tag == f"{MAIN}row"
        previous, number = number, int(row.get("r", number + 1))
        assert previous < number <= 1_048_576, "rows are out of order"
        column = 0
        for cell in row:
            at = coordinate_to_tuple(cell.get("r")) if cell.get("r") else (number, column + 1)
            assert at[0] == number and column < at[1] <= 16_384, f"cell {at} is out of order"
            column, cells[at] = at[1], cell
            check_cell(cell, formats, strings)
    left, top, right, bottom = range_boundaries(sheet.find(f"{MAIN}dimension").get("ref"))
    filled = [at for at, cell in cells.items() if len(cell)]
    assert all(top <= row <= bottom and left <= column <= right for row, column in filled), "cells beyond the dimension"
    shared = [formula for formula in sheet.iter(f"{MAIN}f") if formula.get("t") == "shared"]
    assert {each.get("si") for each in shared} == {each.get("si") for each in shared if each.text}, "a lost formula"
    return cells


def check_cell(cell, formats, strings):
    check_order(cell)
    assert int(cell.get("s", 0)) < formats
    kind, value = cell.get("t", "n"), cell.findtext(f"{MAIN}v")
    assert (kind == "inlineStr") == (cell.find(f"{MAIN}is") is not None) or not len(cell)
    if kind == "n" and value:
        assert math.isfinite(float(value))
    elif kind == "s":
        assert int(value) < len(strings)
    elif kind == "inlineStr":
        assert len(text_of(cell).encode("utf-16-le")) <= 2 * 32_767, "text too long for a cell"
    assert len(cell.findtext(f"{MAIN}f") or "") <= 8_192


def check_table(table, cells, strings):
    """Returns its headings."""
    check_order(table)
    left, top, right, bottom = range_boundaries(table.get("ref"))
    columns = table.find(f"{MAIN}tableColumns")
    names = [unescaped(column.get("name")) for column in columns]
    assert len(names) == int(columns.get("count")) == right - left + 1
    assert len({name.lower() for name in names}) == len({column.get("id") for column in columns}) == len(names)
    totals = int(table.get("totalsRowCount", 0))
    assert bottom - totals > top, "a table needs a row"
    for column, name in enumerate(names, left):
        cell = cells[top, column]
        assert cell.get("t") in ("s", "inlineStr") and cell.find(f"{MAIN}f") is None, "a header must be plain text"
        shown = strings[int(cell.findtext(f"{MAIN}v"))] if cell.get("t") == "s" else text_of(cell)
        assert shown == name and 0 < len(name) <= 255, f"the header {shown!r} is {name!r} in the table"
    for filters in table.iterfind(f"{MAIN}autoFilter"):
        assert range_boundaries(filters.get("ref")) == (left, top, right, bottom - totals)
    return names


def check_chain(chain, sheets):
    sheet = None
    for link in chain:
        sheet = link.get("i", sheet)
        cell = sheets[sheet].get(coordinate_to_tuple(link.get("r")))
        assert cell is not None and cell.find(f"{MAIN}f") is not None, "the chain lists a cell without a formula"


def check_table_references(formula, tables):
    for table, inside in re.findall(r"(\w+)(\[(?:[^\[\]]|\[[^\[\]]*\])*\])", formula):
        for name in re.findall(r"\[([^\[\]#]+)\]", inside) if table.lower() in tables else ():
            assert name in tables[table.lower()], f"{formula} names a column that {table} lacks"

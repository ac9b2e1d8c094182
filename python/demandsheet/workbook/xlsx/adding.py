"""Adding a sheet of the template to a workbook that lacks it."""

from lxml import etree

from demandsheet.workbook.file_names import free_name
from demandsheet.workbook.xlsx.package import RELATION_ID, Element, Package, add_child

_STYLES_OF_TABLES = ("dataDxfId", "headerRowDxfId", "totalsRowDxfId")
_AFTER_HIGHLIGHTS = ("tableStyles", "colors", "extLst")  # in the schema, the children of `styleSheet` after `dxfs`


def copy_sheet(
    source: Package, source_part: str, package: Package, workbook_part: str, name: str, after: str, hidden: bool
) -> str:
    """Give the new sheet's part. It has the source's table, panes, rules and page setup, and is yet to be filled."""
    sheet, workbook = source.tree(source_part), package.tree(workbook_part)
    # Cells and columns know their formats by numbers, which mean other formats here.
    sheet.find("{*}sheetData").clear()
    etree.strip_elements(sheet, "{*}cols", "{*}drawing")
    _copy_highlights(sheet, source, package, workbook_part)
    link = package.add(workbook_part, "worksheet", "xl/worksheets/sheet", sheet)
    tables = {table.id: source.tree(table.part) for table in source.relations(source_part, "table")}
    for mention in sheet.iterfind("{*}tableParts/{*}tablePart"):
        table = _fitted(tables[mention.get(RELATION_ID)], package, workbook)
        mention.set(RELATION_ID, package.add(link.part, "table", "xl/tables/table", table).id)
    package.replace(link.part, sheet)
    _insert_tab(workbook, name, link.id, after).set("state", "hidden" if hidden else "visible")
    package.replace(workbook_part, workbook)
    return link.part


def _copy_highlights(sheet: Element, source: Package, package: Package, workbook_part: str) -> None:
    if not (rules := sheet.findall("{*}conditionalFormatting/{*}cfRule[@dxfId]")):
        return
    part = package.relations(workbook_part, "styles")[0].part
    styles = package.tree(part)
    if (formats := styles.find("{*}dxfs")) is None:
        formats = add_child(styles, "dxfs")
        styles.extend([later for name in _AFTER_HIGHLIGHTS for later in styles.findall(f"{{*}}{name}")])
    for rule in rules:
        formats.append(source.tree("xl/styles.xml").find("{*}dxfs")[int(rule.get("dxfId"))])
        rule.set("dxfId", str(len(formats) - 1))
    formats.set("count", str(len(formats)))
    package.replace(part, styles)


def _fitted(table: Element, package: Package, workbook: Element) -> Element:
    """A table's number must be its own, and its name neither another table's nor a defined name."""
    others = [package.tree(link.part) for part in package.parts for link in package.relations(part, "table")]
    names = [*(other.get("displayName") for other in others), *(each.get("name") for each in _names(workbook))]
    taken, wanted = set(map(str.casefold, names)), table.get("displayName")
    name = free_name(wanted, lambda name: name.casefold() in taken, "{}_{}")
    number = max((int(other.get("id")) for other in others), default=0) + 1
    table.attrib.update({"id": str(number), "name": name, "displayName": name})
    etree.strip_attributes(table, *_STYLES_OF_TABLES)
    return table


def _insert_tab(workbook: Element, name: str, link: str, after: str) -> Element:
    tabs = workbook.find("{*}sheets")
    position = [tab.get("name") for tab in tabs].index(after) + 1
    number = max(int(tab.get("sheetId")) for tab in tabs) + 1
    tabs.insert(position, add_child(tabs, "sheet", name=name, sheetId=str(number), **{RELATION_ID: link}))
    # These know a sheet by its position.
    for element in *_names(workbook), *workbook.iterfind("{*}bookViews/{*}workbookView"):
        for attribute in "localSheetId", "activeTab", "firstSheet":
            if int(element.get(attribute, 0)) >= position:
                element.set(attribute, str(int(element.get(attribute)) + 1))
    for names in workbook.iterfind("{*}definedNames"):
        titles = add_child(names, "definedName", name="_xlnm.Print_Titles", localSheetId=str(position))
        titles.text = f"'{name}'!$1:$1"
    return tabs[position]


def _names(workbook: Element) -> list[Element]:
    return list(workbook.iterfind("{*}definedNames/{*}definedName"))

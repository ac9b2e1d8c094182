"""Before a spreadsheet has calculated: the saved values of formulas, and the flags that renew them."""

import re
from collections.abc import Callable

from demandsheet.workbook.book import Cell, Entry
from demandsheet.workbook.formulas import cell_at
from demandsheet.workbook.xlsx.cells import is_blank
from demandsheet.workbook.xlsx.package import Package, add_child

Lookup = Callable[[Cell], object]

# In the order of the schema, the children of `workbook` that `calcPr` comes after.
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


def mirrored(formulas: dict[Cell, str], source: str, value_at: Lookup) -> dict[Cell, Entry]:
    """New values for the formulas that only repeat a cell of the sheet `source`."""
    repeats = re.compile(rf"""=IF\((?P<cell>'?{source}'?!(?P<address>[$\w]+))="","",(?P=cell)\)""")
    entries = {}
    for cell, formula in formulas.items():
        if found := repeats.fullmatch(formula):
            value = value_at(cell_at(found["address"]))
            entries[cell] = Entry("" if is_blank(value) else value, formula)
    return entries


def recalculate_on_opening(package: Package, workbook_part: str, changed: set[str]) -> None:
    """Have the user's formulas, and the pivots on the `changed` sheets and tables, update when the file is opened."""
    workbook = package.tree(workbook_part)
    if (calculation := workbook.find("{*}calcPr")) is None:
        before = [child for name in _BEFORE_CALCULATION for child in workbook.findall(f"{{*}}{name}")][-1]
        calculation = add_child(workbook, "calcPr")
        before.addnext(calculation)
    if calculation.get("fullCalcOnLoad") not in ("1", "true"):
        calculation.set("fullCalcOnLoad", "1")
        package.replace(workbook_part, workbook)
    # Excel rebuilds a missing chain, but calls a file damaged whose chain lists a cell that has no formula.
    for chain in package.relations(workbook_part, "calcChain"):
        package.remove(workbook_part, chain)
    names = workbook.iterfind("{*}definedNames/{*}definedName")
    changed = changed | {name.get("name") for name in names if changed & set(re.findall(r"\w+", name.text or ""))}
    for pivots in package.relations(workbook_part, "pivotCacheDefinition"):
        cache = package.tree(pivots.part)
        sources = {source.get(key) for source in cache.iter("{*}worksheetSource") for key in ("sheet", "name")}
        if sources & changed and cache.get("refreshOnLoad") not in ("1", "true"):
            cache.set("refreshOnLoad", "1")
            package.replace(pivots.part, cache)

"""The number of each Look among a workbook's cell formats. Other programs renumber them, so none is assumed."""

import copy

from demandsheet.io.grid import is_percent
from demandsheet.workbook.style import Look
from demandsheet.workbook.xlsx.package import Element, add_child

_BUILT_IN = {"General": 0, "0.00": 2, "#,##0": 3, "#,##0.00": 4, "0%": 9, "@": 49}
_FIRST_CUSTOM = 164
_BUILT_IN_PERCENTS = {"9", "10"}


class Stylesheet:
    """Only ever appends, so that the formats of all other cells keep their numbers."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self.changed = False
        self._numbers: dict[Look, int] = {}

    def number(self, look: Look) -> int:
        if look not in self._numbers:
            ids = {"numFmtId": self._number_format(look), "fontId": self._font(look), "fillId": self._fill(look)}
            attributes = {name: str(number) for name, number in ids.items()} | {"borderId": "0", "xfId": "0"}
            applied = dict.fromkeys(("applyNumberFormat", "applyFont", "applyFill", "applyAlignment"), "1")
            cell_format = add_child(self.root.find("{*}cellXfs"), "xf", **attributes, **applied)
            placing = {
                "horizontal": look.align,
                "vertical": look.vertical,
                "wrapText": +look.wrap,
                "indent": look.indent,
            }
            add_child(cell_format, "alignment", **{name: str(value) for name, value in placing.items() if value})
            self._numbers[look] = self._settle(cell_format)
        return self._numbers[look]

    def percent_numbers(self) -> set[int]:
        """The numbers of the cell formats that show a percent."""
        custom = self.root.iterfind("{*}numFmts/{*}numFmt")
        ids = _BUILT_IN_PERCENTS | {each.get("numFmtId") for each in custom if is_percent(each.get("formatCode", ""))}
        formats = enumerate(self.root.iterfind("{*}cellXfs/{*}xf"))
        return {number for number, cell_format in formats if cell_format.get("numFmtId") in ids}

    def _number_format(self, look: Look) -> int:
        if look.number_format in _BUILT_IN:
            return _BUILT_IN[look.number_format]
        if (formats := self.root.find("{*}numFmts")) is None:
            formats = add_child(self.root, "numFmts")
            self.root.insert(0, formats)
        for known in formats:
            if known.get("formatCode") == look.number_format:
                return int(known.get("numFmtId"))
        number = max([_FIRST_CUSTOM - 1, *(int(known.get("numFmtId")) for known in self.root.iter("{*}numFmt"))]) + 1
        self._settle(add_child(formats, "numFmt", numFmtId=str(number), formatCode=look.number_format))
        return number

    def _font(self, look: Look) -> int:
        if not (look.bold or look.colour):
            return 0
        fonts = self.root.find("{*}fonts")
        font = add_child(fonts, "font")
        if look.bold:
            add_child(font, "b")
        font.extend(map(copy.copy, fonts[0].findall("{*}sz")))
        if look.colour:
            add_child(font, "color", rgb=_opaque(look.colour))
        font.extend(map(copy.copy, fonts[0].findall("{*}name")))
        return self._settle(font)

    def _fill(self, look: Look) -> int:
        if not look.fill:
            return 0
        fill = add_child(self.root.find("{*}fills"), "fill")
        pattern = add_child(fill, "patternFill", patternType="solid")
        add_child(pattern, "fgColor", rgb=_opaque(look.fill))
        add_child(pattern, "bgColor", indexed="64")
        return self._settle(fill)

    def _settle(self, added: Element) -> int:
        """The position of the element just added, or of an equal one before it, which then stands in for it."""
        siblings, wanted = added.getparent(), _content(added)
        position = next(position for position, known in enumerate(siblings) if _content(known) == wanted)
        if position < len(siblings) - 1:
            siblings.remove(added)
        else:
            siblings.set("count", str(len(siblings)))
            self.changed = True
        return position


def _content(element: Element) -> list[object]:
    return [(each.tag, dict(each.attrib)) for each in element.iter()]


def _opaque(colour: str) -> str:
    return "FF" + colour.removeprefix("#")

"""The house style: colours, number formats, and the look of a cell."""

from dataclasses import dataclass, replace
from typing import Any

FONT = "Calibri"
NAVY = "#1F3A5F"
BLUE = "#2F6DB5"
PALE_BLUE = "#D6E4F5"
TEAL = "#2A7F78"
AMBER = "#C77700"
PALE_AMBER = "#FFF1CC"
RED = "#B3372F"
PALE_RED = "#FBE4E1"
INK = "#22272E"
GREY = "#667080"
RULE = "#D9DEE5"
PAPER = "#F3F5F8"
WHITE = "#FFFFFF"

TABLE_STYLE = "TableStyleLight1"
HEADER_HEIGHT = 32

WORDS = ""  # no format of its own
GENERAL = "General"
TEXT = "@"  # for codes, so that 00123 or 1-2 typed there later stays as typed
WHOLE = "#,##0"
UNITS = "#,##0.0"
CENTS = "#,##0.00"
RATIO = "0.00"
STATISTIC = "0.000"
PERCENT = "0%"
FINE_PERCENT = "0.0%"
DATE = "yyyy-mm-dd"


@dataclass(frozen=True)
class Look:
    """How a cell looks, for either back end. Colours are as #RRGGBB."""

    number_format: str = GENERAL
    align: str = ""  # "", "left" or "right"
    vertical: str = ""  # "", "top" or "center"
    indent: int = 0
    wrap: bool = False
    bold: bool = False
    colour: str = ""
    fill: str = ""

    @property
    def properties(self) -> dict[str, Any]:
        """This look as XlsxWriter's format properties."""
        named = {
            "num_format": self.number_format,
            "align": self.align,
            "valign": self.vertical.replace("center", "vcenter"),
            "indent": self.indent,
            "text_wrap": self.wrap,
            "bold": self.bold,
            "font_color": self.colour,
            "bg_color": self.fill,
        }
        return {name: value for name, value in named.items() if value}


def header_look(column: Look, fill: str = NAVY) -> Look:
    # On the right, the indent clears the filter button.
    indent = 2 if column.align == "right" else 1
    return Look(TEXT, column.align, "center", indent, wrap=True, bold=True, colour=WHITE, fill=fill)


def marked(look: Look) -> Look:
    """An overridden Plan cell."""
    return replace(look, bold=True, colour="#7A4A00", fill=PALE_AMBER)

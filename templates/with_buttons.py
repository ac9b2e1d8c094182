"""The planning workbook as a macro-enabled template, with buttons that work without the ribbon."""

from addin.container import add_macros, repackaged
from addin.xlam import bridge_sources, ribbon_buttons
from demandsheet.workbook import style
from demandsheet.workbook.report import Report
from demandsheet.workbook.style import Look
from templates.planning import add_planning_sheets

BUTTONS = ("refresh", "backorders", "forecast_selection", "fill_gaps", "compare_models", "split", "merge", "self_test")
STEPS = (
    "Paste your sales history on the Sales sheet, come back here, and press Refresh.",
    "Save it as a macro-enabled workbook (.xlsm). The buttons need 'demandsheet addin install' to have run once.",
    "The three buttons for a selection work on the Sales sheet from here.",
)


def build_button_template() -> bytes:
    report = Report("Demand plan")
    start = report.sheet("Start")
    start.hide_gridlines(2)
    start.set_column(0, 0, 2)
    start.set_column(1, 1, 24)
    start.set_column(2, 2, 100)
    start.write(1, 1, "Demand plan", report.book.add_format({"bold": True, "font_size": 18, "font_color": style.NAVY}))
    start.write_column(2, 1, STEPS, report.format(Look(colour=style.GREY)))
    buttons = [button for button in ribbon_buttons() if button.name in BUTTONS]
    for row, button in enumerate(buttons, len(STEPS) + 3):
        start.set_row(row, 30)
        size = {"width": 160, "height": 32, "y_offset": 4}
        start.insert_button(row, 1, {"macro": _macro(button.name), "caption": button.label} | size)
        start.write(row, 2, button.meaning, report.format(Look(vertical="center", wrap=True)))
    add_planning_sheets(report)
    start.activate()
    module = 'Attribute VB_Name = "Buttons"\nOption Explicit\n' + "".join(_sub(button.name) for button in buttons)
    add_macros(report.book, bridge_sources() | {"Buttons.bas": module})
    return repackaged(report.finish(), "template")


def _macro(button: str) -> str:
    return "Demandsheet" + button.title().replace("_", "")


def _sub(button: str) -> str:
    return f"""
Public Sub {_macro(button)}()
    Dim python As Bridge
    Set python = New Bridge
    python.Press "{button}"
End Sub
"""

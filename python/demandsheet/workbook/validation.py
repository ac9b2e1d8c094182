"""What a spreadsheet program lets through as it is typed on the Plan grid."""

from demandsheet.io.grid import SHEET_COLUMNS, SHEET_ROWS, column_letter

# Periods come and go, and the user's own columns stand among them, so one rule covers all and looks at the heading.
GRID = f"C2:{column_letter(SHEET_COLUMNS - 2)}{SHEET_ROWS}"
_NO_PERIOD = 'MID(C$1,5,1)&MID(C$1,8,1)<>"--"'
_NO_DATE = "OR(ABS(C2-TODAY())>366,C2<=2*MAX(B2,D2))"
RULE = f"IF({_NO_PERIOD},TRUE,IF(ISNUMBER(C2),AND(C2>=-1,{_NO_DATE}),FALSE))"
TITLE = "This is no quantity"
MESSAGE = "Type units, such as 120, or a change, such as +10%. An entry such as 10/12 is a date. Words go under Note."

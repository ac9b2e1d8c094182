"""The columns that tell one planned row from another. Imports nothing heavy: the settings and the schemas read it."""

import unicodedata

# A further key is a name here, a setting that names its column in the sales, and its other headings in the schemas.
KEYS = ("Item", "Branch", "Channel")
STOCK_KEYS = ("Item", "Branch")  # the others add up before stock is projected
CATEGORY = "Category"  # the one group that the models learn from
USUAL_GROUPS = (CATEGORY, "Supplier")  # those that need no naming in the setting Groups


def code_key(code: str) -> str:
    """What tells codes apart: as in Excel's look-ups, neither letter case nor surrounding spaces do.

    >>> code_key(" Spring") == code_key("SPRING")
    True
    """
    if not code.isascii():  # spellings that look the same
        code = unicodedata.normalize("NFC", code).replace("\xa0", " ")
    return code.strip().casefold()


def label(item: str, *others: str) -> str:
    """A row as it is named in a sentence.

    >>> label("A1", "North", "Web"), label("A1", "", "")
    ('A1 in North / Web', 'A1')
    """
    return f"{item} in {' / '.join(filter(None, others))}" if any(others) else item

"""The words that mark a row or a column as a total of others."""

import re
from typing import Literal

Likelihood = Literal["sure", "likely", "possible"]

_TOTAL = r"(grand |sub-? ?)?totals?|gesamt(ergebnis|summe)?|zwischensumme|(eind)?totaal|totale|total g[ée]n[ée]ral"
_SUM = f"{_TOTAL}|average|sum|summe|somme|suma|ergebnis|(overall )?result|all"
_PATTERNS = {
    "sure": rf"\W*({_TOTAL}|average)\W*",
    "likely": rf"\W*({_SUM})\W*",
    "possible": rf"\*+|\W*({_SUM})([\s:].*)?|.*\s({_SUM})\W*",  # SAP marks totals with stars
}
_MATCHES = {likelihood: re.compile(pattern, re.IGNORECASE).fullmatch for likelihood, pattern in _PATTERNS.items()}
_HINT = re.compile(r"tota|sum|somme|gesamt|ergebnis|result|all|average|\*", re.IGNORECASE)  # a quicker first test
_OF_PERIODS = re.compile(r"total|sum|average|avg|ytd|fy|gesamt|q[1-4]|h[12]|^\d{4}$", re.IGNORECASE)


def sums_periods(heading: str) -> bool:
    """Whether a column that stands among the periods is a sum of them: YTD, H1, 2024."""
    return bool(_OF_PERIODS.search(heading))


def is_total(label: object, at_least: Likelihood = "sure") -> bool:
    """Whether a cell's value names a total.

    What is only `likely` could be an item's code, so ask it of codes that are not known. What is only `possible` needs
    the figures to decide: Tools Total is a total, and Colgate Total is not.

    >>> [is_total(label) for label in ("Grand total:", "All", "Tools Total", 7)]
    [True, False, False, False]
    >>> is_total("All", "likely"), is_total("Tools Total", "likely"), is_total("Tools Total", "possible")
    (True, False, True)
    """
    return isinstance(label, str) and bool(_HINT.search(label) and _MATCHES[at_least](label))

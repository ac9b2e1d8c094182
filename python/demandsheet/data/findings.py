"""What was assumed, set aside or repaired: the rows of the Checks sheet."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

SHOWN = 8


def some(names: Iterable[object], count: int | None = None) -> str:
    """The first few of `names` and how many more there are. Give `count` to pass a long list lazily."""
    names = iter(names)
    shown = [str(name) for name in islice(names, SHOWN)]
    more = sum(1 for _ in names) if count is None else count - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more > 0 else "")


@dataclass(frozen=True)
class Finding:
    sheet: str
    cell: str
    finding: str
    action: str
    warning: bool


class Findings:
    """One finding per kind of thing found, however often it occurs: name the cells with `some`."""

    def __init__(self) -> None:
        self._found: dict[Finding | str, Finding] = {}

    def add(
        self, finding: str, action: str, *, sheet: str = "", cell: str = "", warning: bool = False, topic: str = ""
    ) -> None:
        """`warning` marks what the user should look at, which the commands print. Of a `topic`, the first is kept."""
        found = Finding(sheet, cell, finding, action, warning)
        self._found.setdefault(topic or found, found)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._found.values())

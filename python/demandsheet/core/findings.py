"""What was assumed, set aside or repaired: the rows of the Checks sheet."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from string import Formatter
from typing import TYPE_CHECKING, Any

from demandsheet.core.wording import amount, counted

if TYPE_CHECKING:  # NumPy stays out, since `--help` loads this file
    from demandsheet.core.series_index import SeriesIndex

SHOWN = 8


def some(names: Iterable[object], count: int | None = None) -> str:
    """The first few of `names` and how many more there are. Give `count` to pass a long list lazily."""
    names = iter(names)
    shown = [str(name) for name in islice(names, SHOWN)]
    more = sum(1 for _ in names) if count is None else count - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more > 0 else "")


class _Wording(Formatter):
    def format_field(self, value: Any, spec: str) -> str:
        if spec.startswith("sum "):
            return self.format_field(value.sum(), spec.removeprefix("sum "))
        if spec.startswith("of "):
            return counted(int(value), spec.removeprefix("of "))
        return amount(value) if spec == "units" else some(value) if spec == "some" else format(value, spec)


worded = _Wording().format


@dataclass(frozen=True)
class Topic:
    """A kind of finding, and its one wording.

    The texts are format strings over the finding's arguments, and `{rows}`, which names the first few rows. Beside
    Python's formats there are `units`, `some` for a list, `of week` for a count, and `sum` before any of them.

    >>> worded("{count:of {period}}, {sold:units} units", count=2, period="week", sold=1250.4)
    '2 weeks, 1,250 units'
    """

    code: str
    finding: str
    action: str = ""
    sheet: str = ""
    warning: bool = False  # the user should look at it, so the commands print it
    remark: str = ""  # what stands beside each of the rows on the Accuracy sheet


@dataclass(frozen=True, eq=False)
class Finding:
    """Worded only when it is shown. Where it has `rows`, an argument that is an array has a value for each."""

    topic: Topic
    arguments: Mapping[str, Any] = field(default_factory=dict)
    rows: "SeriesIndex | None" = None
    sheet: str = ""
    cell: str = ""
    warning: bool = False
    other_pieces: int = 0  # of a file read in pieces, which have the like
    source: str = ""  # the file that it is about, where that is another than the one being worked on

    @property
    def code(self) -> str:
        return self.topic.code

    @cached_property
    def finding(self) -> str:
        more = f" There are more in {counted(self.other_pieces, 'other piece')} of the file."
        source = self.source and f"{self.source}: "
        return source + self._worded(self.topic.finding) + more * bool(self.other_pieces)

    @cached_property
    def action(self) -> str:
        return self._worded(self.topic.action)

    @property
    def by_row(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self.arguments.items()
            if self.rows is not None and getattr(value, "ndim", 0) > 0
        }

    def of_rows(self, chosen: Any) -> "Finding":
        assert self.rows is not None, "only a finding with rows has parts"
        by_row = {name: values[chosen] for name, values in self.by_row.items()}
        return replace(self, rows=self.rows.take(chosen), arguments={**self.arguments, **by_row})

    def remarks(self) -> Iterator[str]:
        """One for each of the rows."""
        by_row = self.by_row
        if not by_row:
            return iter([worded(self.topic.remark, **self.arguments)] * len(self.rows or ()))
        rows = (dict(zip(by_row, values, strict=True)) for values in zip(*by_row.values(), strict=True))
        return (worded(self.topic.remark, **{**self.arguments, **row}) for row in rows)

    def _worded(self, text: str) -> str:
        named = {} if self.rows is None else {"rows": some(self.rows.labels(), len(self.rows))}
        return worded(text, **self.arguments, **named)


def merged(by_piece: Iterable[Iterable[Finding]]) -> Iterator[Finding]:
    """The findings of one file's pieces, each kind once: with the rows of all, or else as the first piece has it."""
    import numpy as np

    alike: dict[object, list[Finding]] = {}
    for found in (found for piece in by_piece for found in piece if found.rows is None or len(found.rows)):
        shared = [value for name, value in found.arguments.items() if found.rows and name not in found.by_row]
        alike.setdefault((found.code, repr(shared)), []).append(found)
    for first, *others in alike.values():
        if first.rows is None:
            yield replace(first, other_pieces=sum(each.finding != first.finding for each in others))
        else:
            by_row = {
                name: np.concatenate([each.arguments[name] for each in (first, *others)]) for name in first.by_row
            }
            rows = first.rows.join([each.rows for each in (first, *others) if each.rows])
            yield replace(first, rows=rows, arguments={**first.arguments, **by_row})


class Findings:
    """Collects findings: one per kind of thing found, however many rows or cells it concerns."""

    def __init__(self) -> None:
        self._found: list[Finding] = []

    def note(
        self,
        topic: Topic,
        rows: "SeriesIndex | None" = None,
        *,
        sheet: str = "",
        cell: str = "",
        warning: bool | None = None,
        **arguments: Any,
    ) -> None:
        """Nothing is noted where `rows` is empty. `sheet` and `warning` are the topic's unless they are given."""
        if rows is None or len(rows):
            warning = topic.warning if warning is None else warning
            self._found.append(Finding(topic, arguments, rows, sheet or topic.sheet, cell, warning))

    @property
    def as_noted(self) -> list[Finding]:
        """All of them, without wording any."""
        return self._found

    def extend(self, found: Iterable[Finding]) -> None:
        self._found.extend(found)

    def __iter__(self) -> Iterator[Finding]:
        """What would read just the same comes once."""
        shown = {(each.sheet, each.cell, each.finding, each.action, each.warning): each for each in self._found}
        return iter(shown.values())

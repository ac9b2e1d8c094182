"""What a button has to work with."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path

import xlwings as xw

from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings
from demandsheet.excel.book import LiveBook
from demandsheet.excel.faults import in_words

WARNINGS_SHOWN = 3


def documents_folder() -> Path:
    folder = Path.home() / "Documents" / "demandsheet"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@dataclass(frozen=True)
class Click:
    app: xw.App
    showing: xw.Book | None
    files: list[Path]  # those that the user chose, where the button asks for any
    findings: Findings = field(default_factory=Findings)

    @cached_property
    def book(self) -> LiveBook:
        if self.showing is None:
            raise InputError("Open a workbook first. If it is in Protected View, choose Enable Editing.")
        return LiveBook(self.showing)

    @property
    def is_plan(self) -> bool:
        return self.book.has("Record") and self.book.has("Settings")

    def warnings(self, rest_are: str) -> str:
        """The first few, for a message."""
        found = [in_words(each) for each in self.findings if each.warning]
        more = [f"{len(found) - WARNINGS_SHOWN} more warnings are {rest_are}."] * (len(found) > WARNINGS_SHOWN)
        return "\n\n".join([*found[:WARNINGS_SHOWN], *more])

    def new_file(self, name: str) -> Path:
        """A path in the user's documents that is free, and that no open workbook shares its name with."""
        first = documents_folder() / name
        taken = {book.name.casefold() for book in self.app.books}
        paths = (first.with_stem(f"{first.stem} {number}") if number > 1 else first for number in count(1))
        return next(path for path in paths if not path.exists() and path.name.casefold() not in taken)

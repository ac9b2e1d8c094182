"""Faults in the user's input, and where they are."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    """As much as is known of where something stands: a file, a sheet, a cell."""

    source: str = ""
    sheet: str = ""
    cell: str = ""

    def __str__(self) -> str:
        parts = (self.source, self.sheet and f"sheet {self.sheet}", self.cell and f"cell {self.cell}")
        return ", ".join(part for part in parts if part)


NOWHERE = Place()


class InputError(ValueError):
    """The input or the call is at fault. `problem` says what is wrong and then how to mend it."""

    def __init__(self, problem: str, place: Place = NOWHERE) -> None:
        super().__init__(problem, place)
        self.problem = problem
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}" if str(self.place) else self.problem

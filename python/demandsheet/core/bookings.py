"""The sales as they were booked, period by period. From these, the history can be read as of any earlier day."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats, Ints, Mask, Rows
from demandsheet.core.calendar import Calendar
from demandsheet.core.gaps import read_gaps

BATCH_CELLS = 400_000


class Reading(IntEnum):
    """What is known of one row in one period."""

    RECORDED = 0
    ABSENT = 1  # no record, and that means no demand
    UNKNOWN = 2  # no record or an error cell, where there was probably demand
    STOCK_OUT = 3  # a recorded zero that the item's history makes very unlikely
    EXCLUDED = 4  # taken out by an event, whatever the treatment


# The marks of a period, which add up.
FIGURE = np.uint8(1)  # it has a record
ZERO = np.uint8(2)  # that says 0, and not because returns cancel sales
PART = np.uint8(4)  # but its records do not cover it, as when a quarter lacks a month
ERROR = np.uint8(8)  # a cell holds an error


@dataclass(frozen=True)
class Bookings:
    net: Floats  # row × period, and one column more for the unfinished one: units, less returns
    marks: NDArray[np.uint8]  # row × period
    order_lines: bool = False  # then a period without a record had no order
    stock_outs_listed: bool = False  # then none need be guessed

    @classmethod
    def complete(cls, net: Floats) -> "Bookings":
        """With a record in every period, and none in doubt."""
        return cls(net, np.where(net[:, :-1] == 0, FIGURE | ZERO, FIGURE), stock_outs_listed=True)

    @property
    def first_sales(self) -> Ints:
        """Each row's first period with more sold than returned; with none, the number of periods."""
        return np.column_stack([self.net[:, :-1] > 0, np.ones(len(self.net), bool)]).argmax(axis=1)

    def take(self, rows: Rows) -> "Bookings":
        return replace(self, net=self.net[rows], marks=self.marks[rows])

    def before(self, origin: int) -> "Bookings":
        net = self.net[:, : origin + 1].copy()
        net[:, -1] = 0
        return replace(self, net=net, marks=self.marks[:, :origin])

    def settled(self) -> Floats:
        """`net`, with what is below 0 set against the latest earlier sales. What exceeds them all is dropped."""
        if not len(rows := np.flatnonzero((self.net < 0).any(axis=1))):
            return self.net
        columns, owed = self.net[rows].T.copy(), np.zeros(len(rows))
        for column in columns[::-1]:
            column += owed
            owed = np.minimum(column, 0)
            column -= owed
        settled = self.net.copy()
        settled[rows] = columns.T
        return settled

    def read(self, quantity: Floats, calendar: Calendar) -> tuple[NDArray[np.uint8], Ints]:
        """Each period's `Reading`, and each row's launch. `quantity` is the settled units of the finished periods."""
        reading = np.where(self._marked(FIGURE), np.uint8(Reading.RECORDED), np.uint8(Reading.ABSENT))
        launch = np.zeros(len(quantity), np.int64)
        doubtful = np.flatnonzero(((quantity <= 0) | self._marked(PART)).any(axis=1))
        step = max(1, BATCH_CELLS // calendar.length)
        for rows in (doubtful[first : first + step] for first in range(0, len(doubtful), step)):
            reading[rows], launch[rows] = self.take(rows)._read_gaps(quantity[rows], reading[rows], calendar)
        reading[self._marked(ERROR)] = Reading.UNKNOWN
        return reading, launch

    def _marked(self, mark: np.uint8) -> Mask:
        return (self.marks & mark) > 0

    def _read_gaps(
        self, quantity: Floats, reading: NDArray[np.uint8], calendar: Calendar
    ) -> tuple[NDArray[np.uint8], Ints]:
        recorded, zeros, part = map(self._marked, (FIGURE, ZERO, PART))
        gaps = read_gaps(quantity, recorded, zeros, calendar)
        if not self.order_lines:
            reading[gaps.unknown] = Reading.UNKNOWN
        if not self.stock_outs_listed:
            reading[gaps.stock_out] = Reading.STOCK_OUT
        if part.any():
            reading[read_gaps(quantity * ~part, recorded & ~part, zeros, calendar).unknown] = Reading.UNKNOWN
        return reading, gaps.launch

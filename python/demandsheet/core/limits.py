"""What one machine is asked to hold. Each is checked before the memory is taken."""

from demandsheet.core.errors import InputError, Place

MAX_ROWS = 100_000_000
MAX_PERIODS = 5_000
MAX_ITEM_PERIODS = 200_000_000
MAX_UNPACKED = 4 << 30


def check_rows(rows: int, place: Place) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"There are more than {MAX_ROWS:,} rows, the limit on one machine. Sum them per item and period, "
            "or split the file by item.",
            place,
        )


def check_unpacked(size: int, place: Place) -> None:
    if size > MAX_UNPACKED:
        raise InputError(
            f"The file unpacks to more than the limit of {MAX_UNPACKED >> 30} GiB. Export the table as Parquet, "
            "or split it by item.",
            place,
        )


def check_panel(items: int, periods: int, period: str, place: Place) -> None:
    if periods > MAX_PERIODS:
        raise InputError(
            f"The sales span {periods:,} {period}s, and the limit is {MAX_PERIODS:,} periods. "
            "Set a longer --period, or leave out the oldest sales.",
            place,
        )
    if items * periods > MAX_ITEM_PERIODS:
        raise InputError(
            f"{items:,} items by {periods:,} {period}s is over the limit of {MAX_ITEM_PERIODS:,} item-periods. "
            "Set a longer --period, leave out the oldest sales, or split the file by item.",
            place,
        )

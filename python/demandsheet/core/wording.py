"""Figures and names as they stand in sentences."""


def amount(units: float) -> str:
    """1,250 or 12.5 or 0.04: no more decimals than a planner would say."""
    decimals = 0 if abs(units) >= 100 else 1 if abs(units) >= 1 else 2
    return f"{round(units, decimals) + 0.0:,.15g}"


def counted(count: int, one: str, several: str = "") -> str:
    """1 item, or 1,250 items."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"

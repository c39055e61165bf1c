"""Figures by day, as `{% day_chart %}` draws them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta


@dataclass(frozen=True)
class Bar:
    day: date
    value: int
    percent: int
    """Of the busiest day, rounded up so that a quiet day still shows."""


def bars_by_day(values: Mapping[date, int], first: date, days: int) -> list[Bar]:
    shown = {day: values.get(day, 0) for day in (first + timedelta(days=n) for n in range(days))}
    most = max(1, *shown.values())
    return [Bar(day, value, -(-100 * value // most)) for day, value in shown.items()]

"""An amount with its currency, which is stored as text: `1234.5 USD`."""

from decimal import Decimal
from functools import cache

from babel.numbers import list_currencies

from rollbook_core.reading.tables import cell_text
from rollbook_core.reading.tables.numbers import SHARED_SIGNS


@cache
def currencies() -> frozenset[str]:
    return frozenset({*list_currencies(), *SHARED_SIGNS})


def money(amount: int | float, currency: str) -> str:
    return f"{cell_text(amount)} {currency}"


def split_money(stored: str) -> tuple[Decimal, str]:
    amount, _, currency = stored.partition(" ")
    return Decimal(amount), currency

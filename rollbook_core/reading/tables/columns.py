"""Reads columns as numbers, dates or booleans. A column's own cells show its convention, and nothing is guessed."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from rollbook_core.base.errors import Invalid
from rollbook_core.reading.tables.cells import Cell, Table, cell_text, is_missing, read_text
from rollbook_core.reading.tables.dates import ORDERS, date_readings
from rollbook_core.reading.tables.numbers import currency_in, money_readings, number_readings

Kind = Literal["number", "money", "date", "datetime", "boolean"]
Value = int | float | bool | date | datetime

DATE_ORDERS = ORDERS
DECIMAL_MARKS = (".", ",")

_TRUE = "true t yes y 1 on x ✓ ✔ ☑ có co đúng 是 是的 对 對 真 有 はい wahr ja vrai oui verdadero sí sì si sim да"
_FALSE = (
    "false f no n 0 off ✗ ✘ ☐ không khong sai 否 不是 错 錯 假 无 無 いいえ falsch nein nee nej faux non falso não нет"
)
_BOOLEANS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)


# How Outlook spells a date that was never set.
_NO_DATE = re.compile(r"00?([-/.])00?\1(?:00|0000)")


class BadCell(Invalid):
    """One cell cannot be read. The other rows are not affected."""

    code = "bad_cell"


class AmbiguousColumn(Invalid):
    """A column can be read in two ways. `extra` holds its `column`, a `row` and `value`, and the `option` to pass."""

    code = "ambiguous_column"


@dataclass(frozen=True)
class _Spelling:
    """How one kind of value is read. `readings` maps each convention under which a text is valid to its value."""

    readings: Callable[[str], Mapping[str, Value]]
    example: str
    option: str = ""
    conventions: tuple[str, ...] = ("",)


def _boolean_readings(text: str) -> dict[str, bool]:
    value = _BOOLEANS.get(unicodedata.normalize("NFKC", text).lower().removesuffix(".0"))
    return {} if value is None else {"": value}


def _day_readings(text: str) -> dict[str, date]:
    return {order: moment.date() for order, moment in date_readings(text).items()}


_SPELLINGS: dict[Kind, _Spelling] = {
    "number": _Spelling(number_readings, "a number such as 1234.5", "decimal_mark", DECIMAL_MARKS),
    "money": _Spelling(money_readings, "an amount such as 1234.5 USD", "decimal_mark", DECIMAL_MARKS),
    "date": _Spelling(_day_readings, "a date such as 2024-03-31", "date_order", DATE_ORDERS),
    "datetime": _Spelling(date_readings, "a date and time such as 2024-03-31 14:30", "date_order", DATE_ORDERS),
    "boolean": _Spelling(_boolean_readings, "yes or no"),
}


@dataclass(frozen=True)
class ColumnReader:
    """Call it with a cell for its value, which is None if missing. Raises `BadCell`."""

    column: str
    kind: Kind
    convention: str | None

    def __call__(self, cell: Cell) -> Value | None:
        if is_missing(cell, text_column=False):
            return None
        if self.kind in ("number", "money") and isinstance(cell, int | float) and not isinstance(cell, bool):
            return cell
        spelling = _SPELLINGS[self.kind]
        text = _text(cell)
        if spelling.option == "date_order" and _NO_DATE.fullmatch(text):
            return None
        readings = spelling.readings(text)
        if self.convention is None:
            values = {value for convention, value in readings.items() if convention != "ymd"}
            if len(values) == 1:
                return values.pop()
        elif self.convention in readings:
            return readings[self.convention]
        under = f' with {spelling.option} "{self.convention}"' if readings and self.convention else ""
        message = f"{_shown(text)} cannot be read{under}. Write {spelling.example}."
        raise BadCell(f"{self.column}: {message}", errors={self.column: [message]})


def column_readers(
    table: Table, kinds: Mapping[str, Kind], *, date_order: str | None = None, decimal_mark: str | None = None
) -> dict[str, ColumnReader]:
    """Return a reader for each column named in `kinds`, after at most one pass over the rows.

    An option that is given holds for every column. Raises `AmbiguousColumn` where one is needed.
    """
    for option, given, choices in (
        ("date_order", date_order, DATE_ORDERS),
        ("decimal_mark", decimal_mark, DECIMAL_MARKS),
    ):
        if given and given not in choices:
            raise Invalid.field(option, "Choose " + " or ".join(f'"{choice}"' for choice in choices) + ".")
    options = {"date_order": date_order, "decimal_mark": decimal_mark}
    conventions = {column: options.get(_SPELLINGS[kind].option) or None for column, kind in kinds.items()}
    surveys = {
        table.columns.index(column): _Survey(column, kind)
        for column, kind in kinds.items()
        if kind == "number" or (kind != "boolean" and not conventions[column])
    }
    for row in table.rows() if surveys else ():
        for place, survey in surveys.items():
            survey.observe(row.number, row.cells[place])
    for survey in surveys.values():
        survey.require_one_currency()
        conventions[survey.column] = conventions[survey.column] or survey.convention()
    return {column: ColumnReader(column, kind, conventions[column]) for column, kind in kinds.items()}


class _Survey:
    """Gathers what a column's cells say about its convention, in constant memory."""

    def __init__(self, column: str, kind: Kind) -> None:
        self.column = column
        self._spelling = _SPELLINGS[kind]
        self._currencies: dict[str, tuple[int, str]] | None = {} if kind == "number" else None
        self._proven: set[str] = set()
        self._doubt: tuple[int, str] | None = None
        # Most dates such as 15/03/24 could also begin with the year, which is rare enough to need a sign of its own.
        self._year_first_doubt: tuple[int, str] | None = None
        self._year_first_fits = True
        self._first_numbers: set[int] = set()
        self._last_numbers: set[int] = set()

    def observe(self, row: int, cell: Cell) -> None:
        if not isinstance(cell, str):
            return
        text = _text(cell)
        readings = dict(self._spelling.readings(text))
        if self._currencies is not None and readings and not text.isdecimal() and (currency := currency_in(text)):
            self._currencies.setdefault(currency, (row, text))
        year_first = readings.pop("ymd", None)
        if year_first is None:
            self._year_first_fits = self._year_first_fits and not readings
        elif isinstance(year_first, date) and year_first not in readings.values():
            self._year_first_doubt = self._year_first_doubt or (row, text)
            self._first_numbers.add(year_first.year)
            self._last_numbers.add(year_first.day)
        if len(readings) == 1:
            self._proven.update(readings)
        elif len(set(readings.values())) > 1:
            self._doubt = self._doubt or (row, text)

    def require_one_currency(self) -> None:
        if self._currencies and len(self._currencies) > 1:
            found = ", ".join(f"{code} ({_shown(text)} in row {row})" for code, (row, text) in self._currencies.items())
            raise Invalid(
                f'The column "{self.column}" holds several currencies, which a number would lose: {found}. Import it '
                "into a field of the type money, or convert the amounts.",
                code="mixed_currencies",
            )

    def convention(self) -> str | None:
        """None means that no cell depends on one, so each is read in the only way it can be."""
        # In a real column the days vary more than the years.
        if self._year_first_doubt and self._year_first_fits and len(self._first_numbers) < len(self._last_numbers):
            raise self._ambiguous(*self._year_first_doubt)
        if not self._doubt:
            return None
        if len(self._proven) != 1:
            raise self._ambiguous(*self._doubt)
        return next(iter(self._proven))

    def _ambiguous(self, row: int, text: str) -> AmbiguousColumn:
        option = self._spelling.option
        choices = " or ".join(
            f'"{convention}" for {cell_text(value)}' for convention, value in self._spelling.readings(text).items()
        )
        cause = "its other cells disagree" if len(self._proven) > 1 else "no other cell settles it"
        return AmbiguousColumn(
            f'The column "{self.column}" is ambiguous: {_shown(text)} in row {row} can be read in more than one way, '
            f"and {cause}. Set {option} to {choices}.",
            extra={"column": self.column, "row": row, "value": text, "option": option},
        )


def _text(cell: Cell) -> str:
    return (read_text(cell) or "").strip()


def _shown(text: str) -> str:
    return f'"{text[:60]}…"' if len(text) > 60 else f'"{text}"'

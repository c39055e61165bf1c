"""Checking and normalising what callers give: values by field type, names and keys."""

import hashlib
import re
import sys
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import phonenumbers
import regex
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator, validate_email

from entities_app.values.fields import Field, FieldType
from entities_app.values.money import currencies, money
from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.text import CONTROL, NAME_CHARACTERS, UNSTORABLE_MESSAGE, storable
from rollbook_core.reading.tables.numbers import currency_in, money_readings, number_readings

RECORD_NAME_CHARACTERS = 500
MOST_ALIASES = 200
PHONE = re.compile(
    r"(?P<number>\(?\+?[\d ()./‐-―-]+?)(?:[ ,]*(?:ext\.?|x|#|转) ?(?P<extension>\d{1,7}))?", re.IGNORECASE
)

_NOT_IN_A_KEY = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
# Phones wrap what is copied from them in marks of direction.
_INVISIBLE = regex.compile(r"\p{Cf}")
_LETTER = regex.compile(r"[\p{L}\p{M}]")
_WEB_ADDRESS = URLValidator(schemes=["http", "https"])
_SCHEME = re.compile(r"[a-z][a-z0-9+-]*:(?!\d)", re.IGNORECASE)


class _Unfit(Exception):
    """Its message says what the field takes."""


class Faults:
    """Gathers what each `with` block refuses, so that one answer names every fault."""

    def __init__(self) -> None:
        self._found: list[Invalid] = []

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, problem: BaseException | None, traceback: object) -> bool:
        if isinstance(problem, Invalid):
            self._found.append(problem)
        return isinstance(problem, Invalid)

    def refuse(self) -> None:
        if len(self._found) > 1:
            errors = {name: messages for each in self._found for name, messages in each.errors.items()}
            raise Invalid(" ".join(each.detail for each in self._found), errors=errors)
        if self._found:
            raise self._found[0]


def clean_value(field: Field, value: Any, *, part: str = "attributes") -> Any:
    """The value as it is stored, or None for none. A reference stays `type/key` until it is looked up."""
    if value is None:
        return None
    if not field.many:
        return clean_item(field, value, part=part)
    if not isinstance(value, list):
        raise field_error(field.name, "This field holds a list. Put the value in [ ].", part=part)
    if len(value) > limits().batch_items:
        raise field_error(field.name, f"A list has at most {limits().batch_items:,} values.", part=part)
    return list(dict.fromkeys(clean_item(field, item, part=part) for item in value)) or None


def clean_item(field: Field, item: Any, *, part: str = "attributes") -> Any:
    try:
        return _CLEANERS[field.type](field, item)
    except _Unfit as unfit:
        raise field_error(field.name, str(unfit), part=part) from None


def field_error(name: str, message: str, *, part: str = "attributes") -> Invalid:
    """`part` is where in the request the field stood."""
    return Invalid.field(f"{part}.{name}", message)


def clean_record_name(name: str, *, field: str = "name") -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not name:
        raise Invalid.field(field, "A name cannot be blank.")
    if len(name) > RECORD_NAME_CHARACTERS:
        raise Invalid.field(field, f"A name has at most {RECORD_NAME_CHARACTERS} characters; this has {len(name)}.")
    if CONTROL.search(name) or not storable(name):
        raise Invalid.field(field, "A name cannot hold control characters.")
    return name


def clean_aliases(aliases: Any) -> list[str]:
    if not isinstance(aliases, list) or not all(isinstance(alias, str) for alias in aliases):
        raise Invalid.field("aliases", "Give a list of names.")
    return list(dict.fromkeys(clean_record_name(alias, field="aliases") for alias in aliases))


def key_from_name(name: str) -> str:
    """`Công ty Ánh Dương` gives `công-ty-ánh-dương`. A name of symbols alone gives its hash."""
    key = _NOT_IN_A_KEY.sub("-", unicodedata.normalize("NFKC", name).lower()).strip("-")
    key = unicodedata.normalize("NFC", key)
    return key if 0 < len(key) <= NAME_CHARACTERS else distinct_key(key, name)


def distinct_key(key: str, mark: str) -> str:
    """The key with an ending that is always the same for one `mark`."""
    ending = hashlib.sha256(mark.encode()).hexdigest()[:8]
    return f"{key[: NAME_CHARACTERS - len(ending) - 1]}-{ending}".lstrip("-")


def _text(field: Field, value: Any) -> str:
    if not isinstance(value, str):
        hint = " This field holds one value, not a list." if isinstance(value, list) and not field.many else ""
        raise _Unfit(f"Give a string.{hint}")
    if not value.strip():
        raise _Unfit("A value cannot be blank. Send null to clear the field.")
    if len(value) > limits().content_characters:
        raise _Unfit(f"A value has at most {limits().content_characters:,} characters.")
    if not storable(value):
        raise _Unfit(UNSTORABLE_MESSAGE)
    return value


def _number(field: Field, value: Any) -> int | float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= sys.float_info.max:
        raise _Unfit("Give a finite number, such as 12 or 1234.5, without quotes.")
    # PostgreSQL gives 1e22 back as an integer, and the stored value must equal the given one.
    return int(Decimal(repr(value))) if value == int(value) else value


def _money(field: Field, value: Any) -> str:
    if isinstance(value, dict) and value.keys() == {"amount", "currency"}:
        value = f"{value['amount']} {value['currency']}"
    text = value.strip() if isinstance(value, str) else ""
    if stored := re.fullmatch(r"(-?\d{1,30}(?:\.\d{1,30})?) (\w{3})", text):
        readings, currency = {".": number_readings(stored[1])["."]}, currency_in(text) or stored[2].upper()
    else:
        readings, currency = money_readings(text), currency_in(text) or ""
    if not readings or currency not in currencies():
        raise _Unfit("Give an amount with its currency, such as 1234.5 USD.")
    if len(set(readings.values())) > 1 and not (currency == "USD" or re.fullmatch(r"-?[\d.]+ (¥|kr|Rs)", text)):
        raise _Unfit(f"This could be {readings['.']} or {readings[',']}. Write it as {money(readings['.'], currency)}.")
    return money(readings["."] if "." in readings else readings[","], currency)


def _boolean(field: Field, value: Any) -> bool:
    if not isinstance(value, bool):
        raise _Unfit("Give true or false.")
    return value


def _date(field: Field, value: Any) -> str:
    with suppress(ValueError):
        return date.fromisoformat(_text(field, value).strip()).isoformat()
    raise _Unfit("Give a date such as 2025-03-31.")


def _datetime(field: Field, value: Any) -> str:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(_text(field, value).strip().upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat().replace("+00:00", "Z")
    raise _Unfit("Give an RFC 3339 time, such as 2025-03-31T09:30:00Z.")


def _visible(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))


def _email(field: Field, value: Any) -> str:
    address = _visible(_text(field, value)).strip().lower().removeprefix("mailto:")
    try:
        # Django's rules allow only ASCII before the @, but mail allows letters of any script.
        validate_email(address if address.isascii() else _LETTER.sub("a", address))
    except ValidationError:
        raise _Unfit("Give an email address, such as lan@example.com.") from None
    return address


def _phone(field: Field, value: Any) -> str:
    """With a country code, E.164. Without one the country is unknown, so the number stays as it was typed."""
    typed = " ".join(_visible(_text(field, value)).split()).removeprefix("tel:")
    parts = PHONE.fullmatch(typed) if len(typed) < 60 else None
    if parts is None or not 3 <= sum(map(str.isdecimal, parts["number"])) <= 17:
        raise _Unfit("Give a phone number, such as +84 90 123 4567 or (171) 555-2222.")
    if "+" not in typed:
        return typed
    try:
        number = phonenumbers.parse(parts["number"])
    except phonenumbers.NumberParseException:
        raise _Unfit("After + comes a country code and then the number, as in +84 90 123 4567.") from None
    extension = f" ext. {parts['extension']}" if parts["extension"] else ""
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164) + extension


def _url(field: Field, value: Any) -> str:
    address = _text(field, value).strip()
    if not _SCHEME.match(address) and "@" not in address.partition("/")[0]:
        address = f"https://{address}"
    try:
        _WEB_ADDRESS(address)
    except ValidationError:
        raise _Unfit("Give a web address, such as https://example.com/about.") from None
    return re.sub(r"^\w+://[^/?#@]+(?=$|[/?#])", lambda origin: origin[0].lower(), address)


def _choice(field: Field, value: Any) -> str:
    given = unicodedata.normalize("NFC", _text(field, value)).strip().casefold()
    for choice in field.choices:
        if choice.casefold() == given:
            return choice
    raise _Unfit(f"Choose one of: {', '.join(field.choices)}.")


def _reference(field: Field, value: Any) -> str:
    reference = unicodedata.normalize("NFC", _text(field, value))
    type_name, _, key = reference.partition("/")
    if not key or field.target not in (None, type_name):
        raise _Unfit(f"Name a record as {field.target or 'type'}/key.")
    return reference


_CLEANERS: dict[str, Callable[[Field, Any], Any]] = {
    FieldType.TEXT: _text,
    FieldType.NUMBER: _number,
    FieldType.MONEY: _money,
    FieldType.BOOLEAN: _boolean,
    FieldType.DATE: _date,
    FieldType.DATETIME: _datetime,
    FieldType.EMAIL: _email,
    FieldType.PHONE: _phone,
    FieldType.URL: _url,
    FieldType.CHOICE: _choice,
    FieldType.REFERENCE: _reference,
}

"""Reads a number in each way that its spelling allows."""

import math
import re
import unicodedata
from decimal import Decimal

import regex

_PLAIN_INTEGER = re.compile(r"-?[0-9]{1,30}")
_CURRENCY = (
    r"(?:[A-Z]{0,3}\p{Sc}|USD|EUR|GBP|JPY|CNY|RMB|VND|VNĐ|CHF|CAD|AUD|NZD|SGD|HKD|TWD|KRW|INR|THB|IDR|MYR|PHP|BRL|MXN"
    r"|SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB|UAH|TRY|ZAR|AED|SAR|ILS|kr\.?|Fr\.|Rs\.?|Rp|zł|Kč|Ft|đồng|đ|元|円|원)"
)
_NUMBER = regex.compile(
    rf"(?P<sign>[-+(])? ?(?P<currency>{_CURRENCY})? ?(?P<sign>[-+(])? ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?)(?:[.,]-|\.)?(?P<exponent>e[-+]?[0-9]{1,3})?"
    rf"(?P<sign>[-)])? ?(?:(?P<percent>%)|(?P<myriad>[万萬亿億])? ?(?P<currency>{_CURRENCY})?)(?P<sign>[-)])?",
    regex.IGNORECASE,
)
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_MYRIADS = {None: 0, "万": 4, "萬": 4, "亿": 8, "億": 8}
_CURRENCIES_WITHOUT_CENTS = frozenset({"₫", "đ", "đồng", "vnd", "vnđ", "円", "jpy", "₩", "원", "krw"})
_LOOKALIKES = str.maketrans("−–’", "--'")
# Groups of three, or India's groups of two before the last.
_DIGITS = {
    mark: re.compile(
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<group>[{other}' ])(?:(?:\d{{3}}(?P=group))*|(?:\d\d(?P=group))+)\d{{3}})"
        rf"(?:[{mark}](?P<fraction>\d+))?"
    )
    for mark, other in ((".", ","), (",", "."))
}
_MAX_CHARACTERS = 400


_CODES = {
    sign: code
    for code, signs in {
        "USD": "$ us$",
        "EUR": "€",
        "GBP": "£",
        "VND": "₫ đ đồng vnđ",
        "CNY": "元 rmb cn¥",
        "JPY": "円 jp¥",
        "KRW": "₩ 원",
        "INR": "₹",
        "THB": "฿",
        "RUB": "₽",
        "UAH": "₴",
        "TRY": "₺",
        "ILS": "₪",
        "PHP": "₱",
        "AUD": "a$ au$",
        "CAD": "c$ ca$",
        "HKD": "hk$",
        "NZD": "nz$",
        "SGD": "s$ sg$",
        "TWD": "nt$",
        "BRL": "r$",
        "MXN": "mx$",
        "CHF": "fr",
        "IDR": "rp",
        "PLN": "zł",
        "CZK": "kč",
        "HUF": "ft",
    }.items()
    for sign in signs.split()
}
SHARED_SIGNS = {"¥": ("CNY", "JPY"), "kr": ("SEK", "NOK", "DKK", "ISK"), "Rs": ("INR", "PKR", "LKR", "NPR")}
"""Signs that several currencies use, and that no one of them can be taken for."""
_ANY_CODE = re.compile(r"^[A-Z]{3}(?![A-Za-z])|(?<![A-Za-z])[A-Z]{3}$")
_DOLLARS = ("AUD", "CAD", "HKD", "NZD", "SGD", "TWD", "MXN")


def currency_in(text: str, *, meant: str | None = None) -> str | None:
    """The ISO code of an amount's currency, or one of `SHARED_SIGNS`. `meant` counts unless the text says otherwise."""
    parts = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text[:_MAX_CHARACTERS]).translate(_LOOKALIKES))
    signs = [each.lower().removesuffix(".") for each in parts.captures("currency")] if parts else []
    if not signs:
        return code[0] if (code := _ANY_CODE.search(text)) else meant
    # Of the two in `$5 CAD`, the code says more.
    sign = max(signs, key=len)
    shared = next((each for each in SHARED_SIGNS if each.lower() == sign), None)
    if meant in (_DOLLARS if sign == "$" else SHARED_SIGNS.get(shared or "", ())):
        return meant
    return shared or _CODES.get(sign, sign.upper())


def money_readings(text: str) -> dict[str, int | float]:
    """Where an amount is expected, any three capitals beside it are its currency, and no unit."""
    return number_readings(text) or number_readings(_ANY_CODE.sub("", text, count=1).strip())


def number_readings(text: str) -> dict[str, int | float]:
    """Map each decimal mark under which the text is a number to that number. `12%` is 0.12, as in a spreadsheet."""
    if _PLAIN_INTEGER.fullmatch(text):
        return dict.fromkeys(_DIGITS, int(text))
    if len(text) > _MAX_CHARACTERS or any(unicodedata.category(c) == "No" for c in text if not c.isascii()):
        return {}  # Normalising would turn 10² into 102.
    parts = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text).translate(_LOOKALIKES))
    sign = _SIGNS.get("".join(parts.captures("sign"))) if parts else None
    if not parts or not sign:
        return {}
    exponent = int((parts["exponent"] or "e0")[1:]) + _MYRIADS[parts["myriad"]] - (2 if parts["percent"] else 0)
    readings: dict[str, int | float] = {}
    for mark, pattern in _DIGITS.items():
        digits = pattern.fullmatch(parts["digits"])
        if not digits or (digits["group"] and parts["exponent"]):
            continue
        whole = re.sub(r"\D", "", digits["whole"])
        value = Decimal(f"{'-' if sign < 0 else ''}{whole}.{digits['fraction'] or 0}e{exponent}")
        if math.isfinite(value):
            readings[mark] = int(value) if value == int(value) else float(value)
    if (parts["currency"] or "").lower() in _CURRENCIES_WITHOUT_CENTS and not parts["myriad"] and len(readings) == 2:
        return dict.fromkeys(readings, max(readings.values(), key=abs))
    return readings

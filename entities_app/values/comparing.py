"""The forms in which values and names are indexed, so that B-trees can filter, sort and match them."""

import re
import struct
import unicodedata
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

import regex

from entities_app.values.cleaning import PHONE
from entities_app.values.fields import Field, FieldType, items_of
from entities_app.values.money import split_money
from rollbook_core.search.spellings import simplified
from rollbook_core.search.words import fold, normalise, stable_hash

RANK_CHARACTERS = 120
PHONE_TAIL = 7
"""The digits that stay the same however a number's country and area are written."""

_SPACE_IN_HAN = regex.compile(r"(?<=\p{Han}) (?=\p{Han})")
_NOT_IN_A_NAME = regex.compile(r"[^\p{L}\p{M}\p{N}+#]")
_LEGAL_FORMS = regex.compile(
    r"\b(?:the|inc|incorporated|ltd|limited|llc|llp|plc|corp|corporation|co|company|gmbh|ag|kg|sa|sas|sarl|srl|spa"
    r"|bv|nv|ab|oy|pty|pte|jsc|cong ty|cty|tnhh|co phan|cp|mtv)\b|(?:股份)?(?:有限(?:责任)?)?公司|株式会社"
)


@lru_cache(maxsize=2_000)
def slot(type_id: int, name: str) -> int:
    """Stands for one field of one type."""
    return stable_hash(f"{type_id}/{name}")


def folded(text: str) -> str:
    """Text as it sorts: letter case, accents, spacing and Chinese script aside."""
    return folded_whole(text[: 4 * RANK_CHARACTERS])[:RANK_CHARACTERS]


def folded_whole(text: str) -> str:
    plain = fold(normalise(" ".join(text.split())))
    return plain if plain.isascii() else _SPACE_IN_HAN.sub("", simplified(plain))


def beyond_rank(item: Any, its_rank: str) -> str | None:
    """A text folded whole, if its rank holds only the start."""
    is_cut = isinstance(item, str) and (len(its_rank) == RANK_CHARACTERS or len(item) > RANK_CHARACTERS)
    return folded_whole(item) if is_cut else None


def rank(field: Field, item: Any) -> str:
    """Text that sorts byte by byte as the values do, so that one column serves every field type."""
    match field.type:
        case FieldType.NUMBER | FieldType.BOOLEAN:
            return _number_rank(item)
        case FieldType.MONEY:
            amount, currency = split_money(item)
            return f"{currency} {_number_rank(float(amount))}"
        case FieldType.DATETIME:
            return datetime.fromisoformat(item).isoformat(timespec="microseconds")
        case FieldType.PHONE:
            return re.sub(r"\D", "", item)
        case FieldType.REFERENCE:
            return str(item["ref"])
    return folded(item)


def _number_rank(number: float) -> str:
    (bits,) = struct.unpack(">Q", struct.pack(">d", number))
    return f"{bits ^ (2**64 - 1 if number < 0 else 2**63):016x}"


def value_digest(type_id: int, field: Field, item: Any) -> int:
    """The same for equal values of one field. A rank alone is too coarse: it is cut short, and drops accents."""
    exact = rank(field, item) if field.type in (FieldType.PHONE, FieldType.REFERENCE) else str(item)
    return stable_hash(f"{type_id}/{field.name}/{unicodedata.normalize('NFC', exact)}")


def former_digest(type_id: int, field: Field, item: Any) -> int:
    """Finds a record by an address or a unique value that it no longer holds, whatever the field is called by then."""
    return stable_hash(f"was/{type_id}/{phone_digits(str(item)) if field.type == FieldType.PHONE else item}")


def former_digests(
    type_id: int, fields: Mapping[str, Field], old: Mapping[str, Any], new: Mapping[str, Any]
) -> set[int]:
    return {
        former_digest(type_id, field, item)
        for name, value in old.items()
        if (field := fields.get(name)) and (field.unique or field.type == FieldType.EMAIL)
        for item in items_of(value)
        if item not in items_of(new.get(name)) and not isinstance(item, dict)
    }


def phone_digits(number: str) -> str:
    """Without an extension, or the zeros that are dialled before an area or a country."""
    parts = PHONE.fullmatch(number)
    return re.sub(r"\D", "", parts["number"] if parts else number).lstrip("0")


def same_phone(one: str, other: str) -> bool:
    """Whether both could be one line, written with more or less of its prefix."""
    shorter, longer = sorted((phone_digits(one), phone_digits(other)), key=len)
    return longer.endswith(shorter)


def contact_digest(field_type: str, item: str) -> int:
    """Finds an email address or a phone number, whichever field holds it."""
    return stable_hash(f"tel:{phone_digits(item)[-PHONE_TAIL:]}" if field_type == FieldType.PHONE else f"to:{item}")


def bare_name(name: str) -> str:
    """A name without punctuation and legal forms: `ACME, Ltd.` gives `acme`. Numbers stay."""
    plain = " ".join(_NOT_IN_A_NAME.sub(" ", folded(name).replace(".", "")).split())
    return " ".join(_LEGAL_FORMS.sub(" ", plain).split()) or plain or name


def likeness_digest(name: str) -> int:
    """The same for names that differ only in legal form or in the order of their words, but not of their numbers."""
    words = bare_name(name).split()
    numbers = [word for word in words if any(map(str.isdecimal, word))]
    return stable_hash("like:" + " ".join([*sorted(word for word in words if word not in numbers), *numbers]))

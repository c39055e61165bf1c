"""Reads an address book of vCards as a table with a row for each card."""

import re
from collections.abc import Iterator
from typing import Any

import vobject

from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.source import Source, clean
from rollbook_core.reading.tables.cells import SEVERAL, Cell, Row, Table

_CARD = re.compile(r"^BEGIN:VCARD\s.*?(?:^END:VCARD|\Z)", re.IGNORECASE | re.MULTILINE | re.DOTALL)
_PLAIN = {
    "Email": "email",
    "Phone": "tel",
    "Title": "title",
    "Birthday": "bday",
    "Website": "url",
    "Nickname": "nickname",
    "Notes": "note",
}


def read_vcards(source: Source) -> list[Table]:
    cards = [_card(number, found[0]) for number, found in enumerate(_CARD.finditer(source.text()), 1)]
    columns = [name for name in cards[0] if name == "Name" or any(card[name] for card in cards)] if cards else []

    def rows() -> Iterator[Row]:
        return (Row(number, [card[name] or None for name in columns]) for number, card in enumerate(cards, 1))

    return [Table("", columns, [], len(cards), rows)] if cards else []


def _card(number: int, text: str) -> dict[str, Cell]:
    try:
        contents = vobject.readOne(text + "\n", allowQP=True).contents
    except (vobject.base.VObjectError, ValueError, LookupError):
        raise Unreadable("damaged", f"Card {number} is not a whole vCard. Export the contacts again.") from None

    def values(name: str) -> list[Any]:
        return [line.value for line in sorted(contents.get(name, ()), key=lambda line: not _is_preferred(line))]

    card: dict[str, Cell] = {"Name": next(filter(None, map(_text, values("fn"))), "") or _name(values("n"))}
    card |= {heading: f" {SEVERAL} ".join(filter(None, map(_text, values(name)))) for heading, name in _PLAIN.items()}
    card["Company"] = next((_text(each[0]) for each in values("org") if each), "")
    card["Address"] = "\n".join(", ".join(filter(None, _text(each).splitlines())).strip(", ") for each in values("adr"))
    card["Tags"] = [_text(tag) for each in values("categories") for tag in each if tag != "myContacts"]
    return card


def _is_preferred(line: Any) -> bool:
    kinds = [*line.params.get("TYPE", ()), *line.singletonparams, *line.params]
    return "pref" in map(str.lower, kinds)


def _name(names: list[Any]) -> str:
    """For a card that lacks the name as it is shown."""
    for name in names:
        given, middle, family = map(_text, (name.given, name.additional, name.family))
        if re.fullmatch(r"[\u3040-\u9fff\uac00-\ud7af]+", family + given):
            return family + middle + given
        return " ".join(filter(None, (given, middle, family)))
    return ""


def _text(value: Any) -> str:
    return clean(" ".join(value) if isinstance(value, list) else str(value)).strip()

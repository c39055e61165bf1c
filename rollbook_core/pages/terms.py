"""Translating the short names that the services use, such as a role, a status or a kind, when a page shows one."""

from django.utils.text import capfirst
from django.utils.translation import pgettext

CONTEXT = "term"
"""The catalogue's context for these. `makemessages` collects those of choices, kinds and encodings by itself."""
OTHERS = (
    *("yes", "no", "agents", "members", "audit events", "detect it"),
    # What an erasure's review and an undo do to an item.
    *("erase", "keep", "erased", "gone", "reopened", "reverted", "changed", "removed"),
    # The fields of a memory, a record and a session.
    *("content", "scope", "categories", "fact", "importance", "source", "thread", "speaker", "metadata", "private"),
    *("key", "value", "status", "name", "aliases", "variables", "valid until", "superseded by", "merged into"),
    *("observed at", "expires at"),
    # The types of a record's fields.
    *("text", "number", "money", "boolean", "date", "datetime", "email", "phone", "choice", "reference"),
)


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]


def term(english: object) -> str:
    """It keeps its capital, or its lack of one. Never pass a user's own text."""
    text = str(english or "")
    known = uncapitalised(text)
    translated = pgettext(CONTEXT, known) if text else known
    return text if translated == known else translated if text == known else str(capfirst(translated))

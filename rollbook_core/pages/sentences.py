"""Translating what the services say, at the moment that a page shows it.

A refusal, a warning or a job's error is written in English: the API promises those words, and many are stored long
before anyone reads them. So a page finds each sentence among the catalogue's, where `{0}` stands for what varies.
"""

import re
from functools import cache
from importlib.resources import files

from babel.messages.pofile import read_po
from django.conf import settings
from django.utils.translation import get_language, pgettext

from rollbook_core.pages.terms import term

CONTEXT = "said"
"""The catalogue's context for these sentences. `makemessages` collects them from the source."""
BLANK = re.compile(r"\{(\d+)\}")
SENTENCE_END = re.compile(r"(?<=[.?])\s+")

CLAUSES = (
    *("page {0}", "pages {0}", "slide {0}", "slides {0}", ", even by OCR", "{0} or ", "Another record"),
    *("a HEIC or AVIF picture", "a sound or a video", "a program", "a database", "an Outlook mailbox"),
    *("an SVG drawing", "its other cells disagree", "no other cell settles it", "has the same key", "says the same"),
    *("is being read already", "has no stored file: try its URL again", "they name different facts"),
    *("their metadata differs", "that one expires first", "they seem to be about different subjects"),
    *("it gave no text", "only one of them expires", "one of them is a merge already"),
    *("is empty", "is not the JSON that was asked for", "uuencoded data", "data in hexadecimal"),
)
"""What the services put into a blank. They are in the catalogue beside the sentences."""

# In these, a blank holds a status or the like, and never a user's text.
_WITH_TERMS = (
    *("This would exceed the tenant's quota", "{0}, or ask whoever runs", "The memory {0} is {1}."),
    *("This document is {0}", "This proposal was {0}"),
)
_FIELD = re.compile(r"(\S+: )(?=[A-Z])")
# A name inside a sentence may hold full stops of its own.
_MOST_PIECES = 4
_LONGEST = 2_000


def said(text: object) -> str:
    """The text in the page's language. A sentence that the catalogue lacks stays in English."""
    text = str(text or "")
    if get_language() in (None, settings.LANGUAGE_CODE) or len(text) > _LONGEST:
        return text
    pieces, done = SENTENCE_END.split(text), []
    while pieces:
        tries = ((count, _sentence(" ".join(pieces[:count]))) for count in range(1, min(len(pieces), _MOST_PIECES) + 1))
        count, sentence = next(((count, each) for count, each in tries if each), (1, pieces[0]))
        done.append(sentence)
        del pieces[:count]
    return " ".join(done).replace("。 ", "。")


def _sentence(english: str, *, clause: bool = False) -> str | None:
    if (field := _FIELD.match(english)) and (rest := _sentence(english[field.end() :])):
        return field[1] + rest
    for original, pattern in _patterns():
        if (original in CLAUSES) == clause and (found := pattern.fullmatch(english)):
            values = [*map(term if original.startswith(_WITH_TERMS) else _inner, found.groups())]
            return BLANK.sub(lambda blank: values[int(blank[1])], pgettext(CONTEXT, original))  # noqa: B023
    return None


def _inner(value: str) -> str:
    """What fills a blank is a user's text or a number, unless it is a sentence or a clause of ours."""
    return said(value) if value.endswith(".") else _sentence(value, clause=True) or value


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    """Those with the most words of their own come first. Every language's catalogue lists the same."""
    with (files(__package__) / "locale/vi/LC_MESSAGES/django.po").open("rb") as file:
        originals = [str(message.id) for message in read_po(file) if message.context == CONTEXT]
    originals.sort(key=lambda each: -len(BLANK.sub("", each)))
    return [(each, _pattern(each)) for each in originals]


def _pattern(original: str) -> re.Pattern[str]:
    """A clause about pages takes numbers only, so that a title such as "page one" stays as it is."""
    blank = r"(\d[\d, -]*)" if original in CLAUSES and original.endswith("{0}") else "(.*?)"
    return re.compile(blank.join(map(re.escape, BLANK.split(original)[::2])), re.DOTALL)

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

CONTEXT = "said"
"""The catalogue's context for these sentences. `makemessages` collects them from the source."""
BLANK = re.compile(r"\{(\d+)\}")
SENTENCE_END = re.compile(r"(?<=[.?])\s+")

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


def _sentence(english: str) -> str | None:
    if (field := _FIELD.match(english)) and (rest := _sentence(english[field.end() :])):
        return field[1] + rest
    for original, pattern in _patterns():
        if found := pattern.fullmatch(english):
            return BLANK.sub(lambda blank: _inner(found[int(blank[1]) + 1]), pgettext(CONTEXT, original))
    return None


def _inner(value: str) -> str:
    """What fills a blank is a user's text or a number, unless it is a sentence too."""
    return said(value) if value.endswith(".") else value


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    """Those with the most words of their own come first. Every language's catalogue lists the same."""
    with (files(__package__) / "locale/vi/LC_MESSAGES/django.po").open("rb") as file:
        originals = [str(message.id) for message in read_po(file) if message.context == CONTEXT]
    originals.sort(key=lambda each: -len(BLANK.sub("", each)))
    return [(each, re.compile("(.*?)".join(map(re.escape, BLANK.split(each)[::2])), re.DOTALL)) for each in originals]

"""Cutting a text of any script into sentences, and telling statements from small talk."""

import textwrap
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import regex

from rollbook_core.search.words import SPACED, fold, normalise

LONGEST_SENTENCE = 1_000
LONGEST_SMALL_TALK = 120

_ABBREVIATION = r"(?:Mrs?|Ms|Dr|Prof|St|Jr|Sr|Tp|TP|TS|ThS|vs|approx|e\.g|i\.e|\p{Lu})"
_CLOSING = r"[\p{Pe}\p{Pf}\"']*+"
_SENTENCE_END = regex.compile(
    rf"(?<!\b{_ABBREVIATION}|\.)\.++{_CLOSING}(?=\s++[^\p{{Ll}}\d]|[\p{{Han}}])"
    rf"|(?<=\p{{L}}{{5}}|\d)\.(?=\s)"
    rf"|(?<![!?])[!?]++{_CLOSING}(?=\s|\p{{Han}})"
    rf"|[\p{{Sentence_Terminal}}--[.!?．]]++{_CLOSING}",
    regex.V1,
)
_WRAPPED_LINE = regex.compile(r"(?<=[^\n]{60}[\p{L},])\r?\n(?=\p{Ll}++[ ,.])")
_LIST_MARK = regex.compile(r"^\s*(?:(?:[-*+>]|#{1,6}|\d{1,2}[.)])\s+|[•·]\s*|\d{1,2}、)")
_LABEL = regex.compile(r"^\w[\w ]{0,30}[:：]\s*")
_QUESTION = regex.compile(rf"(?:[?？؟]|[吗嗎][。！]?){_CLOSING}$")
_REQUEST_TO_REMEMBER = regex.compile(r"\b(?:remember|note) that\b|\bghi nhớ\b|记住|記住", regex.IGNORECASE)


def _plain(text: str) -> str:
    return fold(normalise(text)).replace("’", "'")


@cache
def _any_of(*kinds: str) -> regex.Pattern[str]:
    """Compiled on first use, since that is slow and most commands never need it."""
    listed = tomllib.loads((files(__package__) / "small_talk.toml").read_text(encoding="utf-8"))
    phrases = {normalise(phrase.strip()) for kind in kinds for phrase in listed[kind].split(",")}
    edge = rf"(?:(?<!{SPACED})|(?!{SPACED}))"
    # Vietnamese is often typed without accents, but accents that are typed tell words apart.
    return regex.compile(
        rf"{edge}\L<phrases>{edge}", regex.V1 | regex.IGNORECASE, phrases=phrases | set(map(_plain, phrases))
    )


_ADDRESSEE = regex.compile(r"\W*(?:(?:\p{Lu}[\p{Ll}\p{M}]+\W*){1,2}|\p{Han}{1,2}(?:先生|女士|小姐|老师|经理|总)\W*)")
_AFTER_GREETING = regex.compile(r"\s*[,，、]\s*")


def split_sentences(text: str) -> Iterator[str]:
    for line in _WRAPPED_LINE.sub(" ", text).splitlines():
        line = _LIST_MARK.sub("", line)
        ends = [found.end() for found in _SENTENCE_END.finditer(line)]
        for start, end in zip([0, *ends], [*ends, len(line)], strict=True):
            # Thai has no full stop, and a log may have none either.
            yield from textwrap.wrap(line[start:end].strip(), LONGEST_SENTENCE, break_on_hyphens=False)


def statements(text: str) -> list[str]:
    """The sentences that say something: no greetings, filler or questions."""
    return [_without_greeting(each) for each in split_sentences(text) if not (_asks(each) or _is_small_talk(each))]


def sentence_key(sentence: str) -> str:
    """Equal for sentences that differ only in letter case, spacing and the mark that ends them."""
    return regex.sub(r"\s+|(?<!\p{Sentence_Terminal})\p{Sentence_Terminal}++$", "", normalise(sentence.strip()))


def _asks(sentence: str) -> bool:
    return bool(_QUESTION.search(sentence)) and not _REQUEST_TO_REMEMBER.search(sentence)


def _is_small_talk(sentence: str) -> bool:
    if not any(map(str.isalnum, sentence)):
        return True
    said = _LABEL.sub("", sentence).replace("’", "'")
    # After a label, a bare "yes" or "good" is the value of a field.
    needed = _any_of("greetings") if _LABEL.match(sentence) else _any_of("greetings", "fillers")
    if len(said) > LONGEST_SMALL_TALK or not needed.search(said):
        return False
    rest = _any_of("greetings", "fillers", "padding").sub(" ", said)
    return not any(map(str.isalnum, rest)) or bool(_any_of("greetings").match(said) and _ADDRESSEE.fullmatch(rest))


def _without_greeting(sentence: str) -> str:
    greeting = _any_of("greetings").match(sentence)
    comma = greeting and _AFTER_GREETING.match(sentence, greeting.end())
    return sentence[comma.end() :] if comma else sentence


# Recalled context that comes back inside a text. Remembering it would store the same things over and over.


CONTEXT_TAG = "rollbook-context"
"""Wraps the block that `POST /context` gives. Stored text inside it cannot hold a tag."""

_OPEN, _CLOSE = f"<{CONTEXT_TAG}>", f"</{CONTEXT_TAG}>"
_BLOCK = regex.compile(rf"{_OPEN}(?:(?!{_OPEN}).)*?{_CLOSE}", regex.DOTALL)
# What is left of a block that was cut: tags on lines of their own, and "- [author, date] text" with its further lines.
_SCRAP = regex.compile(
    r"^[ \t]*(?:</?[\w-]+>[ \t\r]*$|- \[[^\n]{1,400}?, \d{4}-\d\d-\d\d\] .*(?:\n  .*)*)", regex.MULTILINE
)


def without_context(text: str) -> str:
    return _SCRAP.sub("", _BLOCK.sub("\n", text))

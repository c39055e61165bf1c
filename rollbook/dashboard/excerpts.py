"""The part of a text that shows why a search found it."""

import unicodedata
from functools import cache

import regex
from django.utils.html import format_html, format_html_join

LENGTH = 220
LEAD = 40
# Shorter words are marked only where the query has no longer one: most of them are "a", "of" and "is".
SHORTEST_WORD = 3
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_WORD = regex.compile(rf"(?V1)[\w--{_UNSPACED}]+")
_PAIR = regex.compile(rf"{_UNSPACED}{{2}}|(?<!{_UNSPACED}){_UNSPACED}(?!{_UNSPACED})")


def excerpt(text: str, query: str) -> str:
    """Safe markup, from shortly before the first match, with the query's words marked whatever their accents."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    spans = _matches(_plain(text), _plain(unicodedata.normalize("NFC", query)))
    start = 0
    if spans and spans[0][1] > LENGTH // 2 and len(text) > LENGTH:
        lead = max(0, spans[0][0] - LEAD)
        start = text.find(" ", lead, spans[0][0]) + 1 or lead
    end = start + LENGTH
    pieces, position = ["…" if start else ""], start
    for first, last in spans:
        if last <= end:
            pieces += [text[position:first], format_html("<mark>{}</mark>", text[first:last])]
            position = last
    pieces += [text[position:end], "…" if end < len(text) else ""]
    return format_html_join("", "{}", ((piece,) for piece in pieces))


def _matches(text: str, query: str) -> list[tuple[int, int]]:
    words = _WORD.findall(query)
    words = [word for word in words if len(word) >= SHORTEST_WORD] or words
    patterns = [rf"(?<![\w--{_UNSPACED}]){word}" for word in sorted(set(words), key=len, reverse=True)]
    patterns += _PAIR.findall(query, overlapped=True)
    spans: list[tuple[int, int]] = []
    for match in regex.finditer("(?V1)" + "|".join(patterns), text, overlapped=True) if patterns else ():
        first, last = match.span()
        if spans and first <= spans[-1][1]:
            first, last = spans[-1][0], max(last, spans.pop()[1])
        spans.append((first, last))
    return spans


def _plain(text: str) -> str:
    """One character for each, so that a place in the result is the same place in the text."""
    return "".join(map(_plain_character, text))


@cache
def _plain_character(character: str) -> str:
    base = unicodedata.normalize("NFD", character.lower())[0].replace("đ", "d")
    return base if base.isascii() else character.lower()[0]

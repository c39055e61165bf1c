"""Judge extracted text without knowing its language."""

import unicodedata
from itertools import pairwise

import regex

_NOT_LETTERS = regex.compile(r"[^\p{L}\p{N}]+")
# What a font without a map to Unicode comes out as: unassigned, private and control codes, or glyph names.
_NONSENSE = regex.compile(r"[\p{Cn}\p{Co}\ufffd\x01-\x08\x0e-\x1f\x7f-\x9f]|(?:/(?:g|G|c|C|cid|uni)?[0-9A-F]{1,5}){4,}")
# Word sets list bullets in a symbol font, which has private codes.
_BULLET = regex.compile(r"(?m)^[ \t]*\p{Co}\s")
_REPEAT = regex.compile(r"(.{1,300}?)\1+")
_WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}]+")
_SPACED_OUT = regex.compile(r"(?m)^(?=.*\p{L} \p{L} \p{L})(?=.*\S  +\S) *(?:\S +)+\S *$")
RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
LONGEST_USUAL_WORD = 24


def better_text(first: str, second: str) -> str:
    """pypdf's text, unless PDFium's shows it to be garbled, incomplete, repeated, backwards or wrongly spaced.

    pypdf is the default since it keeps the order of columns and of rotated lines.
    """
    ours, theirs = letters(first), letters(second)
    if not theirs:
        return first
    if _nonsense_share(first) > 2 * _nonsense_share(second) + 0.02:
        return second
    if is_garbled(second):
        return first if ours else second
    if len(ours) < 0.9 * len(theirs):
        return second
    surplus = len(ours) - len(theirs)
    # Bold and shadows can be faked by printing text twice, which PDFium notices.
    if surplus > 3 and _repeated(ours) - _repeated(theirs) > surplus / 2:
        return second
    first = _SPACED_OUT.sub(lambda line: regex.sub(r"(?<=\S) (?=\S)", "", line[0]), first)
    # In vertical text, and where each word is placed by itself, pypdf starts a line for each letter or word.
    if first.count("\n") > 3 * second.count("\n") + 3 or _is_out_of_order(first, second):
        return second
    if _misspaced(first) > 2 * _misspaced(second) + 0.1 * len(ours):
        return second
    return _respaced(first, second)


def is_garbled(text: str) -> bool:
    return _nonsense_share(text) > 0.08


def is_noise(text: str) -> bool:
    return _nonsense_share(text) > 0.5


def letters(text: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text))


def _nonsense_share(text: str) -> float:
    return sum(map(len, _NONSENSE.findall(_BULLET.sub("", text)))) / max(len("".join(text.split())), 1)


def _repeated(text: str) -> int:
    return len(text) - len(_REPEAT.sub(r"\1", text))


def _is_out_of_order(first: str, second: str) -> bool:
    """Whether many right-to-left words follow each other differently in `first`. The order in `second` is measured."""
    if not RIGHT_TO_LEFT.search(second):
        return False
    ours, theirs = (set(pairwise(filter(RIGHT_TO_LEFT.match, map(letters, text.split())))) for text in (first, second))
    return len(ours & theirs) < 0.8 * len(theirs)


def _misspaced(text: str) -> int:
    """How many letters stand alone, or in words that have run together."""
    return sum(length for length in map(len, _WORD.findall(text)) if length == 1 or length > LONGEST_USUAL_WORD)


def _respaced(first: str, second: str) -> str:
    """Take PDFium's spaces in each line that both agree on, since it measures the gaps between letters."""
    theirs = {"".join(line.split()): line for line in second.split("\n") if not RIGHT_TO_LEFT.search(line)}
    return "\n".join(min(theirs.get("".join(line.split()), line), line, key=_misspaced) for line in first.split("\n"))

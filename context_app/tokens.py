"""A token count that real tokenizers stay under.

A byte-level tokenizer never needs more than one token a byte, so that is what everything costs, except words in
ASCII letters. Those are joined by the commonest merges of GPT-2, whose vocabulary is the smallest in use. A common
word then costs one token, and a random key or a rare name nearly one a letter, which no ratio of letters to tokens
could tell apart.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.resources import files
from string import ascii_letters

import regex
from tokenizers.models import BPE

Count = Callable[[str], int]

SPACE = "_"
# No merge reaches across the end of a match, which can only raise the count. The bound keeps the cache small.
_WORD = re.compile(" ?[A-Za-z]{1,32}")
_CHARACTER = regex.compile(r"\X")
_LAST_WORD = regex.compile(r"\s+[^\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{0,20}$")
LONGEST_TOKEN = 20


@cache
def _merges() -> BPE:
    lines = files(__package__).joinpath("merges.txt").read_text("ascii").splitlines()
    pairs = [pair.partition("+")[::2] for line in lines if not line.startswith("#") for pair in line.split()]
    pieces = dict.fromkeys([SPACE, *ascii_letters, *map("".join, pairs)])
    return BPE({piece: number for number, piece in enumerate(pieces)}, pairs)


@lru_cache(maxsize=20_000)
def _saved(word: str) -> int:
    return len(word) - len(_merges().tokenize(word.replace(" ", SPACE)))


def count_tokens(text: str) -> int:
    """Lines add up: a text costs what its lines do, and one for each line break."""
    return len(text.encode()) - sum(map(_saved, _WORD.findall(text)))


def beginning(text: str, tokens: int, count: Count = count_tokens) -> str:
    """As much of a text as fits. It ends after a word if one ends nearby, and never inside an emoji or a syllable."""
    if count(text) <= tokens:
        return text
    fits, too_long = 0, min(len(text), (tokens + 1) * LONGEST_TOKEN)
    while too_long - fits > 1:
        middle = (fits + too_long) // 2
        fits, too_long = (middle, too_long) if count(text[:middle]) <= tokens else (fits, middle)
    while fits > 0:
        # The last character of the slice is the first that does not fit, so it and what it belongs to are left out.
        head = text[: fits + 1]
        word = _LAST_WORD.search(head, max(0, fits - 30))
        head = head[: word.start()] if word else head[: -len(_CHARACTER.findall(head)[-1])]
        if count(head) <= tokens:
            return head
        fits = len(head) - 1
    return ""

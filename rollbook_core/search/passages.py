"""Cutting a long text into parts that each get a vector, and finding the part that answers a query.

One vector blurs what a long text says, and an embedder reads only its start. Stored vectors are numbered by these
parts, so a change to the cutting needs them made again.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import regex
from numpy.typing import NDArray

from rollbook_core.search.terms import QueryTerm, document_terms

Span = tuple[int, int]

# In bytes of UTF-8, which follow what a text says more evenly across scripts than its characters do.
LONG_TEXT = 400
PART = 200
LONGEST_PART = 500
PASSAGE = 600
# Of parts that match within this much of each other, the earliest is taken.
AS_GOOD = 0.1

_SENTENCE = regex.compile(r"\S.*?(?:[.!?…؟।]+[\"'”’)]*(?=\s)|[。！？；]+[”」』）]*|(?=\n)|$)", regex.DOTALL)
_PIECE = regex.compile(r"[^\s，、]{1,40}[，、]?|\S")


def part_spans(text: str) -> list[Span]:
    """Whole sentences, joined while they are short. None for a text that one vector does justice to."""
    if _size(text) <= LONG_TEXT:
        return []
    spans = _joined(text, _sentences(text), PART)
    return spans if len(spans) > 1 else []


def parts_of(text: str) -> list[str]:
    return [text[start:end] for start, end in part_spans(text)]


def best_passage(text: str, terms: Sequence[QueryTerm], meanings: NDArray[np.floating]) -> str | None:
    """The part that matches best, with what follows it. `meanings` are those of the parts, if they have any."""
    if _size(text) <= PASSAGE or not (spans := part_spans(text)):
        return None
    holding = [document_terms(text[start:end]).counts for start, end in spans]
    held = np.array([[term.hash in counts for term in terms] for counts in holding], float)
    # A term that many of the parts hold says little about which one is meant.
    keywords = held @ (1 / np.maximum(held.sum(axis=0), 1))
    scores = keywords / max(keywords.max(), 1) / 2 + (meanings if len(meanings) == len(spans) else 0)
    first = last = int((scores >= scores.max() - AS_GOOD).argmax())
    while last + 1 < len(spans) and _size(text[spans[first][0] : spans[last + 1][1]]) <= PASSAGE:
        last += 1
    return "… " * (first > 0) + text[spans[first][0] : spans[last][1]] + " …" * (last < len(spans) - 1)


def _sentences(text: str) -> Iterator[Span]:
    """One that runs on, as in a script without full stops, is cut between its words."""
    for sentence in _SENTENCE.finditer(text):
        if _size(sentence[0]) <= LONGEST_PART:
            yield sentence.span()
        else:
            yield from _joined(text, (piece.span() for piece in _PIECE.finditer(text, *sentence.span())), 2 * PART)


def _joined(text: str, pieces: Iterator[Span], most: int) -> list[Span]:
    spans: list[Span] = []
    for start, end in pieces:
        if spans and _size(text[spans[-1][0] : end]) <= most:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))

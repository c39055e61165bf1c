"""Matching a query with records that spell it otherwise: what a mistyped word stands for, and what a code implies."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np

from rollbook_core.search.arrays import Mentions
from rollbook_core.search.spellings import corrections
from rollbook_core.search.terms import Kind, QueryTerm, stems
from rollbook_core.search.words import stable_hash

WORD_LETTERS = range(5, 21)
SHORTEST_STEM = 4
MOST_WORDS = 2
FEW_WORDS = 2
JOINED = (Kind.CODE, Kind.NAME)


def slip_terms(
    terms: Sequence[QueryTerm], frequencies: Mapping[int, int], held: Callable[[list[int]], Collection[int]]
) -> list[QueryTerm]:
    """More terms for the words that no record holds. `held` tells which of some terms any record does."""
    words = [term for term in terms if term.kind is Kind.WORD]
    # The mistake may have been stored once too. Only a query of a few words depends on it.
    most = 1 if len(words) <= FEW_WORDS else 0
    doubtful = [
        term
        for term in words
        if frequencies.get(term.hash, 0) <= most and len(term.typed) in WORD_LETTERS and term.typed.isalpha()
    ]
    meant = {
        stable_hash(text): term
        for term in doubtful[:MOST_WORDS]
        for text in _readings(term.typed, likeliest=frequencies.get(term.hash, 0) > 0)
    }
    for term in terms:
        meant.pop(term.hash, None)
    return [QueryTerm(found, Kind.SLIP, meant[found].covers) for found in sorted(held(list(meant)))] if meant else []


def _readings(word: str, *, likeliest: bool) -> Iterator[str]:
    """With a space left out, it stands for a pair of words."""
    yield from (each for each in set(stems(list(corrections(word, likeliest=likeliest)))) if len(each) >= SHORTEST_STEM)
    if not likeliest:
        halves = stems([half for at in range(2, len(word) - 1) for half in (word[:at], word[at:])])
        yield from map(" ".join, zip(halves[::2], halves[1::2], strict=True))


def with_implied(found: Mentions, terms: Sequence[QueryTerm]) -> Mentions:
    """A record that holds a code or a name as one word counts as holding its parts.

    Once any record holds a code, its figures count for no other: XR-2040-A is another part than XR-2040-B.
    """
    spellings = defaultdict(list)
    for place, term in enumerate(terms):
        if term.kind in JOINED:
            spellings[frozenset(term.covers)].append(place)
    for whole, places in sorted(spellings.items(), key=lambda each: len(each[0])):
        if not (holders := np.isin(found.term, places)).any():
            continue
        parts = [at for at, term in enumerate(terms) if term.covers and whole.issuperset(term.covers)]
        rows, times = found.row[holders], found.times[holders]
        figures = [at for at in parts if len(terms[at].covers) > 1 or not terms[at].typed.isalpha()]
        is_code = terms[places[0]].kind is Kind.CODE
        kept = ~np.isin(found.term, figures if is_code else []) | np.isin(found.row, rows)
        implied = (rows.repeat(len(parts)), np.tile(parts, len(rows)), times.repeat(len(parts)))
        row, term_of, count = (np.append(old[kept], new) for old, new in zip(found, implied, strict=True))
        _, first = np.unique(row * len(terms) + term_of, return_index=True)
        found = Mentions(row[first], term_of[first], count[first])
    return found

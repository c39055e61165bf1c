"""How well a record answers a query, on a scale that means the same for every query and so can be thresholded.

A query is made of units: words, syllables or clusters. Those that a record holds speak for it, and those that it
lacks speak against it, each by its rarity.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from rollbook_core.search.terms import Kind, QueryTerm

MEANING_SHARE = 0.62
# The closeness of a right answer stays well under 1.
STRETCH = 1.15
# A record in another language shares few words with the query, so its meaning has to count this much more.
FOREIGN_MEANING = 1.9
# No model reads every language well, so most of the query's words are enough by themselves.
WORDS_ALONE = 0.6

# A word has about two syllables. A cluster is most of one.
UNIT_WEIGHTS = {Kind.WORD: 2.2, Kind.SYLLABLE: 1.0, Kind.CLUSTER: 0.8}
# How much of a unit's weight a record earns by holding a term of each kind. Out of its phrase, a syllable is usually
# part of some other word.
CREDITS = {Kind.WORD: 1.0, Kind.PHRASE: 1.0, Kind.CLUSTER_PAIR: 0.5, Kind.SYLLABLE: 0.25, Kind.CLUSTER: 0.01}
ROOT_CREDIT = 0.8
SLIP_CREDIT = 0.7
# How much of what a partial match does not earn counts against the record.
DOUBT = 0.5

# Rarity is judged as if this many unrelated records were there too, so that it holds in a collection of one.
UNSEEN_RECORDS = 100
# Over 1, so that one rare word outweighs several common ones, and six words of twelve say more than one of two.
EMPHASIS = 1.5
# What a missing unit costs: more in a large collection, where some record matches the rest by chance.
MISSING_COST = 0.7
CHANCE_COST = 2.0


class Relevance:
    """Judges records against one query, given how many of `size` records hold each of its terms."""

    def __init__(self, terms: Sequence[QueryTerm], trust: float, size: int, frequencies: Mapping[int, int]) -> None:
        # An embedder that reads half of a query understands less than half of it.
        self._meaning_share = MEANING_SHARE * trust**2
        self._missing_cost = MISSING_COST + CHANCE_COST * math.log(size + 1) / math.log(size + UNSEEN_RECORDS)
        rarity = {term.hash: _rarity(size, frequencies.get(term.hash, 0)) for term in terms}
        covering: dict[int, list[QueryTerm]] = defaultdict(list)
        # Whatever holds a code or a name as one word is given its parts too.
        for term in (term for term in terms if term.kind not in (Kind.CODE, Kind.NAME)):
            for unit in term.covers:
                covering[unit].append(term)
        self._weights: dict[int, float] = {}
        self._credits: dict[int, dict[int, float]] = defaultdict(dict)
        for term in terms:
            if term.kind in UNIT_WEIGHTS:
                self._weights[term.hash] = _weight(term, covering[term.hash], rarity)
                for other, credit in _credits(term, covering[term.hash], rarity).items():
                    self._credits[other][term.hash] = credit
        self._total = math.fsum(self._weights.values())

    def of(self, closeness: float | None, held: Iterable[int], *, foreign: bool = False) -> float:
        """From 0 to 1, for a record with this calibrated cosine that holds these of the query's terms."""
        share = 0.0 if closeness is None else self._meaning_share
        meaning = share * (closeness or 0.0) * (FOREIGN_MEANING if foreign else 1)
        coverage = self._coverage(held)
        return min(1.0, max(STRETCH * (meaning + (1 - share) * coverage), WORDS_ALONE * coverage))

    def _coverage(self, held: Iterable[int]) -> float:
        earned: dict[int, float] = {}
        for term in held:
            for unit, credit in self._credits.get(term, {}).items():
                earned[unit] = max(credit, earned.get(unit, 0.0))
        found = math.fsum(self._weights[unit] * credit for unit, credit in earned.items())
        if not found:
            return 0.0
        touched = math.fsum(self._weights[unit] for unit in earned)
        missing = self._total - touched + DOUBT * (touched - found)
        evidence = math.pow(found, EMPHASIS)
        return evidence / (evidence + self._missing_cost * missing)


def _weight(unit: QueryTerm, covering: Sequence[QueryTerm], rarity: Mapping[int, float]) -> float:
    """Every cluster is common, so one takes the rarity of its commonest pair, which is the one inside its word."""
    pairs = [rarity[term.hash] for term in covering if term.kind is Kind.CLUSTER_PAIR and len(term.covers) > 1]
    meant = [rarity[term.hash] for term in covering if term.kind is Kind.SLIP]
    return UNIT_WEIGHTS[unit.kind] * min(pairs + meant, default=rarity[unit.hash])


def _credits(unit: QueryTerm, covering: Sequence[QueryTerm], rarity: Mapping[int, float]) -> dict[int, float]:
    """What each term earns of a unit. The best earns it all, even if the query is too short to hold a phrase."""
    best = max(CREDITS.get(term.kind, 0.0) for term in covering)
    return {
        # A root that many other words share says little of this one.
        term.hash: CREDITS[unit.kind] / best * ROOT_CREDIT * min(1.0, rarity[term.hash] / rarity[unit.hash])
        if term.kind is Kind.ROOT
        else SLIP_CREDIT
        if term.kind is Kind.SLIP
        else CREDITS[term.kind] / best
        for term in covering
    }


def _rarity(size: int, frequency: int) -> float:
    """1 for a term that no record holds, and near 0 for one that all of many hold."""
    records = max(size, frequency) + UNSEEN_RECORDS
    return math.pow(math.log(records / (frequency + 0.5)) / math.log(records / 0.5), EMPHASIS)

"""How well a record answers a query, on a scale that means the same for every query and so can be thresholded.

The words of the query that a record holds speak for it, and those that it lacks speak against it, each by its rarity.
"""

import math
from collections.abc import Mapping, Sequence

from rollbook_core.search.terms import Kind, QueryTerm

MEANING_SHARE = 0.7
# The cosine of a right answer stays well under 1.
STRETCH = 1.15

# A word says more than a syllable, of which most words have two.
UNIT_WEIGHTS = {Kind.WORD: 1.6, Kind.SYLLABLE: 1.0, Kind.CLUSTER: 1.0}
# How much of a unit's weight a record earns by holding a term of this kind. Out of its phrase, a syllable is
# usually part of some other word.
CREDITS = {Kind.WORD: 1.0, Kind.PHRASE: 1.0, Kind.CLUSTER_PAIR: 0.5, Kind.SYLLABLE: 0.25, Kind.CLUSTER: 0.0}
ROOT_CREDIT = 0.8
# How much of what a partial match does not earn counts against the record.
DOUBT = 0.5

# Rarity is judged as if this many unrelated records were there too, so that it holds in a collection of one.
UNSEEN_RECORDS = 100
# Over 1, so that one rare word outweighs several common ones, and much evidence outweighs a little in like proportion.
EMPHASIS = 1.5
# What a missing word costs: more in a large collection, where some record matches the rest by chance.
MISSING_COST = 0.7
CHANCE_COST = 2.0


class Relevance:
    """Judges records against one query, given how many of `size` records hold each of its terms."""

    def __init__(self, terms: Sequence[QueryTerm], trust: float, size: int, frequencies: Mapping[int, int]) -> None:
        # An embedder that reads half of a query understands less than half of it.
        self._meaning_share = MEANING_SHARE * trust**2
        self._missing_cost = MISSING_COST + CHANCE_COST * math.log(size + 1) / math.log(size + UNSEEN_RECORDS)
        rarity = {term.hash: _rarity(size, frequencies.get(term.hash, 0)) for term in terms}
        units = {term.hash: UNIT_WEIGHTS[term.kind] for term in terms if term.kind in UNIT_WEIGHTS}
        self._weights = {unit: weight * rarity[unit] for unit, weight in units.items()}
        # A unit's best term earns all of it, even where the query is too short to hold a phrase.
        best = dict.fromkeys(units, 0.0)
        for term in terms:
            for unit in term.covers if term.kind is not Kind.ROOT else ():
                best[unit] = max(best[unit], CREDITS[term.kind])
        own = {term.hash: _share(term.kind, best[term.hash]) for term in terms if term.hash in units}
        self._credits = {
            term.hash: [
                # A root that many other words share says little of this one.
                (unit, own[unit] * ROOT_CREDIT * min(1.0, rarity[term.hash] / rarity[unit]))
                if term.kind is Kind.ROOT
                else (unit, _share(term.kind, best[unit]))
                for unit in term.covers
            ]
            for term in terms
        }

    def of(self, cosine: float | None, counts: Mapping[int, int]) -> float:
        """From 0 to 1, for a record with this cosine that holds these of the query's terms."""
        share = 0.0 if cosine is None else self._meaning_share
        return min(1.0, STRETCH * (share * max(cosine or 0.0, 0.0) + (1 - share) * self._coverage(counts)))

    def _coverage(self, counts: Mapping[int, int]) -> float:
        earned: dict[int, float] = {}
        for term in counts:
            for unit, credit in self._credits.get(term, ()):
                if credit > earned.get(unit, 0.0):
                    earned[unit] = credit
        if not earned:
            return 0.0
        found = math.pow(sum(self._weights[unit] * credit for unit, credit in earned.items()), EMPHASIS)
        missing = sum(
            weight * (DOUBT * (1 - earned[unit]) if unit in earned else 1) for unit, weight in self._weights.items()
        )
        return found / (found + self._missing_cost * missing)


def _share(kind: Kind, best: float) -> float:
    return CREDITS[kind] / best if best else 1.0


def _rarity(size: int, frequency: int) -> float:
    """1 for a term that no record holds, and near 0 for one that all of many hold."""
    records = max(size, frequency) + UNSEEN_RECORDS
    return math.pow(math.log(records / (frequency + 0.5)) / math.log(records / 0.5), EMPHASIS)

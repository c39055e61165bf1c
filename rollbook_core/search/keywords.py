"""The keyword leg of a search: which records to consider, by BM25."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rollbook_core.search.packing import unpack_holders
from rollbook_core.search.partitions import Group
from rollbook_core.search.postings import read_holders
from rollbook_core.search.ranking import Corpus, saturation, term_weights
from rollbook_core.search.terms import QueryTerm

# A term is followed to its share of this many records, within these bounds. One that has more is common, and says
# little. It still counts in full for every record that another term, or the meaning, puts forward.
POSTINGS_A_SEARCH = 24_000
POSTINGS_A_TERM = (600, 3_000)


@dataclass(frozen=True)
class KeywordMatches:
    corpus: Corpus
    items: NDArray[np.int64]
    """Best first."""
    whole: bool
    """False if some term was too common to follow to every record."""


def match_keywords(group: Group, terms: Sequence[QueryTerm]) -> KeywordMatches:
    least, most = POSTINGS_A_TERM
    each = min(max(POSTINGS_A_SEARCH // max(len(terms), 1), least), most)
    holders = read_holders(group, [term.hash for term in terms], each)
    corpus = Corpus(group.size, group.average_length, {term: held.frequency for term, held in holders.items()})
    if not holders:
        return KeywordMatches(corpus, np.empty(0, np.int64), True)
    weights = dict(zip((term.hash for term in terms), term_weights(terms, corpus), strict=True))
    item, count, length = unpack_holders(np.concatenate([held.packed for held in holders.values()]))
    scores = np.repeat([weights[term] for term in holders], [len(held.packed) for held in holders.values()])
    scores *= saturation(count, length, corpus)
    items, places = np.unique(item, return_inverse=True)
    # Of equal scores, the later record comes first.
    order = np.argsort(np.bincount(places, scores), kind="stable")[::-1]
    return KeywordMatches(corpus, items[order], all(held.whole for held in holders.values()))

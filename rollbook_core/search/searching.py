"""The second half of a search: inside the caller's transaction, from a prepared query to ranked items."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from rollbook_core.base.sql import by_index
from rollbook_core.search.candidates import Found, find_candidates
from rollbook_core.search.filtering import SearchFilter
from rollbook_core.search.indexing import catch_up_vectors
from rollbook_core.search.periods import named_periods
from rollbook_core.search.postings import term_set
from rollbook_core.search.queries import Query
from rollbook_core.search.ranking import (
    NEWER_FIRST_DEPTH,
    Question,
    Ranked,
    Weights,
    composite,
    likeness,
    newer_first,
    rank,
)
from rollbook_core.search.vectors import Embedding, embeddings_at


@dataclass(frozen=True)
class Notice:
    """Tells the caller that an answer is poorer than it could be, and why."""

    code: str
    detail: str


KEYWORDS_ONLY = Notice("keywords_only", "The embedder is not available, so only keywords were searched.")
VECTORS_PENDING = Notice("vectors_pending", "Some records are still being embedded, and were matched by keywords only.")
EVERYTHING = SearchFilter()


@dataclass(frozen=True)
class Results:
    hits: list[Ranked]
    notices: list[Notice]

    @property
    def items(self) -> list[int]:
        return [hit.item for hit in self.hits]


def search(
    query: Query,
    kind: str,
    *,
    limit: int,
    narrowing: SearchFilter = EVERYTHING,
    min_relevance: float = 0,
    weights: Weights | None = None,
) -> Results:
    """The best items of one kind in the query's partitions."""
    hits: list[Ranked] = []
    notices: list[Notice] = []
    groups = [group for group in query.groups if group.kind == kind]
    depth = max(2 * limit if weights else limit, NEWER_FIRST_DEPTH)
    for group in groups:
        meaning = query.meanings[group.embedder]
        question = Question(
            query.terms, meaning.trust if meaning else 0, named_periods(query.text, query.now), query.now
        )
        with by_index():
            found = find_candidates(query, group, narrowing, 2 * limit)
            ranked = list(islice(rank(question, found.corpus, found.candidates, min_relevance), depth))
            ranked = _newer_first(question, found, ranked)
        hits += composite(question, ranked, weights, limit) if weights else ranked[:limit]
        if meaning is None:
            notices.append(KEYWORDS_ONLY)
        elif found.vectors_missing:
            notices.append(VECTORS_PENDING)
    if VECTORS_PENDING in notices:
        # Nothing else tells us that the operator has changed the server's embedder.
        catch_up_vectors(query.actor)
    if len(groups) > 1:
        # A score is relative to the best hit of its own embedder. Relevance can be compared across them.
        hits.sort(key=lambda hit: -hit.relevance)
    return Results(hits[:limit], list(dict.fromkeys(notices)))


def _newer_first(question: Question, found: Found, ranked: Sequence[Ranked]) -> list[Ranked]:
    embedded = [hit.item for hit in ranked[:NEWER_FIRST_DEPTH] if hit.cosine is not None]

    @cache
    def vectors() -> dict[int, Embedding]:
        return embeddings_at({item: found.partitions[item] for item in embedded})

    @cache
    def terms(item: int) -> frozenset[int]:
        return term_set(found.packed_terms[item])

    def alike(one: int, other: int) -> float:
        first, second = vectors().get(one), vectors().get(other)
        cosine = float(first.vector @ second.vector) if first and second and first.model == second.model else None
        return likeness(question.trust, cosine, lambda: (terms(one), terms(other)))

    return newer_first(ranked, alike)

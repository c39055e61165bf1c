"""The second half of a search: from a prepared query to ranked items."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

from rollbook_core.search.candidates import find_candidates
from rollbook_core.search.features import Evidence, Question
from rollbook_core.search.filtering import SearchFilter, allowed_among
from rollbook_core.search.indexing import EDITION, catch_up_vectors, rebuild_index
from rollbook_core.search.periods import named_periods
from rollbook_core.search.postings import read_holders
from rollbook_core.search.queries import Query, Searched
from rollbook_core.search.ranking import Ranked, Ranking, Weights, composite
from rollbook_core.search.terms import Kind
from rollbook_core.search.variants import slip_terms


@dataclass(frozen=True)
class Notice:
    """Tells the caller that an answer is poorer than it could be, and why."""

    code: str
    detail: str


KEYWORDS_ONLY = Notice("keywords_only", "The embedder is not available, so only keywords were searched.")
VECTORS_PENDING = Notice("vectors_pending", "Some records are still being embedded, and were matched by keywords only.")
EVERYTHING = SearchFilter()
SHORT_QUERY = 4


@dataclass(frozen=True)
class Results:
    hits: list[Ranked]
    notices: list[Notice]
    rankings: list[Ranking]
    """Where the hits came from: one for each embedder searched. That of a large search holds only its candidates."""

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
    passages: bool = False,
) -> Results:
    """The best items of one kind in the query's partitions. Call inside the tenant's transaction or statements.

    `passages` says that they are parts of documents.
    """
    results = Results([], [], [])
    searched = [each for each in query.searched if each.group.kind == kind]
    periods = named_periods(query.text, query.now) if searched else []
    for each in searched:
        question = Question(query.text, query.terms, each.meaning, periods, query.now, query.speakers)
        evidence, vectors_missing = _evidence(query, question, each, narrowing, 2 * limit)
        if slips := slip_terms(query.terms, evidence.corpus.frequencies, partial(_held, query, each)):
            query_meant = replace(query, terms=[*query.terms, *slips])
            question = replace(question, terms=query_meant.terms)
            evidence, vectors_missing = _evidence(query_meant, question, each, narrowing, 2 * limit)
        if evidence.allowed.any():
            ranking = Ranking(evidence, passages=passages)
            ranked = ranking.best_first(2 * limit if weights else limit, min_relevance)
            results.hits.extend(composite(question, ranked, weights, limit) if weights else ranked)
            results.rankings.append(ranking)
        notice = KEYWORDS_ONLY if each.meaning is None else VECTORS_PENDING if vectors_missing else None
        if notice and notice not in results.notices:
            results.notices.append(notice)
    for needed, start in (
        (VECTORS_PENDING in results.notices, catch_up_vectors),
        (any(each.group.edition < EDITION for each in searched), rebuild_index),
    ):
        if needed:
            with query.actor.transaction():
                start(query.actor)
    if len(searched) > 1:
        # A score is relative to the best hit of its own embedder. Relevance can be compared across them.
        results.hits.sort(key=lambda hit: -hit.relevance)
    del results.hits[limit:]
    return results


def _held(query: Query, searched: Searched, terms: list[int]) -> Collection[int]:
    """Those of the terms that any record holds. Outside the cache that takes a look-up each, so few queries ask."""
    if searched.records is not None:
        return {terms[place] for place in searched.records.mentions(terms).term.tolist()}
    if sum(term.kind is Kind.WORD for term in query.terms) > SHORT_QUERY:
        return ()
    with query.actor.statements():
        return read_holders(searched.group, terms, 1).keys()


def _evidence(
    query: Query, question: Question, searched: Searched, narrowing: SearchFilter, wanted: int
) -> tuple[Evidence, bool]:
    """With whether some record could not be matched by its meaning."""
    if searched.records is None:
        with query.actor.transaction(by_index=True):
            records, allowed, corpus, none_embedded = find_candidates(query, searched, narrowing, wanted)
    else:
        records, corpus, none_embedded = searched.records, None, False
        allowed = allowed_among(records.item, narrowing)
    missing = none_embedded or bool((allowed & ~records.embedded).any())
    about = narrowing.named(records.item[allowed].tolist()) if narrowing.named and allowed.any() else set()
    return Evidence(question, records, allowed, about, corpus), missing

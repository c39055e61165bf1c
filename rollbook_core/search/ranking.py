"""Ranking, as pure functions of the candidates that the index found. docs/ranking.md explains each step."""

import math
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from datetime import datetime

from rollbook_core.search.periods import Period
from rollbook_core.search.relevance import Relevance
from rollbook_core.search.terms import Kind, QueryTerm

K1 = 0.9
B = 0.4
# A phrase's words have counted already, and a question word is rare in answers without being their subject.
KEYWORD_SHARES = {Kind.PHRASE: 0.5, Kind.FUNCTION: 0.25}
MEANING_SHARE = 0.5

OWN_SHARE = 0.5
PREVIOUS_SHARE = 0.15
NEXT_SHARE = 0.10
THREAD_SHARE = 0.25

NAMED_BOOST = 1.3
PERIOD_BOOST = 1.5
# People tell of a day's events in the days that follow.
PERIOD_DAYS_AFTER = 3
RECENCY_BOOST = 0.1
HALF_LIFE_DAYS = 30
IMPORTANCE_BOOST = 0.2

NEWER_FIRST_DEPTH = 20
NEWER_FIRST_LIKENESS = 0.75
NEWER_FIRST_SCORE_RATIO = 0.85
# Below this, cosines say little.
LEAST_TRUST = 0.5


@dataclass(frozen=True, slots=True)
class Candidate:
    """A record that one of the two searches found, or its neighbour in a thread."""

    item: int
    cosine: float | None  # None without a vector: the record competes on keywords alone.
    counts: Mapping[int, int]  # How often it holds each of the query's terms.
    length: int
    thread: int = 0
    previous: int | None = None
    next: int | None = None
    named: bool = False  # The query names its speaker, or an entity that it is about.
    observed_at: datetime | None = None
    importance: float = 0.5


@dataclass(frozen=True, slots=True)
class Corpus:
    """All the records searched: how many, how long, and how many hold each of the query's terms."""

    size: int
    average_length: float
    frequencies: Mapping[int, int]


@dataclass(frozen=True, slots=True)
class Question:
    terms: Sequence[QueryTerm]
    trust: float
    periods: Sequence[Period]
    now: datetime


@dataclass(frozen=True, slots=True)
class Weights:
    semantic: float = 0.5
    recency: float = 0.3
    importance: float = 0.2
    half_life_days: float = 30


@dataclass(frozen=True, slots=True)
class Ranked:
    candidate: Candidate
    score: float
    relevance: float
    parts: Mapping[str, float | None]

    def explain(self) -> dict[str, float | None]:
        """The parts that made the score."""
        return {name: None if value is None else round(value, 6) for name, value in self.parts.items()}


def idf(size: int, frequency: int) -> float:
    return math.log(1 + (max(size - frequency, 0) + 0.5) / (frequency + 0.5))


def rank(question: Question, corpus: Corpus, candidates: Sequence[Candidate]) -> list[Ranked]:
    """Score every candidate, best first."""
    rarity = {
        term.hash: idf(corpus.size, corpus.frequencies.get(term.hash, 0)) * KEYWORD_SHARES.get(term.kind, 1)
        for term in question.terms
    }
    forms = {term.hash: term.covers[0] if term.kind is Kind.ROOT else term.hash for term in question.terms}
    relevance = Relevance(question.terms, question.trust, corpus.size, corpus.frequencies)
    bm25 = {candidate.item: _bm25(candidate, rarity, forms, corpus.average_length) for candidate in candidates}
    matches = _matches(question.trust, candidates, bm25)
    best_in_thread: dict[int, float] = {}
    for candidate in candidates:
        best_in_thread[candidate.thread] = max(best_in_thread.get(candidate.thread, 0), matches[candidate.item])

    ranked = []
    for candidate in candidates:
        own = matches[candidate.item]
        previous = own if candidate.previous is None else matches.get(candidate.previous, own)
        following = own if candidate.next is None else matches.get(candidate.next, own)
        thread = best_in_thread[candidate.thread] if candidate.thread else own
        in_context = OWN_SHARE * own + PREVIOUS_SHARE * previous + NEXT_SHARE * following + THREAD_SHARE * thread
        boosts = _boosts(question, candidate)
        parts = {
            "cosine": candidate.cosine,
            "bm25": bm25[candidate.item],
            "trust": question.trust,
            "match": own,
            "previous": previous,
            "next": following,
            "thread": thread,
            "in_context": in_context,
            **boosts,
        }
        fit = relevance.of(candidate.cosine, candidate.counts)
        ranked.append(Ranked(candidate, in_context * math.prod(boosts.values()), fit, parts))
    return sorted(ranked, key=_best_first)


def likeness(trust: float, cosine: float | None, terms_a: Set[int], terms_b: Set[int]) -> float:
    """Whether two records speak of one thing, on the scale of a cosine."""
    if cosine is not None and trust >= LEAST_TRUST:
        return cosine
    # One changed word takes its pairs with it, so shared terms run lower than a cosine does.
    return math.sqrt(2 * len(terms_a & terms_b) / (len(terms_a) + len(terms_b) or 1))


def newer_first(ranked: Sequence[Ranked], likeness: Callable[[int, int], float]) -> list[Ranked]:
    """Of two records that are alike and score alike, put the newer first. `likeness` takes their items.

    The two trade scores as they trade places, so scores still descend.
    """
    top = list(ranked[:NEWER_FIRST_DEPTH])
    for upper in range(len(top)):
        for lower in range(upper + 1, len(top)):
            above, below = top[upper].candidate, top[lower].candidate
            if (
                above.observed_at
                and below.observed_at
                and below.observed_at > above.observed_at
                and top[lower].score >= NEWER_FIRST_SCORE_RATIO * ranked[upper].score > 0
                and likeness(above.item, below.item) >= NEWER_FIRST_LIKENESS
            ):
                top[upper], top[lower] = top[lower], top[upper]
    moved = [
        hit
        if hit is place
        else replace(hit, score=place.score, parts={**hit.parts, "newer_first": place.score / hit.score})
        for hit, place in zip(top, ranked, strict=False)
    ]
    return [*moved, *ranked[NEWER_FIRST_DEPTH:]]


def composite(question: Question, ranked: Sequence[Ranked], weights: Weights, limit: int) -> list[Ranked]:
    """Order the best `2 * limit` by a weighted sum of similarity, recency and importance, and keep `limit`."""
    rescored = []
    for hit in ranked[: 2 * limit]:
        candidate = hit.candidate
        cosine = hit.relevance if candidate.cosine is None or question.trust < LEAST_TRUST else candidate.cosine
        similarity = 1 / (1 + (2 - 2 * cosine))
        recency = _recency(candidate, question.now, weights.half_life_days)
        score = weights.semantic * similarity + weights.recency * recency + weights.importance * candidate.importance
        parts = {**hit.parts, "similarity": similarity, "recency": recency, "importance": candidate.importance}
        rescored.append(replace(hit, score=score, parts=parts))
    return sorted(rescored, key=lambda hit: -hit.score)[:limit]


def _bm25(candidate: Candidate, rarity: Mapping[int, float], forms: Mapping[int, int], average_length: float) -> float:
    """A word counts once, by the best of its forms. `forms` leads from each term to its word."""
    damping = K1 * (1 - B + B * candidate.length / (average_length or 1))
    scores: dict[int, float] = {}
    for term, count in candidate.counts.items():
        if term in forms:
            score = rarity[term] * count * (K1 + 1) / (count + damping)
            scores[forms[term]] = max(score, scores.get(forms[term], 0.0))
    return math.fsum(scores.values())


def _matches(trust: float, candidates: Sequence[Candidate], bm25: Mapping[int, float]) -> dict[int, float]:
    """Blend meaning and keywords, each relative to its best."""
    best_cosine = max([0.0, *(candidate.cosine or 0.0 for candidate in candidates)]) or 1.0
    best_bm25 = max(bm25.values(), default=0.0) or 1.0
    matches = {}
    for candidate in candidates:
        share = 0.0 if candidate.cosine is None else MEANING_SHARE * trust
        meaning = max(candidate.cosine or 0.0, 0.0) / best_cosine
        matches[candidate.item] = share * meaning + (1 - share) * bm25[candidate.item] / best_bm25
    return matches


def _boosts(question: Question, candidate: Candidate) -> dict[str, float]:
    moment = candidate.observed_at
    in_period = moment and any(period.covers(moment, PERIOD_DAYS_AFTER) for period in question.periods)
    recency = _recency(candidate, question.now, HALF_LIFE_DAYS)
    return {
        "name_boost": NAMED_BOOST if candidate.named else 1.0,
        "date_boost": PERIOD_BOOST if in_period else 1.0,
        "recency_importance_boost": 1 + RECENCY_BOOST * recency + IMPORTANCE_BOOST * (candidate.importance - 0.5),
    }


def _recency(candidate: Candidate, now: datetime, half_life_days: float) -> float:
    if candidate.observed_at is None:
        return 0.0
    age_days = max((now - candidate.observed_at).total_seconds(), 0) / 86_400
    return math.pow(0.5, age_days / half_life_days)


def _best_first(hit: Ranked) -> tuple[float, float, int]:
    """Equal scores go by cosine, then to the later record, or the earlier chunk."""
    candidate = hit.candidate
    return -hit.score, -(candidate.cosine or 0.0), -candidate.item if candidate.observed_at else candidate.item

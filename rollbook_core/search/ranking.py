"""Ranking, as pure functions of the candidates that the index found. docs/ranking.md explains each step."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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

DAY_SECONDS = 86_400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_DAY = (datetime.max.replace(tzinfo=UTC) - _EPOCH).days

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]


class Mentions(NamedTuple):
    """How often the candidates hold the query's terms: which one, which term, and the count. In candidates' order."""

    row: Integers
    term: Integers
    times: Integers


@dataclass(frozen=True, slots=True)
class Candidates:
    """The records that the two legs found, and their neighbours in a thread, as columns in the order of `item`."""

    item: Integers
    cosine: Floats  # NaN without a vector: the record competes on keywords alone.
    mentions: Mentions
    length: Integers
    thread: Integers  # 0 stands for none, here and in the next two.
    previous: Integers
    next: Integers
    named: NDArray[np.bool_]  # The query names its speaker, or an entity that it is about.
    observed: Floats  # Seconds since 1970, or NaN.
    importance: Floats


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
    item: int
    score: float
    relevance: float
    cosine: float | None
    observed: float
    importance: float
    parts: Mapping[str, float | None]

    def explain(self) -> dict[str, float | None]:
        """The parts that made the score."""
        return {name: None if value is None else round(value, 6) for name, value in self.parts.items()}


def idf(size: int, frequency: int) -> float:
    return math.log(1 + (max(size - frequency, 0) + 0.5) / (frequency + 0.5))


def term_weights(terms: Sequence[QueryTerm], corpus: Corpus) -> Floats:
    rarities = (idf(corpus.size, corpus.frequencies.get(term.hash, 0)) for term in terms)
    return np.array([rarity * KEYWORD_SHARES.get(term.kind, 1) for term, rarity in zip(terms, rarities, strict=True)])


def saturation(count: Integers, length: Integers, corpus: Corpus) -> Floats:
    """The part of BM25 that follows from how often a record holds a term."""
    return np.asarray(count * (K1 + 1) / (count + K1 * (1 - B + B * length / (corpus.average_length or 1))))


def rank(question: Question, corpus: Corpus, candidates: Candidates, min_relevance: float = 0) -> Iterator[Ranked]:
    """Score every candidate, and give them best first. Only those that are taken are judged for relevance."""
    bm25 = _bm25(question.terms, corpus, candidates)
    own = _matches(question.trust, candidates.cosine, bm25)
    previous, following = (_of(items, candidates.item, own) for items in (candidates.previous, candidates.next))
    thread = np.where(candidates.thread == 0, own, _best_of_each(candidates.thread, own))
    in_context = OWN_SHARE * own + PREVIOUS_SHARE * previous + NEXT_SHARE * following + THREAD_SHARE * thread
    boosts = _boosts(question, candidates)
    scores = in_context * math.prod(boosts.values())
    steps = {"match": own, "previous": previous, "next": following, "thread": thread, "in_context": in_context} | boosts
    table = np.column_stack(
        [scores, candidates.cosine, candidates.observed, candidates.importance, bm25, *steps.values()]
    )

    relevance = Relevance(question.terms, question.trust, corpus.size, corpus.frequencies)
    held = [question.terms[term].hash for term in candidates.mentions.term.tolist()]
    starts = candidates.mentions.row.searchsorted(np.arange(len(scores) + 1)).tolist()
    for row in _best_first(scores, candidates).tolist():
        score, cosine, observed, importance, keywords, *values = table[row].tolist()
        cosine = None if math.isnan(cosine) else cosine
        if (fit := relevance.of(cosine, held[starts[row] : starts[row + 1]])) >= min_relevance:
            parts = {"cosine": cosine, "bm25": keywords, "trust": question.trust} | dict(
                zip(steps, values, strict=True)
            )
            yield Ranked(int(candidates.item[row]), score, fit, cosine, observed, importance, parts)


def likeness(trust: float, cosine: float | None, terms: Callable[[], tuple[Set[int], Set[int]]]) -> float:
    """Whether two records speak of one thing, on the scale of a cosine."""
    if cosine is not None and trust >= LEAST_TRUST:
        return cosine
    terms_a, terms_b = terms()
    # One changed word takes its pairs with it, so shared terms run lower than a cosine does.
    return math.sqrt(2 * len(terms_a & terms_b) / (len(terms_a) + len(terms_b) or 1))


def newer_first(ranked: Sequence[Ranked], likeness: Callable[[int, int], float]) -> list[Ranked]:
    """Of two records that are alike and score alike, put the newer first. `likeness` takes their items.

    The two trade scores as they trade places, so scores still descend.
    """
    top = list(ranked[:NEWER_FIRST_DEPTH])
    for upper in range(len(top)):
        least = NEWER_FIRST_SCORE_RATIO * ranked[upper].score
        for lower in range(upper + 1, len(top)):
            above, below = top[upper], top[lower]
            if (
                below.observed > above.observed
                and below.score >= least > 0
                and likeness(above.item, below.item) >= NEWER_FIRST_LIKENESS
            ):
                top[upper], top[lower] = below, above
    moved = [
        hit
        if hit is place
        else replace(hit, score=place.score, parts={**hit.parts, "newer_first": place.score / hit.score})
        for hit, place in zip(top, ranked, strict=False)
    ]
    return [*moved, *ranked[NEWER_FIRST_DEPTH:]]


def composite(question: Question, ranked: Sequence[Ranked], weights: Weights, limit: int) -> list[Ranked]:
    """Order the best `2 * limit` by a weighted sum of similarity, recency and importance, and keep `limit`."""
    best = ranked[: 2 * limit]
    recencies = _recency(np.array([hit.observed for hit in best]), question.now, weights.half_life_days)
    rescored = []
    for hit, recency in zip(best, recencies.tolist(), strict=True):
        cosine = hit.relevance if hit.cosine is None or question.trust < LEAST_TRUST else hit.cosine
        similarity = 1 / (1 + (2 - 2 * cosine))
        score = weights.semantic * similarity + weights.recency * recency + weights.importance * hit.importance
        parts = {**hit.parts, "similarity": similarity, "recency": recency, "importance": hit.importance}
        rescored.append(replace(hit, score=score, parts=parts))
    return sorted(rescored, key=lambda hit: -hit.score)[:limit]


def _bm25(terms: Sequence[QueryTerm], corpus: Corpus, candidates: Candidates) -> Floats:
    """A word counts once, by the best of its forms."""
    row, term, times = candidates.mentions
    scores = term_weights(terms, corpus)[term] * saturation(times, candidates.length[row], corpus)
    words: dict[int, int] = {}
    word = [words.setdefault(each.covers[0] if each.kind is Kind.ROOT else each.hash, len(words)) for each in terms]
    uses, best, _ = _maxima(row * len(words) + np.array(word, np.int64)[term], scores)
    return np.bincount(uses // (len(words) or 1), best, len(candidates.item)).astype(np.float64)


def _matches(trust: float, cosine: Floats, bm25: Floats) -> Floats:
    """Blend meaning and keywords, each relative to its best."""
    share = np.where(np.isnan(cosine), 0.0, MEANING_SHARE * trust)
    meaning = np.fmax(cosine, 0.0)
    return np.asarray(share * meaning / (meaning.max(initial=0) or 1) + (1 - share) * bm25 / (bm25.max(initial=0) or 1))


def _of(wanted: Integers, items: Integers, values: Floats) -> Floats:
    """For each record, the value of the item that it wants, or its own if that is no candidate."""
    rows = np.minimum(items.searchsorted(wanted), len(items) - 1)
    return np.where(items[rows] == wanted, values[rows], values)


def _best_of_each(keys: Integers, values: Floats) -> Floats:
    _, best, places = _maxima(keys, values)
    return best[places]


def _maxima(keys: Integers, values: Floats) -> tuple[Integers, Floats, Integers]:
    """The distinct keys, the greatest value of each, and where each value's key stands among them."""
    distinct, places = np.unique(keys, return_inverse=True)
    best = np.zeros(len(distinct))
    np.maximum.at(best, places, values)
    return distinct, best, places


def _boosts(question: Question, candidates: Candidates) -> dict[str, Floats]:
    recency = _recency(candidates.observed, question.now, HALF_LIFE_DAYS)
    return {
        "name_boost": np.where(candidates.named, NAMED_BOOST, 1.0),
        "date_boost": np.where(_in_periods(candidates.observed, question.periods), PERIOD_BOOST, 1.0),
        "recency_importance_boost": 1 + RECENCY_BOOST * recency + IMPORTANCE_BOOST * (candidates.importance - 0.5),
    }


def _in_periods(observed: Floats, periods: Sequence[Period]) -> NDArray[np.bool_]:
    if not periods:
        return np.zeros(len(observed), np.bool_)
    days = observed // DAY_SECONDS
    # Rounding can put the last moment of the year 9999 into the next.
    moments = {day: _EPOCH + timedelta(min(day, _LAST_DAY)) for day in set(days[~np.isnan(days)].tolist())}
    return np.isin(days, [day for day, at in moments.items() if any(p.covers(at, PERIOD_DAYS_AFTER) for p in periods)])


def _recency(observed: Floats, now: datetime, half_life_days: float) -> Floats:
    age_days = np.maximum(now.timestamp() - observed, 0) / DAY_SECONDS
    return np.fmax(np.exp2(-age_days / half_life_days), 0.0)


def _best_first(scores: Floats, candidates: Candidates) -> Integers:
    """Equal scores go by cosine, then to the later record, or the earlier chunk."""
    place = np.where(np.isnan(candidates.observed), candidates.item, -candidates.item)
    return np.lexsort((place, -np.where(np.isnan(candidates.cosine), 0.0, candidates.cosine), -scores))

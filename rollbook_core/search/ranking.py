"""Ranking: a fitted score over the features of each record. docs/reference/scoring.md explains each step."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from importlib.resources import files

import numpy as np

from rollbook_core.providers.calibration import calibrated
from rollbook_core.search import traits
from rollbook_core.search.arrays import Floats, Integers, Mask
from rollbook_core.search.features import DAY_SECONDS, Columns, Evidence, Question
from rollbook_core.search.relevance import Relevance

FITTED: dict[str, dict[str, float]] = json.loads((files(__package__) / "weights.json").read_bytes())
"""For a `turn` in a thread, a `note` outside one, and a `passage` of a document. A good match adds up to 1."""
BOOSTS = {"named": "name_boost", "in_period": "date_boost"}

RECENCY_BOOST = 0.1
HALF_LIFE_DAYS = 30
IMPORTANCE_BOOST = 0.2
# No more of the best than this are judged for relevance, unless more are asked for.
JUDGED = 200

NEWER_FIRST_DEPTH = 20
NEWER_FIRST_LIKENESS = 0.7
NEWER_FIRST_SCORE_RATIO = 0.85
# Below this, cosines say little.
LEAST_TRUST = 0.5

_NO_PARTS = np.empty(0)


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
    row: int = 0
    """Its place among the records of its `Ranking`."""
    part_meanings: Floats = field(default_factory=lambda: _NO_PARTS, compare=False)
    """If its text is long, how well each part of it answers the query."""

    def explain(self) -> dict[str, float | None]:
        """The parts that made the score."""
        return {name: None if value is None else round(value, 6) for name, value in self.parts.items()}


class _Parts(Mapping[str, float | None]):
    """Worked out when they are first read, which for most hits is never."""

    def __init__(self, work_out: Callable[[], Mapping[str, float | None]]) -> None:
        self._work_out = work_out

    @cached_property
    def _values(self) -> Mapping[str, float | None]:
        return self._work_out()

    def __getitem__(self, name: str) -> float | None:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def with_parts(hit: Ranked, **more: float) -> Mapping[str, float | None]:
    return _Parts(lambda: {**hit.parts, **more})


class Ranking:
    """The scores of some records for one question. Only those that are taken are judged for relevance."""

    def __init__(self, evidence: Evidence, *, passages: bool = False) -> None:
        self.evidence, self.records, self.question = evidence, evidence.records, evidence.question
        self._threaded = threaded = self.records.threaded
        self._alone = "passage" if passages else "note"
        self._whole_share = 0.5 if passages else 0
        columns = evidence.of_a_turn() if threaded.any() else evidence.of_any_record()
        columns |= evidence.of_a_passage() if passages else {}
        factors = _factors(columns, FITTED["turn" if threaded.all() else self._alone])
        if threaded.any() and not threaded.all():
            factors = np.where(threaded, _factors(columns, FITTED["turn"]), factors)
        facts = self.records.facts
        recency = _recency(facts["observed"], self.question.now, HALF_LIFE_DAYS)
        lift = 1 + RECENCY_BOOST * recency + IMPORTANCE_BOOST * (facts["importance"] - 0.5)
        self.scores: Floats = factors.prod(axis=0) * lift
        self._steps = {
            "bm25": evidence.bm25,
            "match": evidence.match,
            **dict(zip(["in_context", *BOOSTS.values()], factors, strict=True)),
            "recency_importance_boost": lift,
        }
        self._columns = columns

    def best_first(self, wanted: int, min_relevance: float = 0) -> list[Ranked]:
        """Of two records that are alike and score alike, the newer comes first.

        The two trade scores as they trade places, so scores still descend.
        """
        rows = self._best_rows(max(wanted, NEWER_FIRST_DEPTH), min_relevance)
        scores = self.scores[rows[:wanted]].tolist()
        rows[:NEWER_FIRST_DEPTH] = self._newer_first(rows[:NEWER_FIRST_DEPTH])
        return [
            hit
            if hit.score == score
            else replace(hit, score=score, parts=with_parts(hit, newer_first=score / hit.score))
            for hit, score in zip(self.ranked(rows[:wanted]), scores, strict=True)
        ]

    def _newer_first(self, rows: Integers) -> Integers:
        times: list[float] = self.records.facts["observed"][rows].tolist()
        if len({at for at in times if not math.isnan(at)}) < 2:
            return rows
        alike: Mask = self.likeness(rows.tolist()) >= NEWER_FIRST_LIKENESS
        if np.count_nonzero(alike) <= len(rows):
            return rows
        order, scores = list(range(len(rows))), self.scores[rows].tolist()
        for upper in range(len(rows)):
            least = NEWER_FIRST_SCORE_RATIO * scores[upper]
            for lower in range(upper + 1, len(rows)):
                above, below = order[upper], order[lower]
                if times[below] > times[above] and scores[below] >= least and alike[above, below]:
                    order[upper], order[lower] = below, above
        return rows[order]

    def _best_rows(self, wanted: int, min_relevance: float) -> Integers:
        evidence = self.evidence
        found = evidence.embedded
        if not found.all():
            found = found | evidence.allowed & (evidence.match + evidence.previous + evidence.next > 0)
        (rows,) = found.nonzero()
        depth = max(JUDGED, 2 * wanted) if min_relevance else wanted
        if len(rows) > depth:
            scores = self.scores[rows]
            rows = rows[scores >= np.partition(scores, -depth)[-depth]]
        facts = self.records.facts.take(rows)
        # Equal scores go by cosine, then to the later record, or the earlier chunk.
        place = np.where(np.isnan(facts["observed"]), facts["item"], -facts["item"])
        rows = rows[np.lexsort((place, -np.fmax(evidence.cosine[rows], -1), -self.scores[rows]))[:depth]]
        if min_relevance:
            rows = rows[np.fromiter(self._relevances(rows), float, len(rows)) >= min_relevance]
        return rows[:wanted]

    def ranked(self, rows: Integers) -> list[Ranked]:
        """Any of the rows, in the order given."""
        evidence, facts = self.evidence, self.records.facts.take(rows)
        columns = (facts["item"], self.scores[rows], evidence.cosine[rows], facts["observed"], facts["importance"])
        each = zip(
            *(column.tolist() for column in (*columns, rows, facts["vectors"])), self._relevances(rows), strict=True
        )
        return [
            Ranked(
                item,
                score,
                relevance,
                None if math.isnan(cosine) else cosine,
                observed,
                importance,
                _Parts(partial(self._explained, row)),
                row,
                evidence.part_meanings(row) if vectors > 1 else _NO_PARTS,
            )
            for item, score, cosine, observed, importance, row, vectors, relevance in each
        ]

    def _explained(self, row: int) -> dict[str, float | None]:
        threaded = self._threaded[row]
        features = {name: self._columns[name] for name in FITTED["turn" if threaded else self._alone]}
        own = {} if threaded else dict.fromkeys(("previous", "next", "thread"), self.evidence.match)
        columns = {"cosine": self.evidence.cosine, "closeness": self.closeness} | features | own | self._steps
        values = {name: float(column[row]) for name, column in columns.items()} | {"trust": self.question.trust}
        return {name: None if math.isnan(value) else value for name, value in values.items()}

    @cached_property
    def closeness(self) -> Floats:
        """Each record's cosine, on the scale that is the same for every embedder."""
        evidence, meaning = self.evidence, self.question.meaning
        cosine = evidence.cosine
        if self._whole_share and len(evidence.cosines):
            whole = evidence.cosines.take(self.records.vector_starts[:-1], mode="clip")
            cosine = cosine + self._whole_share * (whole - cosine)
        return calibrated(cosine, meaning.floor) if meaning else cosine

    def likeness(self, rows: Sequence[int]) -> Floats:
        """Whether these records speak of one thing, for each two of them."""
        meaning = self.question.meaning
        read = self.evidence.embedded[list(rows)] & (self.question.trust >= LEAST_TRUST)
        if meaning and read.all():
            return meaning.calibration.likeness(self.records.whole_vectors(rows))
        alike = np.zeros((len(rows), len(rows)))
        if meaning and read.any():
            vectors = self.records.whole_vectors(np.compress(read, rows).tolist())
            alike[np.ix_(read, read)] = meaning.calibration.likeness(vectors)
        terms = [self.records.term_set(row) for row in rows]
        for one in (~read).nonzero()[0]:
            alike[one] = alike[:, one] = [term_likeness(terms[one], other) for other in terms]
        return alike

    @cached_property
    def _relevance(self) -> Relevance:
        corpus = self.evidence.corpus
        return Relevance(self.question.terms, self.question.trust, corpus.size, corpus.frequencies)

    def _relevances(self, rows: Integers) -> Iterator[float]:
        mentions, terms = self.evidence.mentions, self.question.terms
        starts, ends = (mentions.row.searchsorted(rows, side=side).tolist() for side in ("left", "right"))  # type: ignore[call-overload]
        asked_in = traits.language_of(self.question.text)
        languages = (self.records.facts["traits"][rows] >> traits.LANGUAGE_SHIFT).tolist()
        foreign, judge = {each: traits.differ(asked_in, each) for each in set(languages)}, self._relevance.of
        for start, end, closeness, language in zip(starts, ends, self.closeness[rows].tolist(), languages, strict=True):
            held = [terms[term].hash for term in mentions.term[start:end].tolist()]
            yield judge(None if math.isnan(closeness) else closeness, held, foreign=foreign[language])


def term_likeness(these: Set[int], those: Set[int]) -> float:
    """For texts whose vectors say little. One changed word takes its pairs with it, hence the root."""
    return math.sqrt(2 * len(these & those) / (len(these) + len(those) or 1))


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


def _factors(columns: Columns, weights: Mapping[str, float]) -> Floats:
    """The score in context, and then each boost. The fitted score is a sum, so these multiply as its exponential."""
    rest = [name for name in weights if name not in BOOSTS]
    fit = np.array([weights[name] for name in rest]) @ np.array([columns[name] for name in rest])
    return np.asarray(np.exp([fit - 1, *(weights[name] * columns[name] for name in BOOSTS)]))


def _recency(observed: Floats, now: datetime, half_life_days: float) -> Floats:
    age_days = np.maximum(now.timestamp() - observed, 0) / DAY_SECONDS
    return np.fmax(np.exp2(-age_days / half_life_days), 0.0)

"""What ranking knows of how each record fits a question, a column a feature. docs/reference/scoring.md lists them."""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

import numpy as np

from rollbook_core.providers.calibration import Calibration, calibrated
from rollbook_core.providers.embedding import Vectors
from rollbook_core.search import traits
from rollbook_core.search.arrays import Floats, Integers, Mask, Mentions, RecordArrays
from rollbook_core.search.periods import Period
from rollbook_core.search.relevance import SLIP_CREDIT, UNIT_WEIGHTS
from rollbook_core.search.terms import Kind, QueryTerm
from rollbook_core.search.variants import with_implied
from rollbook_core.search.vectors import Embedding

K1 = 0.9
B = 0.4
# In average lengths. A long record is matched by one of its parts, which the rest should not count against.
LONGEST = 2
# A phrase's words have counted already, and a question word is rare in answers without being their subject.
KEYWORD_SHARES = {Kind.PHRASE: 0.5, Kind.FUNCTION: 0.25, Kind.SLIP: SLIP_CREDIT}
_OTHER_FORMS = (Kind.ROOT, Kind.SLIP)
# A window of turns is matched on this many of the query's rarest terms.
WINDOW_TERMS = 24
# The centre of a few records says more about them than about the model, so the background counts as this many more.
BACKGROUND_RECORDS = 30
# So that the best of some unrelated records does not count as a full match.
LEAST_BEST_MEANING = 0.2
USUAL_QUERY_WORDS = 5
FILLER_WORDS = 3
# People tell of a day's events in the days that follow.
PERIOD_DAYS_AFTER = 3

DAY_SECONDS = 86_400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_DAY = (datetime.max.replace(tzinfo=UTC) - _EPOCH).days

Columns = dict[str, Floats]


@dataclass(frozen=True)
class Meaning:
    """A query as one embedder reads it."""

    embedding: Embedding
    trust: float
    calibration: Calibration

    @cached_property
    def floor(self) -> float:
        return float(self.calibration.floors(self.embedding.vector))


@dataclass(frozen=True)
class Question:
    text: str
    terms: Sequence[QueryTerm]
    meaning: Meaning | None
    periods: Sequence[Period]
    now: datetime
    speakers: Set[int] = frozenset()

    @property
    def trust(self) -> float:
        return self.meaning.trust if self.meaning else 0.0


@dataclass(frozen=True)
class Corpus:
    """All the records searched: how many, how long, and how many hold each of the query's terms."""

    size: int
    average_length: float
    frequencies: Mapping[int, int]


def term_weights(terms: Sequence[QueryTerm], corpus: Corpus) -> Floats:
    held = np.array([corpus.frequencies.get(term.hash, 0) for term in terms], float)
    rarities = np.log1p((np.maximum(corpus.size - held, 0) + 0.5) / (held + 0.5))
    return np.asarray(rarities * [KEYWORD_SHARES.get(term.kind, 1) for term in terms])


def saturation(count: Integers | Floats, relative_length: Floats) -> Floats:
    """The part of BM25 that follows from how often a record holds a term."""
    return np.asarray(count * (K1 + 1) / (count + K1 * (1 - B + B * np.minimum(relative_length, LONGEST))))


class Evidence:
    """A record that is not `allowed` matches nothing, so it cannot lift its neighbours either.

    `corpus` is needed if the records are only some of those searched. `about` are items about something that is named.
    """

    def __init__(
        self, question: Question, records: RecordArrays, allowed: Mask, about: Set[int], corpus: Corpus | None = None
    ) -> None:
        self.question, self.records, self.allowed, self._about = question, records, allowed, about
        self._whole = corpus is None or corpus.size == len(records)
        hashes = [term.hash for term in question.terms]
        found = records.mentions(hashes) if hashes else Mentions(*np.empty((3, 0), np.int64))
        if corpus is None or self._whole:
            frequencies = dict(zip(hashes, np.bincount(found.term, minlength=len(hashes)).tolist(), strict=True))
            corpus = Corpus(len(records), float(records.facts["length"].sum()) / max(len(records), 1) or 1, frequencies)
        self.corpus = corpus
        self.mentions = with_implied(Mentions(*(column[allowed[found.row]] for column in found)), question.terms)
        self._weights = term_weights(question.terms, corpus)
        self._length = records.facts["length"] / corpus.average_length
        self.embedded = records.embedded & allowed & (question.meaning is not None)
        self.bm25 = self._bm25()
        self.keywords = self.bm25 / (self.bm25.max(initial=0) or 1)
        self.cosines = records.dots(question.meaning.embedding.vector) if question.meaning else np.empty(0, np.float32)

    @cached_property
    def cosine(self) -> Floats:
        """The best of the whole text and its parts, or NaN."""
        return np.where(self.embedded, self._best_of_parts(self.cosines), np.nan)

    def part_meanings(self, row: int) -> Floats:
        start, end = self.records.vector_starts[row : row + 2]
        meaning = self.question.meaning
        parts = self.cosines[start + 1 : end]
        # Parts that all lie below the floor are still told apart.
        return calibrated(parts, parts.min(initial=meaning.floor)) if meaning else np.empty(0)

    @cached_property
    def meaning(self) -> Floats:
        return self._relative(self._best_of_parts(self._centred))

    @cached_property
    def match(self) -> Floats:
        return (self._trusted(self.meaning) + self.keywords) / 2

    @cached_property
    def previous(self) -> Floats:
        return _shifted(self.match, 1) * self.records.follows

    @cached_property
    def next(self) -> Floats:
        return _shifted(self.match * self.records.follows, -1)

    @cached_property
    def thread(self) -> Floats:
        """The best match in the record's thread."""
        starts = ~self.records.in_same_thread
        return np.asarray(np.maximum.reduceat(self.match, starts.nonzero()[0])[starts.cumsum() - 1])

    @cached_property
    def named(self) -> Floats:
        named = np.zeros(len(self.records), np.bool_)
        for speaker in self.question.speakers:
            named |= self.records.facts["speaker"] == speaker
        if self._about:
            named |= np.isin(self.records.item, list(self._about))
        if codes := [place for place, term in enumerate(self.question.terms) if term.is_code]:
            named[self.mentions.row[np.isin(self.mentions.term, codes)]] = True
        return named.astype(float)

    def of_any_record(self) -> Columns:
        return {
            "keywords": self.keywords,
            "keyword_share": np.minimum(self.bm25 / (self._weights.sum() or 1), 1),
            "meaning": self._trusted(self.meaning),
            "named": self.named,
            "in_period": self._in_periods(),
        }

    def of_a_passage(self) -> Columns:
        """A passage of a document is about one thing, so its whole text says as much as its best part."""
        whole = self._relative(self._centred.take(self.records.vector_starts[:-1], mode="clip"))
        return self.of_any_record() | {"whole_meaning": self._trusted(whole)}

    def of_a_turn(self) -> Columns:
        records, question, match = self.records, self.question, self.match
        own, after_question, after_another, tells_time = records.kept("turns", lambda: _of_turns(records))
        words = sum(UNIT_WEIGHTS.get(term.kind, 0) for term in question.terms) / UNIT_WEIGHTS[Kind.WORD]
        detail = min(max(math.log(max(words, 1) / USUAL_QUERY_WORDS), -1), 1)
        when, several = traits.asks_when(question.text), traits.asks_for_several(question.text)
        wide, covered = self._windows()
        around = records.kept("around", lambda: self._around(np.ones(len(records)), 2, 2))
        return (self.of_any_record() | own) | {
            "matches_twice": self._trusted(self.meaning) * self.keywords,
            "first_mention": self._first_mentions(),
            "previous": self.previous,
            "next": self.next,
            "thread": self.thread,
            "thread_if_several": self.thread * several,
            "replies": self.previous * after_another,
            "answers": self.previous * after_question,
            "outshone": np.maximum(np.maximum(self.previous, self.next) - match, 0),
            "covered_nearby": covered,
            "meaning_nearby": self._around(self.meaning, 2, 2) / around,
            "window": wide,
            "window_if_detailed": wide * detail,
            "match_if_when": match * when,
            "time_if_when": tells_time * when,
            "speaks_of_self": own["first_person"] * self.named,
        }

    def _trusted(self, meaning: Floats) -> Floats:
        """Where meaning cannot speak, keywords speak for it."""
        return np.asarray(self.keywords + self.embedded * self.question.trust * (meaning - self.keywords))

    def _bm25(self) -> Floats:
        """A word counts once, by the best of its forms."""
        row, term, times = self.mentions
        scores = self._weights[term] * saturation(times, self._length[row])
        terms = self.question.terms
        if any(each.kind in _OTHER_FORMS for each in terms):
            words: dict[int, int] = {}
            word = [words.setdefault(t.covers[0] if t.kind in _OTHER_FORMS else t.hash, len(words)) for t in terms]
            uses, places = np.unique(row * len(words) + np.array(word)[term], return_inverse=True)
            np.maximum.at(best := np.zeros(len(uses)), places, scores)
            row, scores = uses // len(words), best
        return np.bincount(row, scores, len(self.records)).astype(np.float64)

    @cached_property
    def _centred(self) -> Vectors:
        """The cosines as seen from the records' centre, where what they all share tells none from another."""
        meaning, count = self.question.meaning, len(self.cosines)
        if meaning is None or not count:
            return np.zeros(1, np.float32)
        centre, own = self.records.kept(meaning.calibration, lambda: self._centre(meaning.calibration))
        query, itself = float(meaning.embedding.vector @ centre), float(centre @ centre)
        lengths = np.sqrt(np.maximum((1 - 2 * own + itself) * (1 - 2 * query + itself), 1e-9))
        return np.asarray((self.cosines - own - query + itself) / lengths)

    def _centre(self, calibration: Calibration) -> tuple[Vectors, Vectors]:
        """With each vector's cosine to it. Candidates lie near the query, so theirs would not be that of all."""
        centre, blocks = calibration.centre, self.records.blocks
        if self._whole:
            total = sum(np.ones(len(block), np.float32) @ block for block in blocks)
            centre = np.asarray((total + BACKGROUND_RECORDS * centre) / (sum(map(len, blocks)) + BACKGROUND_RECORDS))
        return centre, self.records.dots(centre)

    def _best_of_parts(self, values: Vectors) -> Floats:
        """Meaningless for a record without a vector."""
        if len(values) == len(self.records) and self.records.embedded.all():
            return values.astype(float)
        if not self.embedded.any():
            return np.zeros(len(self.records))
        return np.asarray(np.maximum.reduceat(np.append(values, -1), self.records.vector_starts[:-1]))

    def _relative(self, centred: Floats | Vectors) -> Floats:
        positive = np.where(self.embedded, np.maximum(centred, 0), 0)
        return np.asarray(positive / max(positive.max(initial=0), LEAST_BEST_MEANING))

    def _windows(self) -> tuple[Floats, Floats]:
        """BM25 of the eleven turns around each, and how much of the query it and the two before it hold."""
        row, term, times = self.mentions
        held = np.bincount(term, minlength=len(self._weights)).nonzero()[0]
        held = held[np.argsort(-self._weights[held], kind="stable")[:WINDOW_TERMS]]
        places = np.full(len(self._weights), len(held))
        places[held] = np.arange(len(held))
        counts = np.zeros((len(self.records), len(held) + 1))
        counts[row, places[term]] = times
        counts[:, -1] = self._length
        weights, sums = self._weights[held], self._around(counts, 5, 5)
        wide = saturation(sums[:, :-1], sums[:, -1:] / (sums[:, -1].mean() or 1)) @ weights
        covered = (self._around(counts, 2, 0)[:, :-1] > 0) @ weights
        return wide / (wide.max(initial=0) or 1), covered / (weights.sum() or 1)

    def _first_mentions(self) -> Floats:
        """The weight of the query's terms that no earlier turn of its thread holds."""
        row, term, _ = self.mentions
        _, firsts = np.unique(self.records.run[0][row] * len(self._weights) + term, return_index=True)
        new = np.bincount(row[firsts], self._weights[term[firsts]], len(self.records))
        return np.asarray(new / (new.max(initial=0) or 1))

    def _around(self, values: Floats, before: int, after: int) -> Floats:
        """The sum over each row and its neighbours in its thread."""
        lower, upper = self.records.kept((before, after), lambda: _bounds(self.records, before, after))
        running = np.zeros((len(values) + 1, *values.shape[1:]))
        values.cumsum(axis=0, out=running[1:], dtype=float)
        return np.asarray(running.take(upper, axis=0) - running.take(lower, axis=0))

    def _in_periods(self) -> Floats:
        if not (periods := self.question.periods):
            return np.zeros(len(self.records))
        days = self.records.facts["observed"] // DAY_SECONDS
        # Rounding can put the last moment of the year 9999 into the next.
        moments = {day: _EPOCH + timedelta(min(day, _LAST_DAY)) for day in set(days[~np.isnan(days)].tolist())}
        covered = [day for day, at in moments.items() if any(each.covers(at, PERIOD_DAYS_AFTER) for each in periods)]
        return np.isin(days, covered).astype(float)


def _of_turns(records: RecordArrays) -> tuple[Columns, Floats, Floats, Floats]:
    """The features that no question changes; and which turns follow a question, follow another speaker, tell a time."""
    flags, speaker = records.facts["traits"], records.facts["speaker"]
    after_question = _shifted((flags & traits.ASKS > 0).astype(float), 1) * records.follows
    details = flags >> traits.DETAILS_SHIFT & 7
    own = {
        "details": np.log1p(details),
        "filler": (records.facts["length"] <= FILLER_WORDS) * (details == 0) * (1 - after_question),
        "ends_asking": (flags & traits.ENDS_ASKING > 0) * 1.0,
        "opens_thread": records.opens * 1.0,
        "first_person": (flags & traits.FIRST_PERSON > 0) * 1.0,
    }
    return own, after_question, (speaker != _shifted(speaker, 1)) * 1.0, (flags & traits.TELLS_TIME > 0).astype(float)


def _bounds(records: RecordArrays, before: int, after: int) -> tuple[Integers, Integers]:
    (start, end), rows = records.run, np.arange(len(records))
    return np.maximum(rows - before, start), np.minimum(rows + after + 1, end)


def _shifted(values: Floats | Integers | Mask, places: int) -> Floats:
    """Each row takes the value of the one that many places before it, or 0."""
    moved = np.zeros_like(values)
    if places > 0:
        moved[places:] = values[:-places]
    else:
        moved[:places] = values[-places:]
    return np.asarray(moved)

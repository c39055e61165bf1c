"""A few dozen records compared with each other, and with a question: the features that the networks score."""

from functools import cached_property

import numpy as np

from memory_app.changes.model import Reader, unit
from memory_app.changes.vocabulary import STYLES, Array, Cue, keys_of
from rollbook_core.search import traits
from rollbook_core.search.arrays import RecordArrays, stretches
from rollbook_core.search.terms import STOP_TERMS

# How sharply a vector's direction, and a text's terms, point to a topic. Without directions, terms count for more.
BY_DIRECTION, BY_TERMS, BY_TERMS_ALONE = 14, 6, 9
# The ways of being alike as one number, by which records compete for a partner. NO_PARTNER is what they must beat.
OVERALL = np.array([5, 2, 1, 1, 2, 2], np.float32)
NO_PARTNER = 3
# Of a long text, only this many terms are compared.
MOST_TERMS = 300
# What a term that points clearly to the topic adds to a record's nearness, in standard deviations.
TELLING_TERM = 2
# Two texts with less in common than either of these get no better odds than the last.
LEAST_SAME_TOPIC, LEAST_COSINE, UNRELATED_ODDS = 0.03, 0.4, 0.4
# In words, without stop words.
LONG_TEXT = 8
_LEAST_SHARED = 0.002
_STOP_TERMS = np.array(sorted(STOP_TERMS))


def nearest(records: RecordArrays, allowed: Array, vectors: Array, terms: Array, reader: Reader, most: int) -> Array:
    """The allowed rows that are nearest to some vectors, and to the topic that they and some terms point to."""
    (rows,) = allowed.nonzero()
    if len(rows) <= most:
        return np.asarray(rows)
    vocabulary = reader.vocabulary
    towards = unit(unit(vectors - reader.centre).sum(axis=0))
    words = np.sqrt(vocabulary.pointing(vocabulary.find(terms)[1]).sum(axis=0))
    topics, _ = _topics(reader, towards, words)
    if reader.directions is not None:
        towards = towards + unit(topics @ reader.directions[: -len(STYLES)])
    closeness = records.dots(unit(towards).astype(np.float32)).take(records.vector_starts[rows])
    told = _told(records, *vocabulary.telling(int(topics.argmax())))[rows]
    closeness = closeness / (closeness.std() or 1) + TELLING_TERM * topics.max() * np.sqrt(told)
    return np.asarray(rows[np.argpartition(-closeness, most)[:most]])


def _told(records: RecordArrays, keys: Array, shares: Array) -> Array:
    """For each record, the sum of the shares of those keys that it holds."""
    likely = np.zeros(2**16, np.bool_)
    likely[keys.astype(np.uint16)] = True
    (places,) = likely.take(records.terms["term"].astype(np.uint16)).nonzero()
    held = keys_of(records.terms["term"][places])
    found = keys.searchsorted(held).clip(max=len(keys) - 1)
    owners = records.term_starts.searchsorted(places, side="right") - 1
    return np.bincount(owners, shares[found] * (keys[found] == held), len(records))


def terms_of(records: RecordArrays, rows: Array) -> tuple[Array, Array]:
    """The terms of these rows' texts, and for each the place of its row."""
    lengths = np.minimum(records.facts["terms"][rows], MOST_TERMS)
    held = records.terms.take(stretches(records.term_starts[rows], lengths))
    worded = held["count"] > 0
    return held["term"][worded].astype(np.int64), np.repeat(np.arange(len(rows)), lengths)[worded]


class Comparison:
    """Of records that all have a vector. A question's vector and terms, if given, are compared as one more text.

    With a `trust` of 0, only terms count.
    """

    def __init__(
        self,
        reader: Reader,
        records: RecordArrays,
        rows: Array,
        trust: float,
        question: tuple[Array, Array] | None = None,
    ) -> None:
        self.rows, self.size = rows, len(rows)
        vectors, (terms, owners) = records.whole_vectors(rows.tolist()), terms_of(records, rows)
        if question:
            vectors = np.vstack([vectors, question[0]])
            terms, owners = np.append(terms, question[1]), np.append(owners, np.full(len(question[1]), len(rows)))
        distinct, columns = np.unique(terms, return_inverse=True)
        holds = np.zeros((len(vectors), len(distinct)), np.float32)
        holds[owners, columns] = 1
        self._read(reader, unit(vectors - reader.centre) * np.float32(trust), holds, distinct)
        facts = records.facts.take(rows)
        self.times: Array = facts["observed"]
        self._speakers: Array = facts["speaker"]
        asks, length = facts["traits"] & traits.ENDS_ASKING > 0, np.log1p(facts["length"].clip(max=60))
        self._length = length
        self._own = np.column_stack([self._style[: self.size], asks, length, np.full(self.size, trust)])

    @cached_property
    def later(self) -> Array:
        """For each two records, whether the second is the later."""
        return np.asarray(self.times[:, None] < self.times)

    def _read(self, reader: Reader, vectors: Array, holds: Array, terms: Array) -> None:
        vocabulary, count, size = reader.vocabulary, len(vectors), self.size
        known, rows = vocabulary.find(terms)
        holds_known, cues = holds[:, known], vocabulary.cues[rows]
        words = np.sqrt(holds_known @ vocabulary.pointing(rows))
        topics, along = _topics(reader, vectors, words)
        frequencies = holds.sum(axis=0)
        worth = _STOP_TERMS.take(_STOP_TERMS.searchsorted(terms), mode="clip") != terms
        rare = holds * (np.log((count + 1) / (frequencies + 0.5)) * worth)
        views = (
            vectors,
            np.sqrt(topics),
            _shape(along[:, : -len(STYLES)]),
            unit(rare)[:, frequencies > 1],
            _shape(words),
        )
        shared = np.log1p(topics @ topics.T / _LEAST_SHARED) / -np.log(_LEAST_SHARED)
        alike = np.stack([*(view @ view.T for view in views), shared], axis=-1)
        alike[np.arange(count), np.arange(count)] = 0
        self.alike, self._to_question = alike[:size, :size], alike[-1, :size]
        self._topics, self._certainty = topics, topics.max(axis=1)
        # For each two texts, whether the second names a person, or a figure, that the first does not.
        people, figures = (holds_known[:, cues[:, cue]] for cue in (Cue.OTHERS, Cue.FIGURE))
        self._new_person, self._new_figure = (1 - people) @ people.T > 0, (1 - figures) @ figures.T > 0
        worded = holds_known @ vocabulary.styles[rows].astype(np.float32) / np.sqrt(holds.sum(axis=1) + 1)[:, None]
        cued = np.minimum(holds_known @ cues[:, : Cue.TOPICAL].astype(np.float32), [2, 1, 1, 1])
        self._several = np.column_stack([along[:, -1], worded[:, -1], self._certainty])
        self._style = np.column_stack([along[:, -len(STYLES) :], worded, cued, self._certainty])

    def answering(self, scores: Array, searched: Array) -> Array:
        """A row of features for each record. `scores` are those of the search, for those that it has `searched`."""
        asked, scores = self._to_question * searched[:, None], scores * searched
        lead = _softmax(1.5 * asked @ OVERALL)
        beside = [lead, _standing(scores), np.full(self.size, self._certainty[-1]), self._new_person[-1, :-1]]
        return np.column_stack(
            [asked, asked - asked.max(axis=0), np.tensordot(lead, self.alike, 1), self._own, *beside]
        )

    def following(self, earlier: Array, scores: Array) -> Array:
        """For each of these records and each other record, the features of the second outdating the first."""
        asked, shape = np.column_stack([self._to_question, _standing(scores)]), (len(earlier), self.size)
        all_three = (self._topics[earlier] * self._topics[-1]) @ self._topics[:-1].T
        more = (asked, asked[earlier, None], self._several[-1], np.log(all_three + _LEAST_SHARED**2)[..., None])
        pairs = self._pairs(earlier[:, None], np.arange(self.size)[None])
        return np.concatenate([pairs, *(np.broadcast_to(each, (*shape, each.shape[-1])) for each in more)], axis=-1)

    @cached_property
    def related(self) -> Array:
        """For each two records, whether they have a topic or a meaning in common. A network may overlook that."""
        topics = self._topics[: self.size]
        return np.asarray((topics @ topics.T >= LEAST_SAME_TOPIC) | (self.alike[..., 0] >= LEAST_COSINE))

    @property
    def refigured(self) -> Array:
        """For each two long texts of which the second is the later and gives other figures, how alike they are."""
        long, figures = self._length >= np.log1p(LONG_TEXT), self._new_figure[: self.size, : self.size]
        return np.asarray(self.alike[..., 0] * (self.later & figures & figures.T & long & long[:, None]))

    def replacing(self, later: int) -> Array:
        """For each record, the features of this one outdating it."""
        return self._pairs(np.arange(self.size), np.array([later]))

    def all_replacing(self) -> Array:
        """For each two records, the features of the second outdating the first."""
        return self._pairs(np.arange(self.size)[:, None], np.arange(self.size)[None])

    def _pairs(self, earlier: Array, later: Array) -> Array:
        earlier, later = np.broadcast_arrays(earlier, later)
        overall, of_earlier, of_later = self._competition
        single = [
            overall[earlier, later] - of_earlier[earlier],
            overall[earlier, later] - of_later[later],
            self._new_person[earlier, later],
            self._new_person[later, earlier],
            self._new_figure[earlier, later] & self._new_figure[later, earlier],
            self._speakers[earlier] != self._speakers[later],
            np.minimum(self._length[earlier], self._length[later]),
        ]
        wide = [self.alike[earlier, later], self._own[later], self._several[earlier]]
        return np.concatenate([*wide, np.stack(single, axis=-1)], axis=-1)

    @cached_property
    def _competition(self) -> tuple[Array, Array, Array]:
        """How alike each two are, and how strong each one's other suitors are: as the earlier, and as the later."""
        overall = self.alike @ OVERALL
        odds = np.exp(overall) * (self.later & (self._speakers[:, None] == self._speakers))
        return overall, np.log(odds.sum(axis=1) + np.exp(NO_PARTNER)), np.log(odds.sum(axis=0) + np.exp(NO_PARTNER))


def _topics(reader: Reader, vectors: Array, words: Array) -> tuple[Array, Array]:
    """The chance of each topic, and how far the vectors lie along the reader's directions."""
    if reader.directions is None:
        along = np.zeros((*words.shape[:-1], words.shape[-1] + len(STYLES)), np.float32)
        return _softmax(BY_TERMS_ALONE * words), along
    along = vectors @ reader.directions.T
    return _softmax(BY_DIRECTION * along[..., : -len(STYLES)] + BY_TERMS * words), along


def _standing(scores: Array) -> Array:
    """How far behind the best each score is, and how high its place."""
    rank = (scores[:, None] < scores).sum(axis=1)
    return np.column_stack([np.log(np.maximum(scores / scores.max(), 0.05)), 1 / (1 + rank)])


def _shape(rows: Array) -> Array:
    return unit(rows - rows.mean(axis=1, keepdims=True))


def _softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

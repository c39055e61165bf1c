"""A few dozen records compared with each other, and with a question: the features that the networks score.

Every recall runs this, and its time goes by the number of NumPy's calls more than by their size. So the features of all
records and pairs are worked out at once, and a feature is the first axis of its array.
"""

from functools import cached_property

import numpy as np

from memory_app.changes.model import Reader, unit
from memory_app.changes.vocabulary import STYLES, Array, Cue, keys_of
from rollbook_core.search import traits
from rollbook_core.search.arrays import RecordArrays, stretches
from rollbook_core.search.terms import STOP_TERMS

# How sharply a text's terms point to a topic. Without the vector's word, they count for more.
BY_TERMS, BY_TERMS_ALONE = 5, 7
# The ways of being alike as one number, by which records compete for a partner. NO_PARTNER is what they must beat.
OVERALL = np.array([5, 6, -1, -2, 4], np.float32)
# What makes the later of two a better suitor, of `Comparison._style`, and a worse one: that it names another person.
SUITOR = np.array([0.7, 0.6, -0.4, -0.7, 0.5, -0.1, -0.1, 0.1, -0.2, -0.7, 0.4, 0.1, -0.7, -1.5], np.float32)
OTHER_PERSON, NO_PARTNER = -1.2, 7
# The same for which record a question leads to.
LEADING = np.array([10, 6, 4, 0, 0], np.float32)
ROUNDS = 2
# Of a long text, only this many terms are compared.
MOST_TERMS = 300
# What adds to a record's nearness: a term that points to the topic, in standard deviations; and lying in the topic's
# direction or sounding like a change, against lying near the vectors themselves.
TELLING_TERM, TELLING_DIRECTION, SOUNDS_CHANGED = 8, 3, 1
# Two texts with less in common than either of these get no better odds than the last.
LEAST_SAME_TOPIC, LEAST_COSINE, UNRELATED_ODDS = 0.2, 0.3, 0.4
# In words, without stop words.
LONG_TEXT = 8
_LEAST_SHARED = 0.001
_STOP_KEYS = np.sort(keys_of(np.array(list(STOP_TERMS))))
_MOST_CUES = np.array([[2], [1], [1], [1], [2]], np.float32)
_STYLES = len(STYLES)


def nearest(records: RecordArrays, allowed: Array, vectors: Array, keys: Array, reader: Reader, most: int) -> Array:
    """The allowed rows that are nearest to some vectors, and to the topic that they and some terms point to."""
    (rows,) = allowed.nonzero()
    if len(rows) <= most:
        return np.asarray(rows)
    vocabulary = reader.vocabulary
    towards = unit(unit(vectors - reader.centre).sum(axis=0, keepdims=True))
    (scores,), _ = _topics(reader, towards, vocabulary.pointing(vocabulary.rows(keys), np.zeros(len(keys), int), 1))
    topic = int(scores.argmax())
    chance = 1 / np.exp(scores).sum()
    if reader.directions is not None:
        towards += np.array([TELLING_DIRECTION * chance, SOUNDS_CHANGED]) @ unit(reader.directions[[topic, -_STYLES]])
    closeness = records.dots(towards[0]).take(records.vector_starts[rows])
    closeness -= closeness.sum() / len(rows)
    spread = np.sqrt(closeness @ closeness / len(rows))
    closeness += TELLING_TERM * spread * chance * np.sqrt(records.holding(*vocabulary.telling(topic))[rows])
    return np.asarray(rows[closeness.argpartition(-most)[-most:]])


def keys_in(records: RecordArrays, rows: Array) -> tuple[Array, Array]:
    """Those of the terms of these rows' texts, and for each the place of its row."""
    lengths = np.minimum(records.facts["terms"][rows], MOST_TERMS)
    held = records.terms.take(stretches(records.term_starts[rows], lengths))
    worded = held["count"] > 0
    return keys_of(held["term"])[worded], np.arange(len(rows)).repeat(lengths)[worded]


class Comparison:
    """Of records that all have a vector. A question's vector and keys, if given, are compared as one more text.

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
        self.rows, self.size = rows, (size := len(rows))
        vectors, (keys, owners) = records.whole_vectors(rows), keys_in(records, rows)
        if question:
            vectors = np.concatenate([vectors, question[0][None]])
            keys, owners = np.concatenate([keys, question[1]]), np.concatenate([owners, [size] * len(question[1])])
        self._read(reader, unit(vectors - reader.centre) * np.float32(trust), keys, owners.astype(int, copy=False))
        facts = records.facts.take(rows)
        self.times: Array = facts["observed"]
        self._speakers: Array = facts["speaker"]
        self._length = np.log1p(np.minimum(facts["length"], 60))
        asks = facts["traits"] & traits.ENDS_ASKING > 0
        self._own = _stacked((size,), self._style[:, :size], asks, self._length, trust)

    @cached_property
    def later(self) -> Array:
        """For each two records, whether the second is the later."""
        return np.asarray(self.times[:, None] < self.times)

    def _read(self, reader: Reader, vectors: Array, keys: Array, owners: Array) -> None:
        vocabulary, count, size = reader.vocabulary, len(vectors), self.size
        distinct, columns = np.unique(keys, return_inverse=True)
        holds = np.zeros((count, len(distinct)), np.float32)
        holds[owners, columns] = 1
        rows = vocabulary.rows(distinct)
        words, marks = vocabulary.pointing(rows[columns], owners, count), vocabulary.marks.take(rows, axis=0).T
        scores, styles = _topics(reader, vectors, words)
        # In the fourth roots of the topics' chances, near topics count too.
        soft = np.exp(scores / 4)
        topics = np.square(np.square(soft))
        topics /= topics.sum(axis=1, keepdims=True)
        soft = unit(soft - soft.sum(axis=1, keepdims=True) / vocabulary.width)
        worth = _STOP_KEYS.take(_STOP_KEYS.searchsorted(distinct), mode="clip") != distinct
        rare = unit(holds * (np.log((count + 1) / (np.bincount(columns) + 0.5), dtype=np.float32) * worth))
        views = (vectors, soft, rare, np.sqrt(topics), topics)
        alike = np.empty((len(views), count, count), np.float32)
        for view, among in zip(views, alike, strict=True):
            np.matmul(view, view.T, out=among)
        alike[-1] = np.log1p(alike[-1] / _LEAST_SHARED) / -np.log(_LEAST_SHARED)
        alike.reshape(len(views), -1)[:, :: count + 1] = 0
        self.alike, self._to_question = alike[:, :size, :size], alike[:, -1, :size]
        self._topics, certainty = topics, topics.max(axis=1)
        # For each two texts, whether the second names a person, or a figure, that the first does not.
        people, figures = (holds[:, marks[_STYLES + cue] > 0] for cue in (Cue.OTHERS, Cue.FIGURE))
        self._new_person, self._new_figure = (1 - people) @ people.T > 0, (1 - figures) @ figures.T > 0
        marked = marks @ holds.T
        worded = marked[:_STYLES] / np.sqrt(np.bincount(owners, minlength=count) + 1)
        cued = np.minimum(marked[_STYLES : _STYLES + Cue.COMMON], _MOST_CUES)
        self._style = _stacked((count,), styles.T, worded, cued, certainty)
        # What matters of the earlier text, and of the question: whether it tells of a change, or of one among several.
        self._briefly = self._style[[0, _STYLES - 1, _STYLES, 2 * _STYLES - 1, -1]]

    def answering(self, scores: Array, searched: Array) -> Array:
        """The features of each record. `scores` are those of the search, for those that it has `searched`."""
        asked = self._to_question * searched
        lead = _softmax(LEADING @ asked)
        behind, beside = asked - asked.max(axis=1, keepdims=True), self.alike @ lead
        certainty, other_person = self._briefly[-1, -1], self._new_person[-1, :-1]
        standing = _standing(scores * searched)
        return _stacked((self.size,), asked, behind, beside, self._own, lead, *standing, certainty, other_person)

    def following(self, earlier: Array, scores: Array) -> Array:
        """For each of these records and each other record, the features of the second outdating the first."""
        asked = _stacked((self.size,), self._to_question, *_standing(scores))
        all_three = np.log((self._topics[earlier] * self._topics[-1]) @ self._topics[:-1].T + _LEAST_SHARED**2)
        more = (asked[:, None], asked[:, earlier, None], self._briefly[:, -1:, None], all_three)
        return _stacked((len(earlier), self.size), *self._pairs(earlier, slice(self.size)), *more)

    @cached_property
    def related(self) -> Array:
        """For each two records, whether they have a topic or a meaning in common. A network may overlook that."""
        return np.asarray((self.alike[1] >= LEAST_SAME_TOPIC) | (self.alike[0] >= LEAST_COSINE))

    def refigured(self, places: Array) -> Array:
        """For each two long texts of which the second is the later and gives other figures, how alike they are."""
        long, among = self._length[places] >= np.log1p(LONG_TEXT), (places[:, None], places)
        figures = self._new_figure[among]
        return np.asarray(self.alike[0][among] * (self.later[among] & figures & figures.T & long & long[:, None]))

    def replacing(self, later: slice) -> Array:
        """For each record and each of these, the features of the second outdating the first."""
        pairs = self._pairs(slice(self.size), later)
        return _stacked(pairs[0].shape[1:], *pairs)

    def _pairs(self, earlier: Array | slice, later: slice) -> list[Array]:
        people, figures = (each[: self.size, : self.size] for each in (self._new_person, self._new_figure))
        length = self._length
        return [
            self.alike[:, earlier, later],
            self._competition[:, earlier, later],
            self._own[:, None, later],
            self._briefly[:, earlier, None],
            people[earlier, later],
            people.T[earlier, later],
            (figures & figures.T)[earlier, later],
            self._speakers[earlier, None] != self._speakers[later],
            np.minimum(length[earlier, None], length[later]),
        ]

    @cached_property
    def _competition(self) -> Array:
        """For each two records, how they fare against the earlier one's other suitors, and against the later one's.

        A memory changes one other at most. So a suitor that has a better partner elsewhere counts for less, which
        belief propagation works out in a few rounds.
        """
        size = self.size
        overall = OVERALL @ self.alike.transpose(1, 0, 2) + (SUITOR @ self._style[:, :size] - NO_PARTNER)
        overall += OTHER_PERSON * self._new_person[:size, :size]
        odds = np.exp(overall, dtype=float) * (self.later & (self._speakers[:, None] == self._speakers))
        offers = odds
        for _ in range(ROUNDS):
            rivals = offers.sum(axis=1, keepdims=True) + 1 - offers
            claims = odds / rivals
            others = claims.sum(axis=0) + 1 - claims
            offers = odds / others
        return np.asarray(overall - np.log([rivals, others]))


def _stacked(shape: tuple[int, ...], *parts: Array | float) -> Array:
    """A part with one more axis than `shape` holds several features. Each is spread to that shape."""
    sizes = [len(part) if getattr(part, "ndim", 0) > len(shape) else 1 for part in parts]  # type: ignore[arg-type]
    features, start = np.empty((sum(sizes), *shape), np.float32), 0
    for part, size in zip(parts, sizes, strict=True):
        features[start : (start := start + size)] = part
    return features


def _topics(reader: Reader, vectors: Array, words: Array) -> tuple[Array, Array]:
    """The log of each topic's odds against the likeliest one's, and how far the vectors lie along each style."""
    if reader.directions is None:
        scores, styles = BY_TERMS_ALONE * words, np.zeros((len(words), _STYLES), np.float32)
    else:
        along = vectors @ reader.directions.T
        scores, styles = along[:, :-_STYLES] + BY_TERMS * words, along[:, -_STYLES:]
    return scores - scores.max(axis=1, keepdims=True), styles


def _standing(scores: Array) -> tuple[Array, Array]:
    """How far behind the best each score is, and how high its place."""
    return np.log(np.maximum(scores / scores.max(), 0.05)), 1 / (1 + (scores[:, None] < scores).sum(axis=1))


def _softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

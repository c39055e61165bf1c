"""A few dozen records compared with each other, and with a question: the features that the networks score."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from memory_app.changes.model import PROBES, Array, Reader, unit
from memory_app.changes.topics import CUES, lexicon
from rollbook_core.search.arrays import RecordArrays

# How sharply a vector's direction, and a word, point to a topic.
BY_DIRECTION, BY_WORD = 12, 2.5
# The ways of being alike as one number, by which records compete for a partner. NO_PARTNER is what they must beat.
OVERALL = np.array([7, 3.5, 1, 1, 1.5], np.float32)
NO_PARTNER = 3
# Of a long text, only this many terms are compared.
MOST_TERMS = 300


def nearest(records: RecordArrays, allowed: Array, vectors: Array, reader: Reader, most: int) -> Array:
    """The allowed rows that lie most in the direction of these vectors and of their topics."""
    (rows,) = allowed.nonzero()
    if len(rows) <= most:
        return np.asarray(rows)
    towards = unit(vectors - reader.centre).sum(axis=0)
    if reader.directions is not None:
        topics = reader.directions[:-PROBES]
        towards = unit(towards) + unit(_softmax(BY_DIRECTION * topics @ unit(towards)) @ topics)
    closeness = records.dots(towards.astype(np.float32)).take(records.vector_starts[rows])
    return np.asarray(rows[np.argpartition(-closeness, most)[:most]])


class Comparison:
    """Of records that all have a vector. A question, if there is one, is compared as one more text.

    With a `trust` of 0, only their terms count.
    """

    def __init__(
        self,
        reader: Reader,
        records: RecordArrays,
        rows: Array,
        trust: float,
        question: tuple[Array, Sequence[int]] | None = None,
    ) -> None:
        self.rows, self.size = rows, len(rows)
        vectors, starts = records.whole_vectors(rows.tolist()), records.term_starts[rows]
        lengths = np.minimum(records.facts["terms"][rows], MOST_TERMS)
        held = records.terms.take(np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum()))
        worded = held["count"] > 0
        terms, owners = held["term"][worded], np.repeat(np.arange(len(rows)), lengths)[worded]
        if question:
            vectors = np.vstack([vectors, question[0]])
            asked = np.array(question[1][:MOST_TERMS], np.int64)
            terms, owners = np.append(terms, asked), np.append(owners, np.full(len(asked), len(rows)))
        distinct, columns = np.unique(terms, return_inverse=True)
        holds = np.zeros((len(vectors), len(distinct)), np.float32)
        holds[owners, columns] = 1
        self._read(reader, unit(vectors - reader.centre) * np.float32(trust), holds, distinct, trust)
        self.times: Array = records.facts["observed"][rows]

    @cached_property
    def later(self) -> Array:
        """For each two records, whether the second is the later."""
        return np.asarray(self.times[:, None] < self.times)

    def _read(self, reader: Reader, vectors: Array, holds: Array, terms: Array, trust: float) -> None:
        known, count = lexicon(), len(vectors)
        places = known.rows(terms)
        listed = places < len(known.terms)
        points_to, holds_listed = known.points_to[places[listed]], holds[:, listed]
        pointed = holds_listed @ points_to
        words, cues = np.sqrt(pointed[:, : -len(CUES)] * reader.topics), pointed[:, -len(CUES) :]
        if reader.directions is None:
            along = np.zeros((count, words.shape[1] + PROBES), np.float32)
        else:
            along = vectors @ reader.directions.T
        leaning = along[:, :-PROBES]
        topics = _softmax(BY_DIRECTION * leaning + BY_WORD * words)
        frequencies = holds.sum(axis=0)
        rare = holds * np.log((count + 1) / (frequencies + 0.5))
        views = (
            vectors,
            np.sqrt(topics),
            unit(leaning - leaning.mean(axis=1, keepdims=True)),
            unit(rare)[:, frequencies > 1],
            words / np.sqrt((words * words).sum(axis=1, keepdims=True) + 0.5),
        )
        alike = np.stack([view @ view.T for view in views], axis=-1)
        alike[np.arange(count), np.arange(count)] = 0
        size = self.size
        self.alike, self.to_question = alike[:size, :size], alike[-1, :size]
        self.certainty = topics.max(axis=1)
        # For each two texts, whether the second names a person, or a figure, that the first does not.
        people, figures = (holds_listed[:, points_to[:, column] > 0] for column in (-2, -1))
        self._new_person, self._new_figure = (1 - people) @ people.T > 0, (1 - figures) @ figures.T > 0
        own = [along[:, -PROBES:], self.certainty, np.minimum(cues[:, 0], 2), cues[:, 1:] > 0, np.full(count, trust)]
        self.own = np.column_stack(own)[:size]

    def answering(self, scores: Array) -> Array:
        """A row of features for each record. `scores` are those of the search."""
        asked = self.to_question
        lead = _softmax(1.5 * asked @ OVERALL)
        behind = np.log(np.maximum(scores / scores.max(), 0.05))
        rank = (scores[:, None] < scores).sum(axis=1)
        beside = [lead, behind, 1 / (1 + rank), np.full(self.size, self.certainty[-1]), self._new_person[-1, :-1]]
        return np.column_stack([asked, asked - asked.max(axis=0), np.tensordot(lead, self.alike, 1), self.own, *beside])

    def following(self, earlier: Array) -> Array:
        """For each of these records and each other record, the features of the second outdating the first."""
        asked, shape = self.to_question, (len(earlier), self.size, len(OVERALL))
        both = [np.broadcast_to(asked, shape), np.broadcast_to(asked[earlier, None], shape)]
        return np.concatenate([self._pairs(earlier[:, None], np.arange(self.size)[None]), *both], axis=-1)

    def replacing(self, later: int) -> Array:
        """For each record, the features of this one outdating it."""
        return self._pairs(np.arange(self.size), np.array([later]))

    def _pairs(self, earlier: Array, later: Array) -> Array:
        earlier, later = np.broadcast_arrays(earlier, later)
        overall, of_earlier, of_later = self._competition
        single = [
            overall[earlier, later] - of_earlier[earlier],
            overall[earlier, later] - of_later[later],
            self._new_person[earlier, later],
            self._new_person[later, earlier],
            self._new_figure[earlier, later] & self._new_figure[later, earlier],
            self.certainty[earlier],
        ]
        return np.concatenate([self.alike[earlier, later], self.own[later], np.stack(single, axis=-1)], axis=-1)

    @cached_property
    def _competition(self) -> tuple[Array, Array, Array]:
        """How alike each two are, and how strong each one's other suitors are: as the earlier, and as the later."""
        overall = self.alike @ OVERALL
        odds = np.exp(overall) * self.later
        return overall, np.log(odds.sum(axis=1) + np.exp(NO_PARTNER)), np.log(odds.sum(axis=0) + np.exp(NO_PARTNER))


def _softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

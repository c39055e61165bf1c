"""Which earlier memories a new one may outdate or repeat, with no question to go by."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from memory_app.changes.comparing import UNRELATED_ODDS, Comparison, keys_in, nearest
from memory_app.changes.model import Model, Reader, unit
from memory_app.changes.vocabulary import Array
from rollbook_core.search.arrays import RecordArrays

COMPARED = 40
LIKELY = 2.0
"""From these odds on, a guess is shown to people."""
_AT_ONCE = 200


class Predecessor(NamedTuple):
    item: int
    odds: float
    """Of its being outdated, against nothing being."""
    likeness: float
    """The cosine, as seen from the centre of all texts."""


def compare_with(records: RecordArrays, row: int, allowed: Array, reader: Reader, trusted: bool) -> Comparison:
    """The record comes first."""
    others, own = allowed & records.embedded, np.array([row])
    others[row] = False
    near = nearest(records, others, records.whole_vectors(own), keys_in(records, own)[0], reader, COMPARED)
    return Comparison(reader, records, np.append(row, near), trusted)


def lookalikes(records: RecordArrays, rows: Array, reader: Reader, least: float) -> Iterator[tuple[Array, Array]]:
    """For each of these rows, the earlier ones that are much like it, the nearest first, and how much.

    It takes a small part of the time that `predecessors` does.
    """
    (others,) = records.embedded.nonzero()
    theirs, facts = unit(records.whole_vectors(others) - reader.centre), records.facts[others]
    for start in range(0, len(rows), _AT_ONCE):
        some = rows[start : start + _AT_ONCE]
        likeness = unit(records.whole_vectors(some) - reader.centre) @ theirs.T
        own, places = (likeness >= least).nonzero()
        earlier = _before(facts[places], records.facts[some][own])
        own, places = own[earlier], places[earlier]
        order = np.lexsort((-likeness[own, places], own))
        ends = own.searchsorted(np.arange(1, len(some)))
        yield from zip(np.split(others[places[order]], ends), np.split(likeness[own, places][order], ends), strict=True)


def _before(facts: Array, other: Array) -> Array:
    """Of two that were observed at once, the one stored first is the earlier."""
    at = facts["observed"]
    return np.asarray((at < other["observed"]) | ((at == other["observed"]) & (facts["item"] < other["item"])))


def predecessors(records: RecordArrays, row: int, allowed: Array, model: Model, trusted: bool) -> list[Predecessor]:
    """The likeliest first."""
    compared = compare_with(records, row, allowed, model.reader, trusted)
    facts = records.facts[compared.rows]
    item, (earlier,) = facts["item"], _before(facts, facts[0]).nonzero()
    odds = np.exp(np.minimum(model.replaces(compared.replacing(slice(1))[:, earlier, 0]), 30))
    odds = np.where(compared.related[0, earlier], odds, np.minimum(odds, UNRELATED_ODDS))
    found = map(Predecessor, item[earlier].tolist(), odds.tolist(), compared.alike[0, 0, earlier].tolist())
    return sorted(found, key=lambda each: -each.odds)

"""Which earlier memories a new one may outdate or repeat, with no question to go by."""

from dataclasses import dataclass

import numpy as np

from memory_app.changes.comparing import UNRELATED_ODDS, Comparison, nearest, terms_of
from memory_app.changes.model import Model, Reader, unit
from memory_app.changes.vocabulary import Array
from rollbook_core.search.arrays import RecordArrays

COMPARED = 40
LIKELY = 2.0
"""From these odds on, a guess is shown to people."""


@dataclass(frozen=True)
class Predecessor:
    item: int
    odds: float
    """Of its being outdated, against nothing being."""
    likeness: float
    """The cosine, as seen from the centre of all texts."""


def compare_with(records: RecordArrays, row: int, allowed: Array, reader: Reader, trusted: bool) -> Comparison:
    """The record comes first."""
    others = allowed & records.embedded
    others[row] = False
    terms, _ = terms_of(records, np.array([row]))
    near = nearest(records, others, records.whole_vectors([row]), terms, reader, COMPARED)
    return Comparison(reader, records, np.append(row, near), trusted)


def lookalikes(records: RecordArrays, row: int, allowed: Array, reader: Reader, least: float) -> list[Predecessor]:
    """By likeness alone, which takes a small part of the time. The nearest come first."""
    centre = reader.centre.astype(np.float32)
    vector, places = unit(records.whole_vectors([row])[0] - centre), records.vector_starts[:-1]
    lengths = records.kept(reader, lambda: np.sqrt(1 - 2 * records.dots(centre) + centre @ centre))
    likeness = ((records.dots(vector) - centre @ vector) / lengths).take(places, mode="clip")
    (rows,) = (allowed & records.embedded & (likeness >= least)).nonzero()
    rows = rows[_before(records.facts[rows], records.facts[row])]
    rows = rows[np.argsort(-likeness[rows])[:COMPARED]]
    return [Predecessor(int(records.item[each]), 0, float(likeness[each])) for each in rows]


def _before(facts: Array, other: Array) -> Array:
    """Of two that were observed at once, the one stored first is the earlier."""
    at = facts["observed"]
    return np.asarray((at < other["observed"]) | ((at == other["observed"]) & (facts["item"] < other["item"])))


def predecessors(records: RecordArrays, row: int, allowed: Array, model: Model, trusted: bool) -> list[Predecessor]:
    """The likeliest first."""
    compared = compare_with(records, row, allowed, model.reader, trusted)
    facts = records.facts[compared.rows]
    item, (earlier,) = facts["item"], _before(facts, facts[0]).nonzero()
    odds = np.exp(np.minimum(model.replaces(compared.replacing(0)[earlier]), 30))
    odds = np.where(compared.related[0, earlier], odds, np.minimum(odds, UNRELATED_ODDS))
    found = map(Predecessor, item[earlier].tolist(), odds.tolist(), compared.alike[0, earlier, 0].tolist())
    return sorted(found, key=lambda each: -each.odds)

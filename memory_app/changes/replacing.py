"""Which earlier memories a new one may outdate or repeat, with no question to go by."""

from dataclasses import dataclass

import numpy as np

from memory_app.changes.comparing import Comparison, nearest
from memory_app.changes.model import Array, Model, Reader
from rollbook_core.search.arrays import RecordArrays

COMPARED = 40
LIKELY = 1.0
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
    near = nearest(records, others, records.whole_vectors([row]), reader, COMPARED)
    return Comparison(reader, records, np.append(row, near), trusted)


def predecessors(records: RecordArrays, row: int, allowed: Array, model: Model, trusted: bool) -> list[Predecessor]:
    """The likeliest first. Of two that were observed at once, the one stored first is the earlier."""
    compared = compare_with(records, row, allowed, model.reader, trusted)
    facts = records.facts[compared.rows]
    at, item = facts["observed"], facts["item"]
    (earlier,) = ((at < at[0]) | ((at == at[0]) & (item < item[0]))).nonzero()
    odds = np.exp(np.minimum(model.replaces(compared.replacing(0)[earlier]), 30))
    found = map(Predecessor, item[earlier].tolist(), odds.tolist(), compared.alike[0, earlier, 0].tolist())
    return sorted(found, key=lambda each: -each.odds)

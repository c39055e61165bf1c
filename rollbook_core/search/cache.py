"""Each process's copies of the partitions that it has searched lately.

PostgreSQL stays the only truth. Every search reads its partitions' versions, and uses a copy only if it has that very
version. So a write is seen by the next search in any process, and nothing has to be told to anyone.
"""

import os
import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.conf import settings

from rollbook_core.base.sql import integers, numbers, select
from rollbook_core.search.arrays import PACKED_ENTRIES, RecordArrays
from rollbook_core.search.partitions import Group
from rollbook_core.search.terms import forget_words
from rollbook_core.tenants.transactions import current_tenant_id

# What was worked out from erased text is gone from a process after at most twice this long.
IDLE_SECONDS = 300
COPY_OVERHEAD = 4_000
BYTES_A_RECORD = 300
BYTES_A_WORD = 25
# Until the process has seen a model's vectors.
USUAL_DIMENSIONS = 384

_CHANGES = f"""
    SELECT id, (SELECT version FROM search_partition WHERE id = copy.id), (
        SELECT string_agg(int8send(item) || int8send(version), '') FROM search_entry
        WHERE partition = copy.id AND version <= copy.known AND copy.known >= 0
    ), changed.*
    FROM unnest(%(ids)s::bigint[], %(known)s::bigint[]) copy (id, known), LATERAL (
        {PACKED_ENTRIES.format(entries="SELECT * FROM search_entry WHERE partition = copy.id AND version > copy.known")}
    ) changed
"""

_Key = tuple[int, int, int]
"""A tenant, a partition and a model."""


@dataclass
class _Copy:
    version: int
    records: RecordArrays
    size: int = 0
    used: bool = True


_NOTHING = _Copy(-1, RecordArrays.unpack(None, None, None))


class Copies:
    """The least recently used make way. A copy's arrays never change, so any number of threads may rank them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: OrderedDict[_Key, _Copy] = OrderedDict()
        self._sweeping_in = 0
        self.size = 0

    def get(self, keys: Sequence[_Key]) -> list[_Copy]:
        with self._lock:
            for key in filter(self._held.__contains__, keys):
                self._held.move_to_end(key)
                self._held[key].used = True
            return [self._held.get(key, _NOTHING) for key in keys]

    def put(self, key: _Key, copy: _Copy) -> None:
        copy.size = copy.records.nbytes + COPY_OVERHEAD
        with self._lock:
            self.size += copy.size - self._held.pop(key, _NOTHING).size
            self._held[key] = copy
            while self.size > settings.SEARCH_CACHE_BYTES:
                self.size -= self._held.popitem(last=False)[1].size

    def sweep(self) -> None:
        """Drop those that no search has used since the last sweep."""
        with self._lock:
            self._held = OrderedDict((key, copy) for key, copy in self._held.items() if copy.used)
            self.size = sum(copy.size for copy in self._held.values())
            for copy in self._held.values():
                copy.used = False
        forget_words()

    def keep_sweeping(self) -> None:
        """Threads do not survive a fork, so each process starts its own."""
        if self._sweeping_in != os.getpid():
            self._sweeping_in = os.getpid()
            threading.Thread(target=self._sweep_forever, daemon=True).start()

    def _sweep_forever(self) -> None:
        while True:
            time.sleep(IDLE_SECONDS)
            self.sweep()


COPIES = Copies()
_dimensions: dict[int, int] = {}


def _fits(group: Group, dimensions: int) -> bool:
    """One search may take half of the cache, so that it cannot push out all the others."""
    size = group.size * BYTES_A_RECORD + group.total_length * BYTES_A_WORD + group.vectors * dimensions * 4
    small = group.size <= settings.EXACT_SEARCH_RECORDS
    return bool(small and size + len(group.ids) * COPY_OVERHEAD <= settings.SEARCH_CACHE_BYTES / 2)


def records_of(group: Group, model: int) -> RecordArrays | None:
    """All of a group's, no older than the versions that it was read with, if they fit. Call inside `by_index`."""
    COPIES.keep_sweeping()
    if not _fits(group, _dimensions.get(model, USUAL_DIMENSIONS)):
        return None
    tenant, ids = current_tenant_id(), group.ids.tolist()
    copies = dict(zip(ids, COPIES.get([(tenant, id, model) for id in ids]), strict=True))
    stale = [id for id, version in zip(ids, group.versions.tolist(), strict=True) if copies[id].version != version]
    while stale:
        values = {"ids": numbers(stale), "known": numbers(copies[id].version for id in stale), "model": model}
        stale = []
        for id, version, listed, *packed in select(_CHANGES, values):
            records = _brought_up_to_date(copies[id].records, listed, RecordArrays.unpack(*packed))
            copies[id] = _NOTHING if records is None or version is None else _Copy(version, records)
            if records is None:
                stale.append(id)
            elif version is not None:
                COPIES.put((tenant, id, model), copies[id])
                _dimensions.update((model, block.shape[1]) for block in records.blocks)
    return RecordArrays.join([copy.records for copy in copies.values()])


def _brought_up_to_date(held: RecordArrays, listed: bytes | None, changed: RecordArrays) -> RecordArrays | None:
    """`listed` are the items and versions that the copy should have. None if it lacks any of them.

    That happens if it was made inside a transaction that was then rolled back, or before a failover lost some writes.
    """
    items, versions = integers(listed).reshape(-1, 2).T
    kept = np.zeros(len(held), np.bool_)
    if len(items):
        order = items.argsort()
        places = order.take(items.searchsorted(held.item, sorter=order), mode="clip")
        kept = (items[places] == held.item) & (versions[places] == held.facts["version"])
    if kept.sum() != len(items):
        return None
    return RecordArrays.join([held, changed]).in_thread_order(np.append(kept, np.ones(len(changed), np.bool_)))

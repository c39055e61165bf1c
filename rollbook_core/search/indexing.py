"""Keeping the index in step with an app's rows, in the transaction that changes them.

The app locks its own rows first and calls this last, since each partition stays locked until the commit.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db import connection

from rollbook_core.base.sql import insert_all, numbers, select
from rollbook_core.search.models import Entry, Partition
from rollbook_core.search.names import name_key
from rollbook_core.search.postings import SMALLINT, is_posted, pack_holders, pack_terms, posting_keys, unpack_terms
from rollbook_core.search.terms import document_terms
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embeddings, stored_embeddings, text_digest, write_vectors
from rollbook_core.search.words import stable_hash
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.transactions import current_tenant_id

CATCH_UP = "search.catch_up"

TextSource = Callable[[Sequence[int]], Mapping[int, str]]
TEXT_SOURCES: dict[str, TextSource] = {}
"""By kind, as the kinds of data register them."""

_PartitionKey = tuple[str, int]


@dataclass(frozen=True)
class Record:
    """One searchable text. In a thread, records follow each other in the order of their `item`."""

    item: int
    text: str
    partition: str
    private_to: int = 0
    thread: str = ""
    speaker: str = ""
    observed_at: datetime | None = None
    importance: float = 0.5
    labels: Sequence[int] = ()
    """Hashes of what it may be filtered by. See `labels`."""


def update_index(
    actor: Actor,
    kind: str,
    *,
    put: Sequence[Record] = (),
    remove: Sequence[int] = (),
    embeddings: Embeddings = NO_EMBEDDINGS,
    embedder: str = "",
) -> None:
    """Add or replace the records in `put`, and drop the items in `remove`.

    A record takes its vector from `embeddings`, or keeps the one that it has if its text is the same. Otherwise it is
    found by keywords until a job has embedded it. `embedder` applies to partitions that this call creates.
    """
    old = list(Entry.objects.filter(kind=kind, item__in=[*remove, *(record.item for record in put)]))
    if not old and not put:
        return
    if old and put:
        embeddings = {**stored_embeddings(kind, [entry.item for entry in old]), **embeddings}
    new = [_entry(kind, record) for record in put]
    keys = [(record.partition, record.private_to) for record in put]
    partitions, emptied = _count(kind, embedder, old, list(zip(keys, new, strict=True)))
    for key, entry in zip(keys, new, strict=True):
        entry.partition = partitions[key]
    if old:
        _delete(kind, old)
    if emptied:
        Partition.objects.filter(id__in=emptied).delete()
    if new:
        insert_all(new)
        select(_INSERT_POSTINGS, [current_tenant_id(), *_posting_columns(new)])
        write_vectors([(e.partition, e.item, embeddings[e.digest]) for e in new if e.digest in embeddings])
        if any(entry.digest not in embeddings for entry in new):
            catch_up_vectors(actor)


def catch_up_vectors(actor: Actor) -> Job:
    """Have a job embed every record that lacks a vector from its partition's present embedder."""
    return enqueue(actor=actor, kind=CATCH_UP, key="all")


def _entry(kind: str, record: Record) -> Entry:
    terms = document_terms(record.text)
    return Entry(
        tenant_id=current_tenant_id(),
        kind=kind,
        item=record.item,
        digest=text_digest(record.text),
        thread=stable_hash(f"{record.partition}\n{record.thread}") if record.thread else 0,
        speaker=name_key(record.speaker) if record.speaker else 0,
        observed_at=record.observed_at,
        importance=record.importance,
        length=min(terms.length, SMALLINT),
        terms=pack_terms(terms.counts, record.labels),
    )


def _count(
    kind: str, embedder: str, old: Sequence[Entry], new: Sequence[tuple[_PartitionKey, Entry]]
) -> tuple[dict[_PartitionKey, int], list[int]]:
    """Adjust the partitions' totals in one fixed order. Returns their ids, and the ids of those now empty."""
    left = Partition.objects.filter(id__in={entry.partition for entry in old})
    key_of = {partition.id: (partition.name, partition.private_to) for partition in left}
    sizes: dict[_PartitionKey, int] = defaultdict(int)
    lengths: dict[_PartitionKey, int] = defaultdict(int)
    for sign, keyed in ((-1, [(key_of[entry.partition], entry) for entry in old]), (1, new)):
        for key, entry in keyed:
            sizes[key] += sign
            lengths[key] += sign * entry.length
    rows = [(*key, sizes[key], lengths[key]) for key in sorted(sizes)]
    with connection.cursor() as cursor:
        cursor.execute(_ADD_TO_PARTITIONS, [current_tenant_id(), kind, embedder, *map(list, zip(*rows, strict=True))])
        counted = cursor.fetchall()
    return {(name, owner): id for id, name, owner, _ in counted}, [id for id, _, _, size in counted if size == 0]


def _delete(kind: str, entries: Sequence[Entry]) -> None:
    items = [entry.item for entry in entries]
    with connection.cursor() as cursor:
        cursor.execute(
            _DELETE, [kind, items, [entry.partition for entry in entries], items, *_posting_columns(entries)]
        )


def _posting_columns(entries: Sequence[Entry]) -> list[str]:
    """Array literals of term, partition and holder, sorted so that the B-tree is walked once."""
    terms = [unpack_terms(entry.terms) for entry in entries]
    joined = np.concatenate(terms)
    facts = np.repeat([(e.partition, e.item, e.length) for e in entries], [len(each) for each in terms], axis=0)
    holders = pack_holders(facts[:, 1], joined["count"], facts[:, 2])
    rows = np.column_stack([posting_keys(joined["term"]), facts[:, 0], holders])[is_posted(joined["term"])]
    rows = rows[np.lexsort(rows.T[::-1])]
    # Two terms of one record may share their key.
    first = np.diff(rows, axis=0, prepend=0).any(axis=1)
    return [numbers(column) for column in rows[first].T.tolist()]


_ADD_TO_PARTITIONS = """
    INSERT INTO search_partition AS p (tenant_id, kind, embedder, name, private_to, size, total_length)
    SELECT %s, %s, %s, * FROM unnest(%s::text[], %s::bigint[], %s::bigint[], %s::bigint[])
    ON CONFLICT (tenant_id, kind, name, private_to)
    DO UPDATE SET size = p.size + excluded.size, total_length = p.total_length + excluded.total_length
    RETURNING id, name, private_to, size
"""
_INSERT_POSTINGS = """
    INSERT INTO search_posting (tenant_id, term, partition, holder)
    SELECT %s, * FROM unnest(%s::int[], %s::bigint[], %s::bigint[])
"""
# OFFSET 0 keeps each look-up on the primary key, whatever the statistics say about a new tenant.
_DELETE = """
    DELETE FROM search_entry WHERE kind = %s AND item = ANY(%s::bigint[]);
    DELETE FROM search_vector WHERE ctid = ANY(ARRAY(
        SELECT v.ctid FROM unnest(%s::bigint[], %s::bigint[]) gone (partition, item),
        LATERAL (SELECT ctid FROM search_vector WHERE partition = gone.partition AND item = gone.item OFFSET 0) v
    ));
    DELETE FROM search_posting WHERE ctid = ANY(ARRAY(
        SELECT p.ctid FROM unnest(%s::int[], %s::bigint[], %s::bigint[]) gone (term, partition, holder),
        LATERAL (
            SELECT ctid FROM search_posting
            WHERE term = gone.term AND partition = gone.partition AND holder = gone.holder OFFSET 0
        ) p
    ))
"""

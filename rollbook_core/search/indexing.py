"""Keeping the index in step with an app's rows, in the transaction that changes them.

The app locks its own rows first and calls this last, since each partition stays locked until the commit.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models import F

from rollbook_core.base.sql import Binary, bigints, by_index, insert_all, numbers, overlapping, select, send, unsaved
from rollbook_core.search.arrays import FACTS, RecordArrays
from rollbook_core.search.cache import COPIES
from rollbook_core.search.models import Entry, Partition
from rollbook_core.search.names import name_key
from rollbook_core.search.passages import part_spans
from rollbook_core.search.postings import SMALLINT, is_posted, pack_holders, pack_terms, posting_keys, unpack_terms
from rollbook_core.search.ranges import write_keys
from rollbook_core.search.terms import document_terms
from rollbook_core.search.traits import traits_of
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embeddings, text_digest, write_vectors
from rollbook_core.search.words import stable_hash
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.transactions import current_tenant_id

CATCH_UP = "search.catch_up"
REBUILD = "search.rebuild"

EDITION = 2
"""Raise it when the same record would get another entry. A job then rebuilds what is stored."""

SLICE = 100

_PartitionKey = tuple[str, int]
_SUMMED = {"length": "total_length", "parts": "parts"}
"""The totals of a partition, by the field of an entry that each adds up."""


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
    """Hashes of what it may be filtered by. See `postings.value_labels`."""
    keys: Sequence[bytes] = ()
    """The same for filters by order. See `ranges.value_keys`."""


RecordSource = Callable[[Sequence[int]], Iterable[Record]]
RECORD_SOURCES: dict[str, RecordSource] = {}
"""By kind, how to read the records of some indexed items again. The kinds of data fill it."""


def update_index(
    actor: Actor,
    kind: str,
    *,
    put: Sequence[Record] = (),
    remove: Sequence[int] = (),
    embeddings: Embeddings = NO_EMBEDDINGS,
    embedder: str = "",
    fresh: bool = False,
) -> None:
    """Add or replace the records in `put`, and drop the items in `remove`.

    A record takes its vector from `embeddings`, or keeps the one that it has if its text is the same. Otherwise it is
    found by keywords until a job has embedded it. `embedder` applies to partitions that this call creates.
    `fresh` says that none of the items has been indexed before.
    """
    # Reading a text leaves its words in caches, also in a process that never searches.
    COPIES.keep_sweeping()
    items = [*remove, *(record.item for record in put)]
    old = [] if fresh else list(Entry.objects.filter(kind=kind, item__in=items).select_for_update())
    # PostgreSQL stores one slice while the next is read. The partitions are still locked in their order.
    put = sorted(put, key=lambda record: (record.partition, record.private_to))
    slices = [put] if old else [put[start : start + SLICE] for start in range(0, len(put), SLICE)]
    with overlapping():
        lacking = [_update(kind, old, some, embeddings, embedder) for some in slices]
    if any(lacking):
        catch_up_vectors(actor)


def _update(kind: str, old: Sequence[Entry], put: Sequence[Record], embeddings: Embeddings, embedder: str) -> bool:
    """Whether any of the records is left without a vector."""
    new = [entry_for(kind, record) for record in put]
    keys = [(record.partition, record.private_to) for record in put]
    partitions, emptied = _count(kind, embedder, old, list(zip(keys, new, strict=True)))
    for key, entry in zip(keys, new, strict=True):
        entry.partition, entry.version = partitions[key]
    unchanged = _replace(kind, old, new) if old else set()
    if emptied:
        Partition.objects.filter(id__in=emptied).delete()
    if new:
        insert_all(new)
        write_keys([(e.partition, e.item, key) for e, record in zip(new, put, strict=True) for key in record.keys])
        write_vectors([(e.partition, e.item, embeddings[e.digest]) for e in new if e.digest in embeddings])
        send(_INSERT_POSTINGS, [current_tenant_id(), *_posting_columns(new)])
    return any(entry.digest not in embeddings and entry.item not in unchanged for entry in new)


def touch_entries(partition: int, kind: str, items: Sequence[int]) -> list[Entry]:
    """For a job that changes entries or their vectors: lock these and give them a new version.

    A writer locks entries before their partition, so those that one holds are passed over. It replaces them anyway.
    """
    versions = select(
        f"UPDATE search_partition p SET version = {_NEXT_VERSION} WHERE id = %s RETURNING version", [partition]
    )
    wanted = Entry.objects.filter(kind=kind, item__in=items)
    entries = [each for each in wanted.select_for_update(skip_locked=True) if each.partition == partition]
    for (version,) in versions:
        Entry.objects.filter(kind=kind, item__in=[each.item for each in entries]).update(version=version)
    return entries


def rebuild_entries(partition: int, kind: str, items: Sequence[int]) -> None:
    """Give these items the entries of this edition, in place, since a writer may be waiting to lock them."""
    old = touch_entries(partition, kind, items)
    records = {record.item: record for record in RECORD_SOURCES[kind]([each.item for each in old])}
    fresh = {item: entry_for(kind, record) for item, record in records.items()}
    if not (old := [each for each in old if each.item in fresh and fresh[each.item].digest == each.digest]):
        return
    new = [fresh[each.item] for each in old]
    for entry in new:
        entry.partition = partition
    growth = {name: sum(getattr(e, name) for e in new) - sum(getattr(e, name) for e in old) for name in _SUMMED}
    Partition.objects.filter(id=partition).update(**{_SUMMED[name]: F(_SUMMED[name]) + growth[name] for name in growth})
    with by_index():
        select(_DELETE_POSTINGS, _posting_columns(old))
        select(_INSERT_POSTINGS, [current_tenant_id(), *_posting_columns(new)])
        write_keys([(partition, each.item, key) for each in new for key in records[each.item].keys])
        columns = [[getattr(entry, name) for entry in new] for name in ("item", "speaker", "length", "traits", "parts")]
        select(_REWRITE, [*map(numbers, columns), [entry.terms for entry in new], kind])


def catch_up_vectors(actor: Actor) -> Job:
    """Have a job embed every record that lacks a vector from its partition's present embedder."""
    return enqueue(actor=actor, kind=CATCH_UP, key="all")


def rebuild_index(actor: Actor) -> Job:
    """Have a job make the entries again that an earlier release wrote."""
    return enqueue(actor=actor, kind=REBUILD, key="all")


def thread_key(partition: str, thread: str) -> int:
    return stable_hash(f"{partition}\n{thread}")


def entry_for(kind: str, record: Record) -> Entry:
    terms = document_terms(record.text)
    return unsaved(
        Entry,
        tenant_id=current_tenant_id(),
        kind=kind,
        item=record.item,
        digest=text_digest(record.text),
        thread=thread_key(record.partition, record.thread) if record.thread else 0,
        speaker=name_key(record.speaker) if record.speaker else 0,
        observed_at=record.observed_at,
        importance=record.importance,
        length=min(terms.length, SMALLINT),
        terms=pack_terms(terms.counts, record.labels),
        traits=traits_of(record.text),
        parts=len(part_spans(record.text)),
    )


def as_cached(records: Sequence[Record], embeddings: Embeddings) -> RecordArrays:
    """What the cache would hold of records that are stored nowhere."""
    facts, terms, vectors = [], [], []
    for entry in (entry_for("", record) for record in records):
        observed = entry.observed_at.timestamp() if entry.observed_at else np.nan
        terms.append(unpack_terms(entry.terms))
        sizes = (entry.length, entry.traits, len(terms[-1]), entry.parts + 1)
        facts.append((entry.item, 0, 0, entry.thread, entry.speaker, observed, entry.importance, *sizes))
        vectors += [embeddings[entry.digest].vector, *embeddings[entry.digest].parts]
    return RecordArrays(np.array(facts, FACTS), np.concatenate(terms), [np.array(vectors)]).in_thread_order()


def _count(
    kind: str, embedder: str, old: Sequence[Entry], new: Sequence[tuple[_PartitionKey, Entry]]
) -> tuple[dict[_PartitionKey, tuple[int, int]], list[int]]:
    """Adjust the partitions' totals in one fixed order. Returns their ids and versions, and the ids of the empty."""
    left = Partition.objects.filter(id__in={entry.partition for entry in old}) if old else []
    key_of = {partition.id: (partition.name, partition.private_to) for partition in left}
    totals: dict[_PartitionKey, list[int]] = defaultdict(lambda: [0, 0, 0])
    for sign, keyed in ((-1, [(key_of[entry.partition], entry) for entry in old]), (1, new)):
        for key, entry in keyed:
            for place, amount in enumerate((1, entry.length, entry.parts)):
                totals[key][place] += sign * amount
    names, *columns = zip(*((*key, *totals[key]) for key in sorted(totals)), strict=True)
    counted = select(_ADD_TO_PARTITIONS, [current_tenant_id(), kind, embedder, list(names), *map(numbers, columns)])
    found = {(name, owner): (id, version) for id, version, name, owner, _ in counted}
    return found, [id for id, *_, size in counted if size == 0]


def _replace(kind: str, old: Sequence[Entry], new: Sequence[Entry]) -> set[int]:
    """Delete the old entries. Returns the items whose text is the same, which keep their vectors."""
    staying = {(entry.item, entry.digest): entry.partition for entry in new}
    places = [(each.partition, each.item, staying.get((each.item, each.digest), 0)) for each in old]
    changing = [place for place in places if place[2] != place[0]]
    vectors = [numbers(place[column] for place in changing) for column in range(3)]
    entries = [numbers(each.partition for each in old), items := numbers(each.item for each in old)]
    select(_DELETE, [kind, items, *entries, *vectors, *_posting_columns(old)], prepare=False)
    return {item for _, item, partition in places if partition}


def _posting_columns(entries: Sequence[Entry]) -> list[Binary]:
    """Arrays of term, partition and holder, sorted so that the B-tree is walked once."""
    joined = unpack_terms(b"".join([entry.terms for entry in entries]))
    counts = [len(entry.terms) // joined.itemsize for entry in entries]
    facts = np.repeat([(entry.partition, entry.item, entry.length) for entry in entries], counts, axis=0)
    holders = pack_holders(facts[:, 1], joined["count"], facts[:, 2])
    rows = np.column_stack([posting_keys(joined["term"]), facts[:, 0], holders])[is_posted(joined["term"])]
    rows = rows[np.lexsort(rows.T[::-1])]
    # Two terms of one record may share their key.
    first = np.diff(rows, axis=0, prepend=0).any(axis=1)
    return list(map(bigints, rows[first].T))


_CLOCK = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"
_NEXT_VERSION = f"greatest(p.version + 1, {_CLOCK})"
_ADD_TO_PARTITIONS = f"""
    INSERT INTO search_partition AS p
        (tenant_id, kind, embedder, edition, version, name, private_to, size, total_length, parts)
    SELECT %s, %s, %s, {EDITION}, {_CLOCK}, *
    FROM unnest(%s::text[], %s::bigint[], %s::bigint[], %s::bigint[], %s::bigint[])
    ON CONFLICT (tenant_id, kind, name, private_to) DO UPDATE SET version = {_NEXT_VERSION},
        size = p.size + excluded.size, total_length = p.total_length + excluded.total_length,
        parts = p.parts + excluded.parts
    RETURNING id, version, name, private_to, size
"""
_INSERT_POSTINGS = """
    INSERT INTO search_posting (tenant_id, term, partition, holder)
    SELECT %s, * FROM unnest(%b::bigint[], %b::bigint[], %b::bigint[])
"""
# OFFSET 0 keeps each look-up on the primary key, whatever the statistics say about a new tenant.
_DELETE_POSTINGS = """
    DELETE FROM search_posting WHERE ctid = ANY(ARRAY(
        SELECT p.ctid FROM unnest(%b::bigint[], %b::bigint[], %b::bigint[]) gone (term, partition, holder),
        LATERAL (
            SELECT ctid FROM search_posting
            WHERE term = gone.term::int AND partition = gone.partition AND holder = gone.holder OFFSET 0
        ) p
    ))
"""
# A vector moves to its `target` partition, or goes if that is 0.
_DELETE = f"""
    WITH entries AS (DELETE FROM search_entry WHERE kind = %s AND item = ANY(%s::bigint[])),
    keys AS (
        DELETE FROM search_orderedvalue WHERE ctid = ANY(ARRAY(
            SELECT k.ctid FROM unnest(%s::bigint[], %s::bigint[]) gone (partition, item),
            LATERAL (
                SELECT ctid FROM search_orderedvalue WHERE partition = gone.partition AND item = gone.item OFFSET 0
            ) k
        ))
    ),
    changing AS MATERIALIZED (
        SELECT v.*, target FROM unnest(%s::bigint[], %s::bigint[], %s::bigint[]) gone (partition, item, target),
        LATERAL (
            SELECT ctid AS place, * FROM search_vector WHERE partition = gone.partition AND item = gone.item OFFSET 0
        ) v
    ),
    vectors AS (DELETE FROM search_vector WHERE ctid = ANY(ARRAY(SELECT place FROM changing))),
    moved AS (
        INSERT INTO search_vector (tenant_id, partition, item, model, part, embedding)
        SELECT tenant_id, target, item, model, part, embedding FROM changing WHERE target <> 0
    )
    {_DELETE_POSTINGS}
"""
_REWRITE = """
    UPDATE search_entry e
    SET speaker = n.speaker, length = n.length, traits = n.traits, parts = n.parts, terms = n.terms
    FROM unnest(%s::bigint[], %s::bigint[], %s::int[], %s::int[], %s::int[], %s::bytea[])
        n (item, speaker, length, traits, parts, terms)
    WHERE e.item = n.item AND e.kind = %s
"""

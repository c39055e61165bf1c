"""Embedding what lacks a vector, rebuilding entries of an earlier edition, and indexing large tenants."""

import time
from datetime import timedelta
from itertools import groupby
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet, Sum
from django.utils import timezone

from rollbook_core.base.sql import by_index, numbers, select
from rollbook_core.providers.calibration import calibration_of
from rollbook_core.providers.embedders import Choice, Source, embedder_at, key_of, tenants_choice
from rollbook_core.providers.embedding import Embedder, EmbedderUnavailable
from rollbook_core.providers.models import ModelSettings
from rollbook_core.search import graphs
from rollbook_core.search.indexing import (
    CATCH_UP,
    EDITION,
    REBUILD,
    RECORD_SOURCES,
    catch_up_vectors,
    rebuild_entries,
    touch_entries,
)
from rollbook_core.search.models import Entry, Partition, Vector
from rollbook_core.search.switching import SETTLING, note_operators_change
from rollbook_core.search.vectors import embed_with, model_id, write_vectors
from rollbook_core.search.words import stable_hash
from rollbook_core.tenants.jobs.queueing import BULK_QUEUE, job
from rollbook_core.tenants.jobs.runner import Postpone, Run

BATCH = 64
REBUILD_BATCH = 500
DROP_BATCH = 5_000
TURN_SECONDS = 20
TURN_SIZE = 10_000
WHILE_AWAY = timedelta(seconds=15)
WHILE_BUILDING = timedelta(seconds=10)

_DROP_VECTORS = """
    DELETE FROM search_vector WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM search_vector WHERE partition = ANY(%s::bigint[]) AND model <> %s LIMIT %s
    )) RETURNING partition
"""


@job(CATCH_UP, queue=BULK_QUEUE)
def catch_up(run: Run) -> dict[str, Any]:
    """Work in turns, so that other jobs get theirs. One embedder being away does not hold up the others."""
    turn_ends = time.monotonic() + TURN_SECONDS
    with run.transaction():
        note_operators_change(run.system)
        choice = tenants_choice(run.system)
        names = set(Partition.objects.values_list("embedder", "next_embedder").distinct())
    away: set[str | None] = set()
    for name, next_name in names:
        partitions = Partition.objects.filter(embedder=name, next_embedder=next_name)
        wanted = choice.wanted(name if next_name is None else next_name)
        # The one that is leaving is given no more texts here. What it lacks is served by the end of the switch.
        try:
            _embed_missing(run, partitions, embedder_at(run.system, wanted), turn_ends)
        except EmbedderUnavailable:
            away.add(name if next_name is None else None)
            continue
        if next_name is not None:
            _take_over(run, partitions, next_name, wanted)
    _finish_switches(run, choice, away | {name for name, next_name in names if next_name is not None})
    if away:
        run.report(run.job.progress, {**run.job.checkpoint, "wary": True})
        raise Postpone(WHILE_AWAY)
    if any(next_name is not None for _, next_name in names):
        raise Postpone
    _drop_outgoing_vectors(run, turn_ends)
    return {"embedded": run.job.checkpoint.get("embedded", 0)}


def _missing(partitions: QuerySet[Partition], model: int) -> QuerySet[Entry]:
    last = Vector.objects.filter(partition=OuterRef("partition"), item=OuterRef("item"), part=OuterRef("parts"))
    return Entry.objects.filter(~Exists(last.filter(model=model)), partition__in=partitions.values("id"))


def _embed_missing(run: Run, partitions: QuerySet[Partition], embedder: Embedder, turn_ends: float) -> None:
    missing = _missing(partitions, model_id(embedder))
    # After a failure the batches start small and in a new order, so a text that always fails holds up no other.
    wary = run.job.checkpoint.get("wary", False)
    order = ["?"] if wary else ["kind", "partition", "item"]
    while True:
        with run.transaction():
            left = missing.count()
            waiting = list(missing.order_by(*order).values_list("kind", "partition", "item")[:TURN_SIZE])
        if not waiting:
            break
        before = done = run.job.checkpoint.get("embedded", 0)
        size = 1 if wary else BATCH
        while waiting:
            batch, waiting = sorted(waiting[:size]), waiting[size:]
            for kind, rows in groupby(batch, key=lambda row: row[0]):
                done += _embed(run, embedder, kind, [row[1:] for row in rows])
            size = min(2 * size, BATCH)
            run.report(min(done / (before + left), 1), {"embedded": done})
            if time.monotonic() > turn_ends:
                raise Postpone
        if done == before:
            break
    # Here it may take its time, while a search would wait for it.
    calibration_of(embedder)


def _embed(run: Run, embedder: Embedder, kind: str, places: list[tuple[int, int]]) -> int:
    with run.transaction():
        texts = [record.text for record in RECORD_SOURCES[kind]([item for _, item in places])]
    embeddings, written = embed_with(embedder, texts), 0
    # A transaction for each partition, so that this never waits for one while it holds another.
    for partition, rows in groupby(places, key=lambda place: place[0]):
        with run.transaction():
            # A record that changed or went meanwhile is passed over: its writer has seen to it.
            entries = touch_entries(partition, kind, [item for _, item in rows])
            vectors = [(partition, each.item, embeddings[each.digest]) for each in entries if each.digest in embeddings]
            write_vectors(vectors)
        written += len(vectors)
    return written


def _take_over(run: Run, partitions: QuerySet[Partition], name: str, embedded_by: Source) -> None:
    with run.transaction():
        if key_of(tenants_choice(run.system).wanted(name)) == key_of(embedded_by):
            partitions.update(embedder=name, next_embedder=None)
            ModelSettings.objects.update(check_vectors_at=timezone.now() + SETTLING)


def _finish_switches(run: Run, worked_for: Choice, unfinished: set[str | None]) -> None:
    """A name whose embedder has changed again meanwhile is left to the job that the change started."""
    with run.transaction():
        row = ModelSettings.objects.select_for_update().get()
        now = tenants_choice(run.system)
        same = (name for name in row.outgoing if key_of(now.wanted(name)) == key_of(worked_for.wanted(name)))
        if finished := set(same) - unfinished:
            row.outgoing = {name: old for name, old in row.outgoing.items() if name not in finished}
            row.check_vectors_at = timezone.now() + SETTLING
            row.save()


def _drop_outgoing_vectors(run: Run, turn_ends: float) -> None:
    """Only in the pass that follows a switch, when no search that began before it can still need them."""
    with run.transaction():
        names = list(Partition.objects.values_list("embedder", flat=True).distinct()) if run.job.payload else []
    for name in names:
        while True:
            with run.transaction():
                # The lock keeps a new switch from starting, whose vectors would be among those dropped.
                row = ModelSettings.objects.select_for_update().get()
                if row.outgoing or row.check_vectors_at:
                    return
                ids = Partition.objects.filter(embedder=name, next_embedder=None).values_list("id", flat=True)
                values = [numbers(ids), stable_hash(key_of(tenants_choice(run.system).serving(name))), DROP_BATCH]
                with by_index():
                    if len(select(_DROP_VECTORS, values)) < DROP_BATCH:
                        break
            if time.monotonic() > turn_ends:
                raise Postpone


@job(REBUILD, queue=BULK_QUEUE)
def rebuild(run: Run) -> None:
    """One partition after another, while searches go on."""
    turn_ends = time.monotonic() + TURN_SECONDS
    while time.monotonic() < turn_ends:
        with run.transaction():
            if (partition := Partition.objects.filter(edition__lt=EDITION).order_by("id").first()) is None:
                catch_up_vectors(run.system)
                return
            after = run.job.checkpoint.get(str(partition.id), 0)
            entries = Entry.objects.filter(partition=partition.id, item__gt=after).order_by("item")
            if items := list(entries.values_list("item", flat=True)[:REBUILD_BATCH]):
                rebuild_entries(partition.id, partition.kind, items)
                run.report(0, {str(partition.id): items[-1]})
            if len(items) < REBUILD_BATCH:
                Partition.objects.filter(id=partition.id).update(edition=EDITION)
    raise Postpone


@job(graphs.BUILD, queue=BULK_QUEUE)
def build_graph(run: Run) -> None:
    graph = graphs.Graph(**run.job.payload)
    if graph.ready():
        return
    if graphs.another_is_building():
        raise Postpone(WHILE_BUILDING)
    graphs.refresh_statistics()
    with run.transaction():
        vectors = Partition.objects.aggregate(vectors=Sum(F("size") + F("parts"), default=0))["vectors"]
    graphs.build(graph, int(vectors))
    graphs.drop_unused()

"""Embedding what was written without a vector or with one from an earlier embedder, and indexing large tenants."""

import time
from datetime import timedelta
from itertools import groupby
from typing import Any

from django.db.models import Exists, OuterRef

from rollbook_core.providers.embedders import embedder_for
from rollbook_core.providers.embedding import Embedder, EmbedderUnavailable
from rollbook_core.search import graphs
from rollbook_core.search.indexing import CATCH_UP, TEXT_SOURCES
from rollbook_core.search.models import Entry, Partition, Vector
from rollbook_core.search.vectors import embed_with, model_id, write_vectors
from rollbook_core.tenants.jobs.queueing import BULK_QUEUE, job
from rollbook_core.tenants.jobs.runner import Postpone, Run

BATCH = 64
TURN_SECONDS = 20
TURN_SIZE = 10_000
WHILE_AWAY = timedelta(seconds=15)
WHILE_BUILDING = timedelta(seconds=10)


@job(CATCH_UP, queue=BULK_QUEUE)
def catch_up(run: Run) -> dict[str, Any]:
    """Work in turns, so that other jobs get theirs. One embedder being away does not hold up the others."""
    turn_ends = time.monotonic() + TURN_SECONDS
    with run.transaction():
        names = list(Partition.objects.values_list("embedder", flat=True).distinct())
    away = False
    for name in names:
        try:
            _embed_missing(run, name, embedder_for(run.system, name), turn_ends)
        except EmbedderUnavailable:
            away = True
    if away:
        run.report(run.job.progress, {**run.job.checkpoint, "wary": True})
        raise Postpone(WHILE_AWAY)
    return {"embedded": run.job.checkpoint.get("embedded", 0)}


def _embed_missing(run: Run, name: str, embedder: Embedder, turn_ends: float) -> None:
    current = Vector.objects.filter(partition=OuterRef("partition"), item=OuterRef("item"), model=model_id(embedder))
    partitions = Partition.objects.filter(embedder=name).values("id")
    missing = Entry.objects.filter(~Exists(current), partition__in=partitions)
    # After a failure the batches start small and in a new order, so a text that always fails holds up no other.
    wary = run.job.checkpoint.get("wary", False)
    with run.transaction():
        left = missing.count()
        waiting = list(missing.order_by(*(["?"] if wary else ["kind", "item"])).values_list("kind", "item")[:TURN_SIZE])
    done = run.job.checkpoint.get("embedded", 0)
    total, size = done + left, 1 if wary else BATCH
    while waiting:
        batch, waiting = sorted(waiting[:size]), waiting[size:]
        for kind, pairs in groupby(batch, key=lambda pair: pair[0]):
            done += _embed(run, embedder, kind, [item for _, item in pairs])
        size = min(2 * size, BATCH)
        run.report(done / total, {"embedded": done})
        if time.monotonic() > turn_ends:
            raise Postpone
    if left > TURN_SIZE:
        raise Postpone


def _embed(run: Run, embedder: Embedder, kind: str, items: list[int]) -> int:
    with run.transaction():
        texts = TEXT_SOURCES[kind](items)
    embeddings = embed_with(embedder, texts.values())
    with run.transaction():
        # A record that changed or went meanwhile is passed over: its writer has seen to it.
        entries = Entry.objects.filter(kind=kind, item__in=items).select_for_update(skip_locked=True)
        rows = [(e.partition, e.item, embeddings[e.digest]) for e in entries if e.digest in embeddings]
        write_vectors(rows)
    return len(rows)


@job(graphs.BUILD, queue=BULK_QUEUE)
def build_graph(run: Run) -> None:
    graph = graphs.Graph(**run.job.payload)
    if graph.ready():
        return
    if graphs.another_is_building():
        raise Postpone(WHILE_BUILDING)
    graphs.refresh_statistics()
    graphs.build(graph)
    graphs.drop_unused()

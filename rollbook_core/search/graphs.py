"""HNSW indexes over the vectors of large tenants: one for each tenant and model, built when a search first needs it.

In an index that all shared, a search would wade through other tenants' vectors, and miss more of its own the smaller
its share. One for each is also built in bulk, several times faster than rows are added to one.
"""

import re
from dataclasses import dataclass

from django.conf import settings
from django.db import connection, connections

from rollbook_core.base.sql import select
from rollbook_core.search.vectors import Embedding
from rollbook_core.tenants.isolation import OWNER
from rollbook_core.tenants.transactions import current_tenant_id

BUILD = "search.build_graph"

_NAME = re.compile(r"search_graph_(\d+)_(\d+)_(\d+)")
_WORD = 2**64
# With pgvector's defaults, a search under a filter missed over 5% of the nearest records.
_SHAPE = "m = 24, ef_construction = 100"
# What a vector takes in memory during a build, beside itself. Out of room, a build goes on many times as slowly.
_LINK_BYTES = 1_200
# A parallel build takes that room from /dev/shm, which is small in a container, unless the server maps files.
_MAKE_ROOM = """
    SELECT set_config(name, '{kilobytes:d}', false), CASE WHEN current_setting('dynamic_shared_memory_type') <> 'mmap'
        THEN set_config('max_parallel_maintenance_workers', '0', false) END
    FROM pg_settings WHERE name = 'maintenance_work_mem' AND setting::bigint < {kilobytes:d}
"""
_READY = "SELECT FROM pg_index WHERE indexrelid = to_regclass(%(name)s) AND indisvalid"
# Two builds on one table would each wait for the other.
_BUSY = """
    SELECT FROM pg_locks WHERE relation = 'search_vector'::regclass AND mode = 'ShareUpdateExclusiveLock'
    AND pid IN (SELECT pid FROM pg_stat_progress_create_index)
"""
_IN_USE = """
    SELECT FROM search_partition p JOIN search_vector v ON v.partition = p.id
    WHERE p.tenant_id = {tenant:d} AND v.model = '{model:d}'::bigint LIMIT 1
"""


@dataclass(frozen=True)
class Graph:
    """The catalogue is the only record of which exist, so a restored database builds its own."""

    tenant: int
    model: int
    dimensions: int

    @classmethod
    def holding(cls, embedding: Embedding) -> "Graph":
        return cls(current_tenant_id(), embedding.model, len(embedding.vector))

    @property
    def name(self) -> str:
        return f"search_graph_{self.tenant:d}_{self.model % _WORD:d}_{self.dimensions:d}"

    @property
    def column(self) -> str:
        return f"(embedding::halfvec({self.dimensions:d}))"

    @property
    def rows(self) -> str:
        """A query reaches the index only if it repeats this condition, with the same literals."""
        size = f"vector_dims(embedding) = {self.dimensions:d}"
        return f"tenant_id = {self.tenant:d} AND model = '{self.model:d}'::bigint AND {size}"

    def ready(self) -> bool:
        return bool(select(_READY, {"name": self.name}))


def all_graphs() -> list[Graph]:
    """Those of every tenant, finished or not."""
    names = select("SELECT indexrelid::regclass::text FROM pg_index WHERE indrelid = 'search_vector'::regclass", {})
    found = [map(int, parts.groups()) for (name,) in names if (parts := _NAME.search(name))]
    return [Graph(tenant, (model + _WORD // 2) % _WORD - _WORD // 2, size) for tenant, model, size in found]


def drop_unused() -> None:
    """An index is left empty when its tenant changes embedder or is deleted, and still costs each write a little."""
    for graph in all_graphs():
        if not _as_owner(_IN_USE.format(tenant=graph.tenant, model=graph.model)):
            drop(graph)


def another_is_building() -> bool:
    return _as_owner(_BUSY)


def build(graph: Graph, vectors: int) -> None:
    """Reads and writes go on meanwhile. A build that was cut off has left an invalid index behind."""
    drop(graph)
    room = min(vectors * (2 * graph.dimensions + _LINK_BYTES), settings.INDEX_BUILD_BYTES) // 1024
    connection.ensure_connection()
    _as_owner(
        # Behind a pooler, the setting would stay with some other client's session.
        *[_MAKE_ROOM.format(kilobytes=room)] * connection.connection.direct,
        f"CREATE INDEX CONCURRENTLY {graph.name} ON search_vector"
        f" USING hnsw ({graph.column} halfvec_ip_ops) WITH ({_SHAPE}) WHERE {graph.rows}",
    )


def drop(graph: Graph) -> None:
    _as_owner(f"DROP INDEX CONCURRENTLY IF EXISTS {graph.name}")


def refresh_statistics() -> None:
    """A filter is probed by the app's own query, which is planned well only once the tenant is known to be large."""
    _as_owner("ANALYZE (SKIP_LOCKED)")


def _as_owner(*statements: str) -> bool:
    """Whether the last one gave any row."""
    try:
        with connections[OWNER].cursor() as cursor:
            for sql in statements:
                cursor.execute(sql)
            return bool(cursor.rowcount > 0)
    finally:
        connections[OWNER].close()

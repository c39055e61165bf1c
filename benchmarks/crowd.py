"""Filling a database with hundreds of thousands of memories, by copying a few thousand real ones in SQL.

A copy keeps its text, and so each word keeps its share of the records. Its vector is a blend of its own and two others,
so the copies of one memory form a loose cluster that overlaps its neighbours. Copies have no versions or audit events,
which a recall does not read.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import psycopg
from psycopg import sql

BLEND = (0.7, 0.5)
# More than any source has of either, so that the keys of two copies never meet.
ITEMS, PARTITIONS = 100_000, 1_000

_SOURCE = """
    CREATE TEMP TABLE source AS
    SELECT row_number() OVER (ORDER BY item) - 1 AS place, item, partition, embedding::vector
    FROM search_vector WHERE tenant_id = {tenant} AND part = 0;
    CREATE INDEX ON source (place);
    CREATE TEMP TABLE copied AS
    SELECT place, item, partition, c.*,
        item + {items} * c.n AS new_item, partition + {partitions} * c.n AS new_partition
    FROM unnest({tenants}::int[], {sizes}::int[]) WITH ORDINALITY c (tenant, size, n) JOIN source ON place < c.size;
    ANALYZE source, copied
"""
_PARTITIONS = """
    INSERT INTO search_partition (id, tenant_id, kind, name, private_to, embedder, size, total_length, version, edition)
    SELECT new_partition, tenant, p.kind, '/copies/' || n || name, 0, '', count(*), sum(length),
        max(p.version), min(edition)
    FROM copied JOIN search_entry USING (item, partition) JOIN search_partition p ON p.id = partition
    GROUP BY new_partition, tenant, p.kind, n, name
"""
_VECTORS = """
    WITH shares AS MATERIALIZED (
        SELECT model, array_fill({0}::real, ARRAY[vector_dims(embedding)])::vector AS more,
            array_fill({1}::real, ARRAY[vector_dims(embedding)])::vector AS less
        FROM search_vector LIMIT 1
    )
    INSERT INTO search_vector (tenant_id, partition, item, model, embedding)
    SELECT tenant, new_partition, new_item, model,
        l2_normalize(own.embedding + second.embedding * more + third.embedding * less)::halfvec
    FROM copied JOIN source own USING (place), shares,
        LATERAL (SELECT * FROM source WHERE place = abs(hashint8(new_item)) % (SELECT count(*) FROM source)) second,
        LATERAL (SELECT * FROM source WHERE place = abs(hashint8(-new_item)) % (SELECT count(*) FROM source)) third
    ORDER BY new_item
"""


def _copied() -> dict[str, tuple[str, str, dict[str, str]]]:
    from rollbook_core.search.postings import ITEM_SHIFT

    # For each table: its key to the source, the order to write in, and the columns that differ in a copy.
    return {
        "memory_app_memory": (
            "id",
            "new_item",
            {
                "id": "new_item",
                "public_id": "public_id || n",
                "scope": "'/copies/' || n || scope",
                "author_id": "(SELECT id FROM tenants_identity WHERE tenant_id = tenant AND name = 'admin')",
            },
        ),
        "search_entry": (
            "item",
            "new_item",
            {"item": "new_item", "partition": "new_partition", "thread": "thread # n", "parts": "0"},
        ),
        "search_orderedvalue": ("item", "new_item", {"item": "new_item", "partition": "new_partition"}),
        "search_posting": (
            f"holder >> {ITEM_SHIFT}",
            "tenant, term, new_partition, new_item",
            {"holder": f"holder + (new_item - item << {ITEM_SHIFT})", "partition": "new_partition"},
        ),
    }


@dataclass(frozen=True)
class Copy:
    tenant: int
    size: int
    """How many of the source's memories it takes."""


def copy_memories(database: psycopg.Connection, source: int, copies: Sequence[Copy]) -> None:
    """Copy the memories of the tenant `source`, below /copies. It needs a superuser."""
    database.execute("SET session_replication_role = replica; SET work_mem = '1GB'")
    tenants, sizes = [copy.tenant for copy in copies], [copy.size for copy in copies]
    database.execute(
        sql.SQL(_SOURCE).format(tenant=source, items=ITEMS, partitions=PARTITIONS, tenants=tenants, sizes=sizes)
    )
    database.execute(_PARTITIONS)
    database.execute(sql.SQL(_VECTORS).format(*BLEND))
    for table, (key, order, changed) in _copied().items():
        names = [column.name for column in database.execute(f"SELECT * FROM {table} LIMIT 0").description or ()]
        values = ", ".join(({"tenant_id": "tenant"} | changed).get(name, f't."{name}"') for name in names)
        database.execute(
            f"INSERT INTO {table} SELECT {values} FROM copied c JOIN {table} t ON t.{key} = c.item ORDER BY {order}"
        )
    for table in ("memory_app_memory", "search_partition"):
        database.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")
    database.execute("VACUUM ANALYZE")
    database.execute("CHECKPOINT")

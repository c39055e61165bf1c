"""Vectors on their way from an embedder into the index, and back out."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from rollbook_core.base.sql import numbers, select
from rollbook_core.providers.embedders import embedder_for
from rollbook_core.providers.embedding import Embedder, EmbedderUnavailable, Vectors
from rollbook_core.search.words import stable_hash
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.transactions import current_tenant_id

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Embedding:
    model: int
    vector: Vectors

    @cached_property
    def literal(self) -> str:
        return "[" + _spellings()[self.vector.astype(np.float16).view(np.uint16)].tobytes().decode()[:-1] + "]"


Embeddings = Mapping[int, Embedding]
"""By the `text_digest` of the text that was embedded."""

NO_EMBEDDINGS: Embeddings = {}


def text_digest(text: str) -> int:
    return stable_hash(text)


def model_id(embedder: Embedder) -> int:
    return stable_hash(embedder.key)


def embed_with(embedder: Embedder, texts: Iterable[str], known: Embeddings = NO_EMBEDDINGS) -> Embeddings:
    """Embed each distinct text once, and not at all if `known` has it from the same model."""
    model = model_id(embedder)
    wanted = {text_digest(text): text for text in texts}
    found = {digest: known[digest] for digest in wanted if digest in known and known[digest].model == model}
    if missing := [digest for digest in wanted if digest not in found]:
        vectors = embedder.embed([wanted[digest] for digest in missing])
        found |= {digest: Embedding(model, vector) for digest, vector in zip(missing, vectors, strict=True)}
    return found


def embed_texts(
    actor: Actor, texts: Iterable[str], *, embedder: str = "", known: Embeddings = NO_EMBEDDINGS
) -> Embeddings:
    """Call before the write's transaction. If the embedder is away, the write goes ahead and its vectors follow."""
    try:
        return embed_with(embedder_for(actor, embedder), texts, known)
    except EmbedderUnavailable as error:
        logger.warning("Request %s writes without vectors: %s", actor.request_id, error)
        return NO_EMBEDDINGS


def stored_embeddings(kind: str, items: Sequence[int]) -> Embeddings:
    """The vectors that these items have now."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT e.digest, v.model, halfvec_send(v.embedding)
               FROM search_entry e JOIN search_vector v USING (partition, item)
               WHERE e.kind = %s AND e.item = ANY(%s::bigint[])""",
            [kind, list(items)],
        )
        return {digest: _unpacked(model, packed) for digest, model, packed in cursor.fetchall()}


def embeddings_at(partitions: Mapping[int, int]) -> dict[int, Embedding]:
    """The vectors of these items, each given with its partition. Call inside `by_index`."""
    rows = select(
        """SELECT v.* FROM unnest(%(items)s::bigint[], %(partitions)s::bigint[]) place (item, partition), LATERAL (
               SELECT item, model, halfvec_send(embedding) FROM search_vector
               WHERE partition = place.partition AND item = place.item OFFSET 0
           ) v""",
        {"items": numbers(partitions), "partitions": numbers(partitions.values())},
    )
    return {item: _unpacked(model, packed) for item, model, packed in rows}


def write_vectors(rows: Sequence[tuple[int, int, Embedding]]) -> None:
    """Store or replace the vector of each `(partition, item, embedding)`."""
    if not rows:
        return
    partitions, items, embeddings = zip(*rows, strict=True)
    select(
        """INSERT INTO search_vector (tenant_id, partition, item, model, embedding)
           SELECT %s, * FROM unnest(%s::bigint[], %s::bigint[], %s::bigint[], string_to_array(%s, ';')::halfvec[])
           ON CONFLICT (partition, item) DO UPDATE SET model = excluded.model, embedding = excluded.embedding""",
        [
            current_tenant_id(),
            numbers(partitions),
            numbers(items),
            numbers(embedding.model for embedding in embeddings),
            ";".join(embedding.literal for embedding in embeddings),
        ],
    )


def _unpacked(model: int, packed: bytes) -> Embedding:
    return Embedding(model, np.frombuffer(packed, ">f2", offset=4).astype(np.float32))


@cache
def _spellings() -> NDArray[np.bytes_]:
    """Every half-precision number as text of one width, since looking one up is 30 times as fast as formatting it."""
    every = np.arange(2**16, dtype=np.uint16).view(np.float16).tolist()
    return np.frombuffer(("%11.5g," * len(every) % tuple(every)).encode(), "S12")

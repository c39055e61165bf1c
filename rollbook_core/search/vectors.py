"""Vectors on their way from an embedder into the index, and back out."""

import logging
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from rollbook_core.base.sql import Binary, binary_array, numbers, overlapping, select, send
from rollbook_core.providers.embedders import key_of, tenants_choice, with_first_working
from rollbook_core.providers.embedding import Embedder, EmbedderUnavailable, Vectors
from rollbook_core.search.passages import parts_of
from rollbook_core.search.words import stable_hash
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.transactions import current_tenant_id

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Embedding:
    model: int
    vector: Vectors
    parts: Sequence[Vectors] = ()
    """Those of a long text's parts."""

    @cached_property
    def literal(self) -> str:
        return "[" + ",".join(map("{:.5g}".format, self.vector.tolist())) + "]"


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
    wanted = {text_digest(text): [text, *parts_of(text)] for text in texts}
    found = {digest: each for digest in wanted if (each := known.get(digest)) and each.model == model}
    missing = {digest: pieces for digest, pieces in wanted.items() if digest not in found}
    if distinct := list(dict.fromkeys(piece for pieces in missing.values() for piece in pieces)):
        vectors = dict(zip(distinct, embedder.embed(distinct), strict=True))
        for digest, (text, *parts) in missing.items():
            found[digest] = Embedding(model, vectors[text], [vectors[part] for part in parts])
    return found


def embed_texts(
    actor: Actor, texts: Iterable[str], *, embedder: str = "", known: Embeddings = NO_EMBEDDINGS
) -> Embeddings:
    """Call before the write's transaction. If the embedder is away, the write goes ahead and its vectors follow."""
    texts = list(texts)
    try:
        sources = tenants_choice(actor).in_turn(embedder)
        with overlapping():
            return with_first_working(actor, sources, lambda working: embed_with(working, texts, known))
    except EmbedderUnavailable as error:
        logger.warning("Request %s writes without vectors: %s", actor.request_id, error)
        return NO_EMBEDDINGS


def stored_embeddings(actor: Actor, kind: str, items: Sequence[int], *, embedder: str = "") -> Embeddings:
    """The vectors that these items have now, from the embedder that serves this name."""
    model = stable_hash(key_of(tenants_choice(actor).serving(embedder)))
    with actor.statements():
        rows = select(_STORED, {"kind": kind, "items": numbers(items), "model": model})
    found = {}
    for digest, parts, packed in rows:
        if len(packed) == parts + 1:
            whole, *rest = (np.frombuffer(each, ">f2", offset=_HEADER.size).astype(np.float32) for each in packed)
            found[digest] = Embedding(model, whole, rest)
    return found


def write_vectors(rows: Sequence[tuple[int, int, Embedding]]) -> None:
    """Store the vectors of each `(partition, item, embedding)`, beside those of other models."""
    flat = [
        (partition, item, embedding.model, part, vector)
        for partition, item, embedding in rows
        for part, vector in enumerate([embedding.vector, *embedding.parts])
    ]
    for width in {len(row[-1]) for row in flat}:
        *columns, vectors = zip(*(row for row in flat if len(row[-1]) == width), strict=True)
        send(_WRITE, [current_tenant_id(), *map(numbers, columns), _halfvecs(vectors)])


_STORED = """
    SELECT digest, parts, ARRAY(
        SELECT halfvec_send(embedding) FROM search_vector v
        WHERE v.partition = e.partition AND v.item = e.item AND v.model = %(model)s ORDER BY part
    )
    FROM search_entry e WHERE kind = %(kind)s AND item = ANY(%(items)s::bigint[])
"""
_WRITE = """
    INSERT INTO search_vector (tenant_id, partition, item, model, part, embedding)
    SELECT %s, * FROM unnest(%s::bigint[], %s::bigint[], %s::bigint[], %s::int[], %b::halfvec[])
    ON CONFLICT DO NOTHING
"""
_HEADER = struct.Struct(">HH")


def _halfvecs(vectors: Sequence[Vectors]) -> Binary:
    header = np.frombuffer(_HEADER.pack(len(vectors[0]), 0), ">f2")
    halves = np.empty((len(vectors), len(header) + len(vectors[0])), ">f2")
    halves[:, : len(header)], halves[:, len(header) :] = header, np.array(vectors).astype(np.float16)
    return binary_array(_halfvec_type(), halves)


@cache
def _halfvec_type() -> int:
    return int(select("SELECT 'halfvec'::regtype::oid", {})[0][0])
